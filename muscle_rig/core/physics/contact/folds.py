"""The skin against itself, wherever a pose folds it. Both sides of a fold move together, so the sculpt pairs them."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats, Ints
from ...geometry.ramps import smoothstep
from ...geometry.ray_bundles import RayBundles
from ...geometry.surface import Surface, unit
from .gaps import Gaps, Measure
from .narrowing import Narrowing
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
        self.probes = np.flatnonzero(weights[: probes.vertex_count] > 0)
        self._rays = RayBundles(Surface(probes.rest.points, self._triangles), probes.rest.points[self.probes])
        self._is_seamed = np.isin(np.arange(probes.vertex_count), seamed)

    def narrowed(self, to: Narrowing) -> "Folds":
        own, vertices = to.copied(self), to.kept[to.kept < len(self._is_seamed)]
        own._rest = replace(self._rest, points=self._rest.points[vertices], normals=self._rest.normals[vertices])
        own._weights, own._is_seamed = self._weights[vertices], self._is_seamed[vertices]
        own._triangles = to.triangles(self._triangles)
        own._rays = RayBundles(Surface(own._rest.points, own._triangles), own._rest.points[own.probes])
        return own

    def posed(self, sculpt: Sculpt) -> Measure:
        starts, outward = (own.take(self.probes, axis=0) for own in (sculpt.points, sculpt.normals))
        hits = self._rays.cast(sculpt.points, starts - _DEEPEST * outward, outward, _DEEPEST + _FURTHEST)
        met = np.flatnonzero(hits.triangles >= 0)
        partners, normals = (self._triangles.take(hits.triangles, axis=0), hits.barycentric.copy()), -outward
        own, others, shares, ways = self.probes[met], partners[0][met], partners[1][met], outward[met]

        def across(values: Floats) -> Floats:
            return np.einsum("pc,pci->pi", shares, values.take(others, axis=0)) - values.take(own, axis=0)

        # The far side of a thin flap looks just like an overlap, but at rest it has flesh between, not air.
        airy = -np.einsum("pi,pi->p", unit(across(self._rest.points)), across(self._rest.normals)) / 2
        opposed = -np.einsum("pi,pi->p", across(sculpt.normals), ways) - 1
        weights = np.zeros(len(self.probes))
        weights[met] = (
            smoothstep(airy, -0.3, -0.1)
            * smoothstep(opposed, 0.2, 0.6)
            * smoothstep(np.abs(hits.distances[met] - _DEEPEST), _DEEPEST, _DEEPEST - 1)
            * self._weights[own]
            * (1 - self._is_seamed[own] * np.einsum("pc,pc->p", shares, self._is_seamed[others]))
        )

        def measure(points: Floats, nudge: Floats) -> Gaps:
            distances = np.full(len(self.probes), _FURTHEST)
            distances[met] = np.einsum("pi,pi->p", across(points) - nudge, ways)
            return Gaps(distances, normals, weights, partners)

        return measure
