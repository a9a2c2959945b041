"""A surface to be shown, with what it is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..arrays import Floats, Ints
from ..geometry.surface import Surface


class Substance(IntEnum):
    BONE = 0
    MUSCLE = 1
    TENDON = 2
    TOOTH = 3
    EYE_WHITE = 4
    IRIS = 5
    PUPIL = 6


@dataclass(frozen=True)
class Model:
    surface: Surface
    substances: Ints  # (T,)
    darkness: Floats  # (V,), 0 to 1: shows depth and grain where the light does not
    paleness: Floats  # (V,), 0 to 1: muscle fades into tendon


def plain(surface: Surface, substances: Substance | Ints) -> Model:
    zeros = np.zeros(len(surface.vertices))
    return Model(surface, np.full(len(surface.triangles), substances), zeros, zeros)


def joined(surfaces: Sequence[Surface]) -> Surface:
    starts = np.cumsum([0, *(len(surface.vertices) for surface in surfaces)])
    return Surface(
        np.concatenate([surface.vertices for surface in surfaces]),
        np.concatenate([surface.triangles + start for surface, start in zip(surfaces, starts)]),
    )


def together(models: Sequence[Model]) -> Model:
    return Model(
        joined([model.surface for model in models]),
        np.concatenate([model.substances for model in models]),
        np.concatenate([model.darkness for model in models]),
        np.concatenate([model.paleness for model in models]),
    )
