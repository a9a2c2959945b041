"""The Poisson morph: the smoothest motion of the flesh that follows a motion of the skin."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import diags_array

from ..arrays import Floats, Ints, Sparse
from ..geometry import tetrahedra
from ..geometry.cholesky import factorised

# Over the size of a cell. Softer hides part of a lip's swelling; stiffer flings the nodes of barely cut cells.
_PENALTY = 200.0
_LEAST_FRACTION = 0.25


@dataclass(frozen=True)
class SkinCondition:
    """The Dirichlet condition as a penalty, area * |E dX - dx|^2 over the skin, since no node lies on the skin."""

    stiffness: Sparse  # (N, N)
    load: Sparse  # (N, V)


def skin_condition(embedding: Sparse, blend: Sparse, areas: Floats) -> SkinCondition:
    """From samples of the skin, as blends of nodes, (S, N), and of vertices, (S, V)."""
    weighted = (embedding.T @ diags_array(areas)).tocsr()
    return SkinCondition(weighted @ embedding, weighted @ blend)


class Poisson:
    def __init__(self, nodes: Floats, tets: Ints, fractions: Floats, skin: SkinCondition) -> None:
        volumes = tetrahedra.volumes(nodes, tets)
        penalty = _PENALTY / np.cbrt(5 * volumes.mean())
        laplacian = tetrahedra.laplacian(nodes, tets, volumes * fractions.clip(_LEAST_FRACTION))
        self._cholesky = factorised(laplacian + penalty * skin.stiffness)
        self._load = penalty * skin.load

    def morph(self, on_skin: Floats) -> Floats:
        """Values at the vertices, (V, C), carried to the nodes, (N, C)."""
        return self._cholesky.solve(self._load @ on_skin)
