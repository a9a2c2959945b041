"""A target that has the source's own polygons, as two people of one character system do, needs no search."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..face.model import Face
from ..face.survey import Survey
from ..geometry.alignment import carried, procrustes
from .matching import Match
from .source import Source
from .target import Target


def is_twin(survey: Survey, face: Face) -> bool:
    """Most triangles must agree, but not all: how a polygon is cut depends on its shape."""
    if (len(face.neutral), len(face.triangles)) != (len(survey.welded), len(survey.face.triangles)):
        return False
    return bool((np.sort(survey.welded[face.triangles]) == np.sort(survey.face.triangles)).all(1).mean() > 0.8)


def twin_match(source: Source, neutral: Floats) -> Match:
    """neutral: (V, 3), the twin's place for each of the source's vertices, in any frame."""
    survey, own = source.survey, source.survey.features
    corners = survey.face.triangles[own.triangles]
    sources, targets = (
        np.einsum("pc,pci->pi", own.barycentric, each[corners]) for each in (survey.face.neutral, neutral)
    )
    # A mirrored twin has its right side where its left was.
    mirror = np.diag([np.sign(np.linalg.det((targets - targets.mean(0)).T @ sources)), 1, 1, 1])
    frame = procrustes(carried(mirror, targets), sources) @ mirror
    skin = replace(source.skin, face=replace(source.skin.face, neutral=neutral), frame=frame)
    rims = {name: replace(rim, points=skin.points) for name, rim in source.rims.items()}
    features = carried(frame, targets) + own.positions - sources
    return Match(Target(skin, survey.roles, survey.lining, rims, features), skin.points)
