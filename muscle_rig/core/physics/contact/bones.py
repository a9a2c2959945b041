"""The flesh against the cranium and the jaw, over which it slides."""

import numpy as np
from scipy.spatial import KDTree

from ...anatomy.bones import Bone
from ...arrays import Ints
from ...geometry.surface import unit
from .gaps import Measure
from .narrowing import Narrowing
from .probes import Probes, Sculpt
from .solids import field_measure

_NEAR = 8.0  # mm: flesh further from a bone at rest never reaches it


class Sliding:
    # Softer than teeth: the bones are a template's, and only roughly this face's.
    margin, push, seal, excess = 0.0, 150.0, 0.0, 6.0

    def __init__(self, probes: Probes, nodes: Ints, bone: Bone, on_jaw: bool) -> None:
        self._field, self._on_jaw = bone.field, on_jaw
        rest, outer = probes.rest.points[nodes], probes.rest.points[: probes.on_skin][~probes.is_lining]
        heights, outward = bone.field.evaluate(rest)
        # Cells reach into a bone, and right through a thin one. The nodes beyond must not anchor the flesh.
        on_skin_side = np.sum(outward * unit(outer[KDTree(outer).query(rest)[1]] - rest), axis=1) > 0.3
        self.probes = nodes[(heights < _NEAR) & on_skin_side]

    def narrowed(self, to: Narrowing) -> "Sliding":
        return to.copied(self)

    def posed(self, sculpt: Sculpt) -> Measure:
        motion = sculpt.jaw if self._on_jaw else np.eye(3, 4)
        return field_measure(self._field, motion, self.probes, np.ones(len(self.probes)))
