"""The anatomy as surfaces that can be shown, at rest or in a pose."""

import numpy as np

from ..anatomy.morphs import Morphs
from ..anatomy.muscles import LINE_POINTS, belly
from ..anatomy.rig import Rig
from ..arrays import Floats
from ..face.pose import Pose
from ..geometry import tetrahedra
from ..geometry.surface import Surface, unit
from ..geometry.tubes import tube
from ..physics.activation import activations, centre_lines
from ..physics.settings import Settings

_AROUND = np.linspace(0, 2 * np.pi, 10, endpoint=False)


class AnatomyView:
    """Without morphs, only the jaw moves."""

    def __init__(self, rig: Rig, morphs: Morphs | None) -> None:
        self._rig, self._morphs = rig, morphs
        self._flesh_nodes, triangles = np.unique(tetrahedra.boundary(rig.flesh.tets), return_inverse=True)
        tubes = [tube(rings) for rings in self._rings(rig.muscles.lines)]
        count = len(tubes[0].vertices)
        self.muscle_of_vertex = np.repeat(np.arange(len(tubes)), count)
        self.surfaces = {
            "Cranium": rig.cranium.surface,
            "Jaw": rig.jaw.surface,
            "Flesh": Surface(rig.flesh.nodes[self._flesh_nodes], triangles.reshape(-1, 3)),
            "Muscles": Surface(
                np.vstack([muscle.vertices for muscle in tubes]),
                np.vstack([muscle.triangles + number * count for number, muscle in enumerate(tubes)]),
            ),
        }

    def posed(self, pose: Pose) -> dict[str, Floats]:
        nodes, jaw, lines = self._morphed(pose)
        rings = self._rings(lines)
        muscles = np.concatenate([rings.reshape(len(rings), -1, 3), rings[:, [0, -1]].mean(axis=2)], axis=1)
        return {
            "Cranium": self._rig.cranium.surface.vertices,
            "Jaw": self._rig.jaw.surface.vertices @ jaw[:, :3].T + jaw[:, 3],
            "Flesh": nodes[self._flesh_nodes],
            "Muscles": muscles.reshape(-1, 3),
        }

    def activations(self, pose: Pose, settings: Settings) -> Floats:
        own = activations(self._rig.muscles, self._morphed(pose)[2], settings)
        return np.clip(own + pose.extra_activations, 0, 1)

    def _morphed(self, pose: Pose) -> tuple[Floats, Floats, Floats]:
        rig = self._rig
        jaw = rig.survey.jaw.motion(pose.weights, pose.bones)
        if self._morphs is None:
            return rig.flesh.nodes, jaw, rig.muscles.lines
        nodes = self._morphs.positions(rig.survey, rig.flesh, pose)
        return nodes, jaw, centre_lines(rig.muscles, nodes - rig.flesh.nodes, jaw)

    def _rings(self, lines: Floats) -> Floats:
        """Each muscle's cross-sections, (M, LINE_POINTS, around, 3)."""
        muscles = self._rig.muscles
        tangents = unit(np.gradient(lines, axis=1))
        across = unit(np.cross(tangents, muscles.normals))
        axes = np.stack([across, np.cross(across, tangents)], axis=2)
        half_sizes = muscles.sizes[:, None] * belly(np.linspace(0, 1, LINE_POINTS))[:, None] / 2
        ellipse = np.stack([np.cos(_AROUND), np.sin(_AROUND)], axis=1)
        return lines[:, :, None] + np.einsum("ak,mpk,mpki->mpai", ellipse, half_sizes, axes)
