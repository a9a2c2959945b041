"""The artist's edits of muscles. They are kept in the template's frame, so that they serve on any face."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import RigError
from ..face.feature_points import REFERENCE, FeaturePoints, opposite
from ..geometry.warp import radial_warp
from .template import SIDES, MuscleTemplate


def along(muscle: MuscleTemplate, line: Floats, features: FeaturePoints) -> MuscleTemplate:
    """The muscle with this centre line, (P, 3), on the face that has these features."""
    forth, back = radial_warp(REFERENCE, features.positions), radial_warp(features.positions, REFERENCE)
    path = back(line)
    for _ in range(8):  # the two warps are only nearly each other's inverse
        path = path + back(line) - back(forth(path))
    return replace(muscle, path=np.round(path, 3), on_skin=False)


def mirrored(muscle: MuscleTemplate) -> MuscleTemplate:
    if opposite(muscle.name) == muscle.name:
        raise RigError(f'"{muscle.name}" has no side. Only a muscle whose name ends in .L or .R can be mirrored.')
    return replace(muscle, name=opposite(muscle.name), path=muscle.path * SIDES[".R"])


def updated(muscles: Sequence[MuscleTemplate], changed: Sequence[MuscleTemplate]) -> tuple[MuscleTemplate, ...]:
    """Each changed one replaces its namesake, or else comes last."""
    return tuple({muscle.name: muscle for muscle in (*muscles, *changed)}.values())
