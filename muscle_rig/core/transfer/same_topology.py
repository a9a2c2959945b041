"""A target that has the source's own polygons, as two people of one character system do, needs no search."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..face.model import Face
from ..face.survey import Role, Survey
from ..geometry.alignment import procrustes, transformed
from .matching import Match
from .source import Source
from .target import Target

_PAIRED = (Role.UPPER_TEETH, Role.LOWER_TEETH), (Role.LEFT_EYE, Role.RIGHT_EYE)


def has_same_topology(survey: Survey, face: Face) -> bool:
    """Most triangles must agree, but not all: how a polygon is cut depends on its shape."""
    if (len(face.neutral), len(face.triangles)) != (len(survey.welded), len(survey.face.triangles)):
        return False
    if (np.sort(survey.welded[face.triangles]) == np.sort(survey.face.triangles)).all(1).mean() < 0.8:
        return False
    # Two rows of teeth, or two eyes, can have the same polygons and yet come in the other order.
    own, other = survey.face.neutral[survey.welded], np.c_[face.neutral, np.ones(len(face.neutral))]
    laid, roles = other @ np.linalg.lstsq(other, own, rcond=None)[0], survey.roles[survey.welded]
    pairs = [(one, two) for one, two in _PAIRED if (roles == one).any() and (roles == two).any()]
    gaps = [
        [points[roles == one].mean(0) - points[roles == two].mean(0) for points in (own, laid)] for one, two in pairs
    ]
    return all(first @ second > 0 for first, second in gaps)


def match_by_number(source: Source, neutral: Floats) -> Match:
    """neutral: (V, 3), the target's place for each of the source's vertices, in any frame."""
    survey, own = source.survey, source.survey.features
    corners = survey.face.triangles[own.triangles]
    sources, targets = (
        np.einsum("pc,pci->pi", own.barycentric, each[corners]) for each in (survey.face.neutral, neutral)
    )
    # A mirrored target has its right side where its left was.
    mirror = np.diag([np.sign(np.linalg.det((targets - targets.mean(0)).T @ sources)), 1, 1, 1])
    frame = procrustes(transformed(mirror, targets), sources) @ mirror
    skin = replace(source.skin, face=replace(source.skin.face, neutral=neutral), frame=frame)
    rims = {name: replace(rim, points=skin.points) for name, rim in source.rims.items()}
    features = transformed(frame, targets) + own.positions - sources
    return Match(Target(skin, survey.roles, survey.lining, rims, features), skin.points)
