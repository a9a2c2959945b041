"""What the plain keys get wrong in a pose. Nothing is solved, so it is quick."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..arrays import Floats
from ..face.pose import Pose
from ..geometry import tetrahedra
from ..geometry.ramps import smoothstep
from ..physics.contact.model import Contact
from ..physics.drive import Drive, drive
from ..physics.settings import Settings
from ..progress import Progress, Steps

_LIP_DEPTH = 16.0  # mm


class Inspector:
    def __init__(self, rig: Rig, morphs: Morphs, settings: Settings) -> None:
        self._rig, self._drive = rig, partial(drive, rig, morphs, settings)
        self._contact, flesh, features = (
            Contact(rig, replace(settings, living=False), self._drive),
            rig.flesh,
            rig.survey.features,
        )
        self._filled = flesh.fractions * np.repeat(1 - flesh.is_lid, len(flesh.tets) // len(flesh.is_lid))
        self._rest = tetrahedra.volumes(flesh.nodes, flesh.tets)
        upper, lower, corner = (features[name] for name in ("upper_lip", "lower_lip", "mouth_corner.L"))
        half_size = abs(corner[0]), _LIP_DEPTH, 0.7 * abs(upper[2] - lower[2])
        offsets = flesh.nodes[flesh.tets].mean(axis=1) - (upper + lower) / 2 - (0, _LIP_DEPTH / 3, 0)
        in_lips = self._filled * smoothstep(np.linalg.norm(offsets / half_size, axis=1), 1.2, 0.8)
        self._lip_tets = flesh.tets[in_lips > 0]
        self._in_lips = (in_lips * [offsets[:, 2] > 0, offsets[:, 2] <= 0])[:, in_lips > 0]
        self._lip_volumes = self._in_lips @ self._rest[in_lips > 0]

    def volume_changes(self, pose: Pose) -> Floats:
        """Of the flesh under each of `rig.moved`, as a share of its volume."""
        flesh = self._rig.flesh
        growth = tetrahedra.volumes(flesh.nodes + self._drive(pose).morph, flesh.tets) - self._rest
        change, rest = (
            tetrahedra.to_nodes(flesh.tets, volumes, len(flesh.nodes))
            for volumes in (self._filled * growth, flesh.fractions * self._rest)
        )
        return (flesh.embedding @ change) / (flesh.embedding @ rest).clip(1e-9)

    def overlaps(self, pose: Pose) -> Floats:
        """How deep each of `rig.moved` is in the other lip, the teeth, an eye or a prop; mm."""
        return self._overlaps(self._drive(pose))

    def worst(self, pose: Pose) -> tuple[float, float]:
        """The change of volume of the lip that changes more, and the deepest overlap."""
        driven = self._drive(pose)
        volumes = self._in_lips @ tetrahedra.volumes(self._rig.flesh.nodes + driven.morph, self._lip_tets)
        changes = (volumes - self._lip_volumes) / (self._lip_volumes + 1e-9)
        return float(changes[np.abs(changes).argmax()]), float(self._overlaps(driven).max())

    def _overlaps(self, driven: Drive) -> Floats:
        probes, depths = self._contact.probes, np.zeros(len(self._rig.survey.face.neutral))
        depths[probes.vertices] = self._contact.posed(driven).sculpted_depths()[: probes.vertex_count]
        return depths[self._rig.moved]


def inspect(rig: Rig, morphs: Morphs, settings: Settings, poses: list[Pose]) -> Steps[Floats]:
    """For each pose, the change of the lips' volume and the deepest overlap, (F, 2)."""
    yield Progress(0.0, "Starting")
    inspector, rows = Inspector(rig, morphs, settings), []
    for done, pose in enumerate(poses):
        yield Progress(done / len(poses), f"Measuring {done + 1} of {len(poses)}")
        rows.append(inspector.worst(pose))
    return np.array(rows)
