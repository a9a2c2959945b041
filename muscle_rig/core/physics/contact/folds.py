"""The skin against itself, wherever a pose folds it. Both sides of a fold move together, so the sculpt pairs them."""

import numpy as np

from ...arrays import Floats, Ints
from ...geometry.ramps import smoothstep
from ...geometry.surface import Surface, unit
from ...geometry.triangle_tree import TriangleTree
from .gaps import Gaps, Measure
from .probes import Probes, Sculpt

_DEEPEST = 3.0  # mm of overlap
_FURTHEST = 3.0  # mm of gap


class Folds:
    # Softer than the lips: a crease is often narrower than a cell, which a hard push would crumple.
    margin, push, seal, excess = 0.05, 400.0, 0.0, np.inf

    def __init__(self, probes: Probes, weights: Floats, seamed: Ints) -> None:
        """weights: of the skin's probes. seamed: the probes of the lips, whose contact with each other is a seam's."""
        self._rest, self._weights = probes.rest, weights
        self._triangles = probes.triangles[(weights[probes.triangles] > 0).any(axis=1)]
        self._tree = TriangleTree(Surface(probes.rest.points, self._triangles))
        self.probes = np.flatnonzero(weights[: probes.vertex_count] > 0)
        self._is_seamed = np.isin(np.arange(probes.vertex_count), seamed)

    def posed(self, sculpt: Sculpt) -> Measure:
        self._tree.move(sculpt.points)
        outward = sculpt.normals[self.probes]
        hits = self._tree.cast(sculpt.points[self.probes] - _DEEPEST * outward, outward, _DEEPEST + _FURTHEST, True)
        met = np.flatnonzero(hits.triangles >= 0)
        partners = self._triangles[hits.triangles]
        own, others, shares = self.probes[met], partners[met], hits.barycentric[met]

        def across(values: Floats) -> Floats:
            return np.einsum("pc,pci->pi", shares, values[others]) - values[own]

        # The far side of a thin flap looks just like an overlap, but at rest it has flesh between, not air.
        airy = -np.sum(unit(across(self._rest.points)) * across(self._rest.normals), axis=1) / 2
        opposed = -np.sum(across(sculpt.normals) * outward[met], axis=1) - 1
        weights = np.zeros(len(self.probes))
        weights[met] = smoothstep(airy, -0.3, -0.1) * smoothstep(opposed, 0.2, 0.6) * self._weights[own]
        weights[met] *= 1 - self._is_seamed[own] * (shares * self._is_seamed[others]).sum(axis=1)
        weights *= smoothstep(np.abs(hits.distances - _DEEPEST), _DEEPEST, _DEEPEST - 1)
        normals = -outward

        def measure(points: Floats, nudge: Floats) -> Gaps:
            distances = np.full(len(self.probes), _FURTHEST)
            distances[met] = np.sum((across(points) - nudge) * outward[met], axis=1)
            return Gaps(distances, normals, weights, (partners, hits.barycentric))

        return measure
