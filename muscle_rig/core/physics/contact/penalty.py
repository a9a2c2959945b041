"""The energy of contact, with each pair of surfaces taken as flat where it was last measured."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from scipy.sparse import csr_array, diags_array

from ...arrays import Floats, Ints, Sparse
from ..hessian import Hessian


@dataclass(frozen=True)
class Penalty:
    """push / 2 * min(g, 0)^2 + pull / 2 * max(g - slack, 0)^2 for each gap g = gap + normal . (blend u)."""

    blend: Sparse  # (C, N)
    normals: Floats  # (C, 3)
    gaps: Floats  # (C,), at u = 0
    pushes: Floats  # (C,)
    pulls: Floats  # (C,)
    slacks: Floats  # (C,)

    def scaled(self, share: float) -> "Penalty":
        return replace(self, pushes=share * self.pushes, pulls=share * self.pulls)

    def energy(self, u: Floats) -> float:
        overlaps, partings = self._excesses(u)
        return float(self.pushes @ overlaps**2 + self.pulls @ partings**2) / 2

    def add_gradient(self, u: Floats, gradient: Floats) -> None:
        rows = self.blend.indptr, self.blend.indices, self.blend.data
        _add_gradient(*rows, self.normals, self.gaps, self.pushes, self.pulls, self.slacks, u, gradient)

    def add_hessian(self, u: Floats, hessian: Hessian) -> None:
        overlaps, partings = self._excesses(u)
        stiffness = self.pushes * (overlaps < 0) + self.pulls * (partings > 0)
        blend, normals = self.blend[stiffness > 0], self.normals[stiffness > 0]
        entries = blend.data[:, None] * np.repeat(normals, np.diff(blend.indptr), axis=0)
        columns = 3 * blend.indices[:, None] + np.arange(3)
        jacobian = csr_array((entries.ravel(), columns.ravel(), 3 * blend.indptr), (len(normals), u.size))
        hessian.add(jacobian.T @ diags_array(stiffness[stiffness > 0]) @ jacobian)

    def _excesses(self, u: Floats) -> tuple[Floats, Floats]:
        gaps = self.gaps + np.sum(self.normals * (self.blend @ u), axis=1)
        return gaps.clip(max=0), (gaps - self.slacks).clip(0)


@njit(cache=True, fastmath=True)
def _add_gradient(
    starts: Ints,
    nodes: Ints,
    shares: Floats,
    normals: Floats,
    gaps: Floats,
    pushes: Floats,
    pulls: Floats,
    slacks: Floats,
    u: Floats,
    gradient: Floats,
) -> None:
    for contact in range(len(gaps)):
        gap, x, y, z = gaps[contact], normals[contact, 0], normals[contact, 1], normals[contact, 2]
        first, last = np.uint64(starts[contact]), np.uint64(starts[contact + 1])
        for entry in range(first, last):
            node = np.uint64(nodes[entry])
            gap += shares[entry] * (x * u[node, 0] + y * u[node, 1] + z * u[node, 2])
        force = pushes[contact] * min(gap, 0) + pulls[contact] * max(gap - slacks[contact], 0)
        if force:
            for entry in range(first, last):
                for axis in range(3):
                    gradient[np.uint64(nodes[entry]), axis] += force * shares[entry] * normals[contact, axis]
