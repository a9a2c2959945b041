"""A head whose feature points are known: our average one, or any face that has been surveyed."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..arrays import Floats, Ints
from ..face.feature_points import REFERENCE
from ..face.survey import Role, Survey
from ..geometry.surface import Surface
from . import average_head
from .lining import hidden_from_front, hidden_from_sides
from .relief import MIDDLE

_HEAD = 220.0  # mm from the middle of the face: a template counts only so far


@dataclass(frozen=True)
class Template:
    """In its own canonical frame."""

    outer: Surface  # the skin without its lining
    visible: Surface  # as a scanner would see it, with eyes and teeth, but no hair
    features: Floats  # (28, 3)


@cache
def average() -> Template:
    skin = Surface(*average_head.skin())
    before_ears = skin.vertices[:, 1] < 55
    lining = hidden_from_front(skin, before_ears) & hidden_from_sides(skin, before_ears)
    return Template(Surface(skin.vertices, skin.triangles[~lining[skin.triangles].any(1)]), skin, REFERENCE)


def template_of(survey: Survey) -> Template:
    face, skin = survey.face, head_triangles(survey)
    inset = ~np.isin(survey.roles, (Role.SKIN, Role.HAIR, Role.OTHER))
    return Template(
        Surface(face.neutral, skin[~survey.lining[skin].any(1)]),
        Surface(face.neutral, np.r_[skin, face.triangles[inset[face.triangles].all(1)]]),
        survey.features.positions,
    )


def head_triangles(survey: Survey) -> Ints:
    """Those of the skin of the head and neck, (T, 3)."""
    on_head = (survey.roles == Role.SKIN) & (np.linalg.norm(survey.face.neutral - MIDDLE, axis=1) < _HEAD)
    return survey.face.triangles[on_head[survey.face.triangles].all(1)]
