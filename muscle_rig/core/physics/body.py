"""What every energy is made from: a rig's flesh under the artist's settings."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..arrays import Floats, Sparse
from ..face.pose import Pose
from ..geometry import tetrahedra
from .activation import muscle_settings
from .drive import Drive, drive
from .sculpted import Sculpted
from .settings import Settings


class Body:
    def __init__(self, rig: Rig, morphs: Morphs, settings: Settings, dtype: Any) -> None:
        self.rig, self.morphs, self.settings, self.dtype = rig, morphs, settings, np.dtype(dtype)
        self.strengths = np.array([muscle.strength for muscle in muscle_settings(rig.muscles, settings)])  # (M,)
        follow, flesh_tracks, stiffness = self._painted()
        # At each node, (N,).
        self.follow = (settings.follow_sculpt * follow).clip(0, 1)
        self.flesh_tracks = settings.flesh_tracks * flesh_tracks.clip(0)
        self.shear = settings.shear_modulus * stiffness.clip(0.05)
        self.stiffness_parts = np.zeros(rig.tet_count), np.zeros(len(follow))  # see `Energy.add_stiffness`

    @cached_property
    def scalar_stiffness(self) -> Sparse:
        """A Laplacian with the springs, (N, N): what the Hessian would be if x, y and z did not act on each other.

        Every energy adds to it, so none may ask for it while it is being made.
        """
        flesh, (of_tets, of_nodes) = self.rig.flesh, self.stiffness_parts
        matrix = tetrahedra.laplacian(flesh.nodes, flesh.tets, of_tets)
        matrix.setdiag(matrix.diagonal() + of_nodes)
        return matrix

    def drive(self, pose: Pose) -> Drive:
        return drive(self.rig, self.morphs, self.settings, pose)

    def sculpted(self, measure: Callable[[Drive], Floats]) -> Sculpted:
        return Sculpted(self.rig, self.settings, lambda pose: measure(self.drive(pose)))

    def _painted(self) -> list[Floats]:
        """The painted maps, carried to the nodes."""
        maps = self.settings.follow_sculpt_map, self.settings.flesh_tracks_map, self.settings.stiffness_map
        poisson = self.rig.flesh.poisson() if any(painted is not None for painted in maps) else None
        unpainted = np.ones(len(self.rig.flesh.nodes))
        return [poisson.morph(painted) if poisson and painted is not None else unpainted for painted in maps]
