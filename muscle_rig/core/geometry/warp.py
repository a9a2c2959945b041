"""The radial-basis warp that carries one set of points to another, and space with them."""

from collections.abc import Callable
from typing import TypeAlias

from scipy.interpolate import RBFInterpolator

from ..arrays import Floats

Warp: TypeAlias = Callable[[Floats], Floats]


def radial_warp(sources: Floats, targets: Floats) -> Warp:
    """The distance itself is the kernel, so there is no width to tune; an affine term reproduces turns and scales."""
    interpolate = RBFInterpolator(sources, targets, kernel="linear", degree=1)
    return lambda points: interpolate(points.reshape(-1, 3)).reshape(points.shape)
