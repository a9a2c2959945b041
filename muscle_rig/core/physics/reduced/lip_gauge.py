"""Measures the gaps between the corrected lips, for a `LipGuard`."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ...arrays import Floats, Ints
from ...face.model import Part
from ...face.pose import Pose
from ...geometry.ramps import smoothstep
from ...geometry.surface import Surface
from ...geometry.winding import edge_lengths
from ..contact.gaps import UNNUDGED, Gaps
from ..contact.model import Contact
from ..contact.probes import Probes
from ..model import Model
from ..sculpted import Sculpted, lone_key
from .lips import STATION_SPACING, LipGaps, Lips

_FADE = 6.0  # mm along the skin, from the corners and from the end of a lip, within which it is lifted less
_FACING = 0.5  # the least weight of a contact that is guarded


class LipGauge:
    def __init__(self, model: Model, contact: Contact) -> None:
        rig, probes = model.rig, contact.probes
        self._jaw, self._probes, self._seam = rig.survey.jaw, probes, contact.detectors["lips"]
        own = self._seam.probes
        self._vertices = np.unique(probes.triangles[np.isin(probes.triangles, own).any(axis=1)])
        self._keyed, self._rows = (
            Part(rig.survey.face, probes.vertices[self._vertices]),
            probes.rows.take(self._vertices),
        )
        points = np.union1d(own, self._vertices)
        self._numbers = np.zeros(len(probes.rest.points), int)
        self._numbers[points] = np.arange(len(points))

        self._signs = np.sign(self._measure(lone_key(rig, None), 0 * self._keyed.neutral).normals[:, 2])
        lifts = _lift(probes, own[self._signs > 0]) - _lift(probes, own[self._signs < 0])
        across = self._keyed.neutral[:, 0]
        stations = np.rint((across - across.min()) / STATION_SPACING).astype(int)
        self.lips = Lips(self._rows, lifts[self._vertices], stations, probes.blend[points][:, self._vertices])
        self._meant = Sculpted(rig, model.settings, self._overlaps)

    def gaps(self, pose: Pose, correction: Floats) -> LipGaps:
        keyed = self._keyed.positions(pose)
        gaps = self._measure(pose, keyed - self._keyed.neutral + correction[self._rows])
        assert gaps.partners
        near, up = np.flatnonzero(gaps.weights > _FACING), self._signs[0] * gaps.normals[0]
        points = self._numbers[np.column_stack([self._seam.probes[near], gaps.partners[0][near]])]
        shares = self._signs[near, None] * np.column_stack([np.ones(len(near)), -gaps.partners[1][near]])
        keyed_gaps = np.einsum("gc,gc->g", shares, (self.lips.blend @ (keyed @ up))[points])
        return LipGaps(up, points, shares, gaps.distances[near] + self._meant(pose)[near].clip(0) - keyed_gaps)

    def _measure(self, pose: Pose, displacement: Floats) -> Gaps:
        """The rest of the face stays at rest, where the lips' contact does not look."""
        offsets = np.zeros((self._probes.vertex_count, 3))
        offsets[self._vertices] = displacement
        jaw = self._jaw.motion(pose.weights, pose.bones)
        sculpt = replace(self._probes.displaced(self._probes.rest, offsets), pose=pose, jaw=jaw)
        return self._seam.posed(sculpt)(sculpt.points, UNNUDGED)

    def _overlaps(self, pose: Pose) -> Floats:
        gaps = self._measure(pose, self._keyed.positions(pose) - self._keyed.neutral)
        return (-gaps.distances).clip(0) * (gaps.weights > 0)


def _lift(probes: Probes, lip: Ints) -> Floats:
    """1 well within a lip, and 0 beyond it, (vertex_count,)."""
    graph = edge_lengths(Surface(probes.rest.points[: probes.vertex_count], probes.triangles))
    beyond = np.setdiff1d(np.arange(probes.vertex_count), lip)
    return smoothstep(dijkstra(graph, False, beyond, min_only=True).clip(max=_FADE), 0, _FADE)
