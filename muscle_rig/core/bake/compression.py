"""A shot's corrections as few shapes, with a weight for each at every frame."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..errors import RigError
from ..progress import Progress, Steps

MOST_KEYS = 1_000
_BATCH = 16
_MARGIN = 0.5  # of the tolerance: what the axes found may miss, which leaves room to drop the weakest


@dataclass(frozen=True)
class Compressed:
    shapes: Floats  # (K, 3 P)
    weights: Floats  # (F, K): 0 to 1
    error: float  # the furthest that any vertex is off


def compress(corrections: Floats, tolerance: float) -> Steps[Compressed]:
    """The fewest principal components that leave no vertex further off than the tolerance. corrections: (F, 3 P)."""
    axes = yield from _spanning_axes(corrections, _MARGIN * tolerance)
    weights = corrections @ axes.T
    turn = np.linalg.svd(weights, full_matrices=False)[2]
    axes, weights = turn @ axes, weights @ turn.T

    left, count = corrections.copy(), 0
    while (error := _worst(left).max()) > tolerance:
        if count == min(len(axes), MOST_KEYS - 1):
            raise RigError(
                f"{count:,} keys do not bring this shot within {tolerance:g} mm. "
                "Raise the tolerance, or bake fewer frames."
            )
        yield Progress(0.5 + 0.5 * count / len(axes), "Choosing the keys")
        left -= np.outer(weights[:, count], axes[count])
        count += 1
    return Compressed(*_never_negative(axes[:count], weights[:, :count]), float(error))


def _never_negative(axes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Importers hold a key between 0 and 1. So each starts from its lowest, and one more key takes the face there."""
    if not len(axes):
        return axes, weights
    lowest, spans = weights.min(axis=0), np.ptp(weights, axis=0)
    moving = spans > 1e-6
    shares = np.c_[np.ones(len(weights), weights.dtype), (weights - lowest)[:, moving] / spans[moving]]
    return np.r_[[lowest @ axes], (axes * spans[:, None])[moving]], shares


def _spanning_axes(corrections: Floats, tolerance: float) -> Steps[Floats]:
    """Orthonormal, (A, 3 P), from the frames that are furthest off. Unlike an SVD, it is linear in the frames."""
    left, axes = corrections.copy(), corrections[:0]
    while (errors := _worst(left)).max() > tolerance and len(axes) < 2 * MOST_KEYS:
        yield Progress(0.5 * float(np.mean(errors <= tolerance)), "Comparing the frames")
        worst = left[np.argsort(-errors)[:_BATCH]].astype(float)
        worst -= worst @ axes.T @ axes  # what rounding has left
        squares, mixes = np.linalg.eigh(worst @ worst.T)
        telling = squares > 1e-6 * squares[-1]
        new = ((mixes[:, telling] / np.sqrt(squares[telling])).T @ worst).astype(corrections.dtype)
        left -= left @ new.T @ new
        axes = np.r_[axes, new]
    return axes


def _worst(offsets: Floats) -> Floats:
    """The longest of each frame's offsets."""
    return np.sqrt((offsets[:, 0::3] ** 2 + offsets[:, 1::3] ** 2 + offsets[:, 2::3] ** 2).max(axis=1))
