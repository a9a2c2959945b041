"""Meshes made of strips of quads."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints


class Loft:
    def __init__(self) -> None:
        self.points = np.empty((0, 3))
        self.triangles: list[tuple[int, int, int]] = []

    def add(self, points: ArrayLike) -> Ints:
        """Add points (..., 3); returns their numbers (...)."""
        points = np.asarray(points, float)
        numbers = len(self.points) + np.arange(points.size // 3).reshape(points.shape[:-1])
        self.points = np.vstack([self.points, points.reshape(-1, 3)])
        return numbers

    def quad(self, a: int, b: int, c: int, d: int) -> None:
        self.triangles += [corners for corners in ((a, b, c), (a, c, d)) if len(set(corners)) == 3]

    def loft(self, ring: Ints, further_rings: Iterable[Floats], closed: bool, pole: ArrayLike | None = None) -> None:
        """From the vertices `ring` through rings of new points, closed by a fan if there is a pole.

        Seen from outside, rings run anticlockwise and each lies within the last.
        """
        rings = [ring, *map(self.add, further_rings)]
        if pole is not None:
            rings.append(np.full(len(ring), self.add(pole)))
        for outer, inner in pairwise(rings):
            for i in range(0 if closed else 1, len(ring)):
                self.quad(outer[i - 1], outer[i], inner[i], inner[i - 1])

    def mirrored(self) -> tuple[Floats, Ints]:
        """Points and triangles of this left half with its mirror image, joined at x = 0, without unused points."""
        count = len(self.points)
        on_midline = abs(self.points[:, 0]) < 1e-6
        left = np.where(on_midline[:, None], self.points * (0, 1, 1), self.points)
        twins = np.arange(count) + count * ~on_midline
        half = np.array(self.triangles)
        used, triangles = np.unique(np.vstack([half, twins[half[:, ::-1]]]), return_inverse=True)
        return np.vstack([left, left * (-1, 1, 1)])[used], triangles.reshape(-1, 3)
