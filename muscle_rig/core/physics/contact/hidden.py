"""Overlaps that no sculptor or scanner could see, and that living flesh therefore keeps from the visible skin.

The bones are only a template's, so flesh may lie as deep in them as the keys put it. Where the keys put the inside of
a lip or a cheek into the teeth, that soft lining gives way by itself, and only what is too much for it moves the flesh.
"""

from collections.abc import Mapping
from copy import copy

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ...arrays import Floats
from ...geometry.surface import Surface
from ...geometry.winding import edge_lengths
from .bones import Sliding
from .gaps import Detector, Gaps
from .narrowing import Narrowing
from .probes import Probes
from .solids import Teeth

# The lining can give by a share of its distance, along itself, from the visible skin: a lip thickens from its edge.
_GIVING, _MOST_GIVEN = 0.55, 6.5  # the latter in mm, half a lip
_DEEPEST_FIRST = 4  # the power of its depth by which a probe counts


class Hidden:
    def __init__(self, probes: Probes, detectors: Mapping[str, Detector]) -> None:
        self.bones = [name for name, detector in detectors.items() if isinstance(detector, Sliding)]
        self.teeth = [name for name, detector in detectors.items() if isinstance(detector, Teeth)]
        self._detectors, self._blend, count = detectors, probes.blend, probes.vertex_count
        graph, visible = edge_lengths(Surface(probes.rest.points[:count], probes.triangles)), ~probes.is_lining[:count]
        self._room = (_GIVING * dijkstra(graph, False, np.flatnonzero(visible), min_only=True)).clip(max=_MOST_GIVEN)

    def narrowed(self, to: Narrowing, probes: Probes, detectors: Mapping[str, Detector]) -> "Hidden":
        own = copy(self)
        own.bones, own.teeth = ([name for name in names if name in detectors] for names in (self.bones, self.teeth))
        own._detectors, own._blend, own._room = detectors, probes.blend, self._room[to.kept[: probes.vertex_count]]
        return own

    def given(self, gaps: Mapping[str, Gaps], overlaps: Mapping[str, Floats]) -> Floats:
        """How each vertex of the probes gives way, (vertex_count, 3). overlaps: beyond what was meant."""
        # On a coarse lining the deepest place lies between vertices, so each goes by the deepest probes near it.
        sums = np.zeros((self._blend.shape[0], 4))
        for name in self.teeth:
            rows = np.flatnonzero(overlaps[name] > 0)
            depths = overlaps[name][rows, None]
            sums[self._detectors[name].probes[rows]] += (
                depths**_DEEPEST_FIRST * np.c_[depths * gaps[name].normals[rows], np.ones(len(rows))]
            )
        sums = self._blend.T @ sums
        ways = sums[:, :3] / sums[:, 3:].clip(1e-60)
        return ways / np.sqrt(np.sqrt(1 + (ways**2 @ np.ones(3) / (self._room**2 + 1e-18)) ** 2))[:, None]
