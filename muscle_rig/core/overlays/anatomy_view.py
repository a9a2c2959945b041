"""The anatomy as surfaces that can be shown, at rest or in a pose."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..arrays import Floats, Ints
from ..face.pose import Pose
from ..geometry import tetrahedra
from ..geometry.surface import Surface
from ..physics.activation import activations, centre_lines
from ..physics.settings import Settings
from .atlas import Atlas


class AnatomyView:
    """Without morphs, the flesh stays still and no pose activates a muscle."""

    def __init__(self, rig: Rig, morphs: Morphs | None, own_muscles: Collection[str] = ()) -> None:
        """own_muscles: the names of those that the artist has reshaped."""
        self._rig, self._morphs, self._own_muscles = rig, morphs, own_muscles

    @cached_property
    def atlas(self) -> Atlas:
        """Made when first asked for: most views only tell activations."""
        return Atlas(self._rig, self._own_muscles)

    @property
    def surfaces(self) -> dict[str, Surface]:
        return {name: model.surface for name, model in self.atlas.models.items()} | {"Flesh": self._flesh[1]}

    @cached_property
    def _flesh(self) -> tuple[Ints, Surface]:
        """The nodes of its boundary, and that boundary."""
        nodes, triangles = np.unique(tetrahedra.boundary(self._rig.flesh.tets), return_inverse=True)
        return nodes, Surface(self._rig.flesh.nodes[nodes], triangles.reshape(-1, 3))

    def posed(self, pose: Pose, activations: Floats) -> dict[str, Floats]:
        """The vertices of the surfaces that move. activations: (M,), by which the muscles swell."""
        atlas, (nodes, jaw) = self.atlas, self._morphed(pose)
        return {
            "Jaw": atlas.models["Jaw"].surface.vertices @ jaw[:, :3].T + jaw[:, 3],
            "Flesh": nodes[self._flesh[0]],
            "Muscles": atlas.muscles(pose, jaw, activations),
        }

    def activations(self, pose: Pose, settings: Settings) -> Floats:
        muscles, (nodes, jaw) = self._rig.muscles, self._morphed(pose)
        lines = muscles.lines if self._morphs is None else centre_lines(muscles, nodes - self._rig.flesh.nodes, jaw)
        return np.clip(activations(muscles, lines, settings) + pose.extra_activations, 0, 1)

    def _morphed(self, pose: Pose) -> tuple[Floats, Floats]:
        """The nodes, and the jaw's motion."""
        rig = self._rig
        nodes = rig.flesh.nodes if self._morphs is None else self._morphs.positions(rig.survey, rig.flesh, pose)
        return nodes, rig.survey.jaw.motion(pose.weights, pose.bones)
