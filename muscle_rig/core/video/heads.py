"""Take the head's motion out of the landmarks, and measure what is left. Lengths are canonical millimetres."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints
from ..fitting.footage.view import FRONTAL
from ..footage.landmarks import IRISES, LOOPS, MESH_COUNT, POINT_COUNT, RIGID
from ..geometry.alignment import best_rotations

EYES = ("eye.L", "eye.R")
ANGLES = "XZY"  # the order of a head's nod, turn and tilt


def _facing(loop: str, columns: list[list[int]]) -> Ints:
    """Points of a loop's upper edge, and those below them: (2, ...)."""
    return LOOPS[loop][np.array([columns, np.negative(columns)])]


# The openings, (2, 5, 3): across the lips on the right, in the middle and on the left; then across each eye.
OPENINGS = np.concatenate(
    [_facing("lips_inner", [[2, 3, 3], [4, 5, 6], [7, 7, 8]]), *(_facing(eye, [[3, 4, 5]]) for eye in EYES)], axis=1
)
LIPS, MIDDLE, LIDS = slice(0, 3), 1, slice(3, 5)
ON_SKULL = np.isin(np.arange(POINT_COUNT), RIGID).astype(float)
FULL_GAZE = np.radians(30)  # of a score, and of a key that is named for one but leaves the eyeball to a bone
_IRIS_RADIUS = 10.0  # from the middle of the eyeball


class Aligned(NamedTuple):
    points: Floats  # (F, 478, 3), in the head's frame
    turns: Floats  # (F, 3, 3): of the head, from facing the camera

    @property
    def sights(self) -> Floats:
        """The way in which the camera looks, in the head's frame, (F, 3)."""
        return self.turns[:, 1]

    @property
    def angles(self) -> Floats:
        """Between the face and the camera, (F,)."""
        return np.arccos(self.sights[:, 1].clip(-1, 1))


def aligned(pixels: Floats, shapes: Floats, weights: Floats = ON_SKULL) -> Aligned:
    """pixels: (F, 478, 3), with depths. shapes: (478, 3) or (F, 478, 3), to align with. weights: (478,) or (F, 478)."""
    shares = (weights / weights.sum(-1, keepdims=True))[..., None]
    seen, middle = pixels @ FRONTAL, (shares * shapes).sum(-2, keepdims=True)
    seen = seen - (shares * seen).sum(1, keepdims=True)
    covariances = seen.transpose(0, 2, 1) @ (shares * (shapes - middle))
    turns = best_rotations(covariances)
    scales = (turns * covariances).sum((1, 2)) / (shares * (shapes - middle) ** 2).sum((-2, -1))
    return Aligned(seen @ turns / scales[:, None, None] + middle, turns)


def gaps(points: Floats) -> Floats:
    """The heights of the `OPENINGS`, (..., 5), from points or their motions, (..., 478, 3)."""
    return (points[..., OPENINGS[0], 2] - points[..., OPENINGS[1], 2]).mean(-1)


def gazes(points: Floats) -> Floats:
    """Each eye's, (..., 2, 2): in radians, to the actor's left and up, from looking between its corners."""
    offsets = [points[..., IRISES[eye], :].mean(-2) - points[..., LOOPS[eye][::8], :].mean(-2) for eye in EYES]
    return np.arcsin((np.stack(offsets, -2)[..., ::2] / _IRIS_RADIUS).clip(-0.9, 0.9))


def lopsided(moves: Floats, average_face: Floats) -> Floats:
    """The part of the skin's motions, (478, 3), that is opposite on the two sides. The irises get none."""
    mirrored = KDTree(average_face).query(average_face * (-1, 1, 1))[1]
    return np.pad(moves[:MESH_COUNT] - moves[mirrored] * (-1, 1, 1), ((0, POINT_COUNT - MESH_COUNT), (0, 0))) / 2
