"""Surveys that several tests share, and ways to compare them."""

from functools import cache

import numpy as np

import heads
from muscle_rig.core.face.feature_points import CENTRAL, NAMES
from muscle_rig.core.geometry.alignment import transformed
from muscle_rig.core.registration.surveying import survey_face

FACES = {"procedural": heads.procedural_head, "ict": heads.ict, "makehuman": heads.makehuman}


@cache
def plain(name="procedural"):
    return survey_face(FACES[name]())


def own_points(survey):
    """The feature points in the artist's frame, by name."""
    return dict(zip(NAMES, transformed(np.linalg.inv(survey.to_canonical), survey.features.positions)))


def worst_miss(survey, expected):
    """Over the central feature points, in canonical mm. expected: by name, in the artist's frame."""
    return max(np.linalg.norm(survey.features[n] - transformed(survey.to_canonical, expected[n])) for n in CENTRAL)


def own_roles(survey):
    """The role of each of the artist's vertices."""
    return survey.roles[survey.welded]
