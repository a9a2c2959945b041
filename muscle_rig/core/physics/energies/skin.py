"""The skin as a membrane under tension, T/2 |grad u|^2 along it. It spreads a dent, as a drumhead does."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import eye_array, kron

from ...arrays import Floats, Sparse
from ...compiled.blends import blended
from ...geometry import tetrahedra
from ...geometry.surface import unit
from .. import moduli
from ..body import Body, ScalarStiffness
from ..drive import Drive
from ..hessian import Hessian
from ..settings import Settings
from .energy import Unposed


@dataclass(frozen=True)
class Membrane:
    stiffness: Sparse  # (N, N), alike along all axes

    def energy(self, u: Floats) -> float:
        return float(np.sum(u * (self.stiffness @ u), dtype=float)) / 2

    def add_gradient(self, u: Floats, gradient: Floats) -> None:
        gradient += blended(self.stiffness, u)

    def add_hessian(self, u: Floats, hessian: Hessian) -> None:
        hessian.add(kron(self.stiffness, eye_array(3), "csr"))


class SkinTension(Unposed[Membrane]):
    """No node lies on the skin, so each tetrahedron near it takes a share of its area."""

    def __init__(self, body: Body) -> None:
        super().__init__(body)
        flesh, layers = body.rig.flesh, body.layers
        tension = moduli.SKIN_TENSION * moduli.firmness(body.settings) * body.shear / Settings.shear_modulus
        tets = flesh.tets[(layers.areas[flesh.tets] > 0).all(axis=1)]
        volumes = tetrahedra.volumes(flesh.nodes, tets)
        for_each_volume = layers.areas / tetrahedra.to_nodes(tets, volumes, len(flesh.nodes)).clip(1e-9)
        weights = volumes * (tension * layers.skin / moduli.USUAL_LEVEL * for_each_volume)[tets].mean(axis=1)
        self._stiffness = tetrahedra.laplacian(flesh.nodes, tets, weights, unit(layers.normals[tets].sum(axis=1)))
        self._membrane = Membrane(self._stiffness.astype(body.dtype))

    @staticmethod
    def applies(settings: Settings) -> bool:
        return settings.living

    def posed(self, at: Drive) -> Membrane:
        return self._membrane

    def add_stiffness(self, stiffness: ScalarStiffness) -> None:
        stiffness.matrices.append(self._stiffness)
