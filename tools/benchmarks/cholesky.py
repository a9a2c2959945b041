"""Sparse factorisations that have wheels for Linux, Windows and macOS, on the ICT face's Hessian at NORMAL.

The others are no dependencies: pip install qdldl cholespy
"""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
from scipy.sparse import csc_matrix
from scipy.sparse.linalg import splu

from muscle_rig.core.geometry.cholesky import factorised
from muscle_rig.core.physics.hessian import Hessian
from muscle_rig.core.physics.model import Model
from muscle_rig.core.physics.settings import Settings
from tools import shared_data
from tools.benchmarks.common import keyed_pose, rigged, timed


def superlu(matrix: csc_matrix) -> object:
    return splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})


def qdldl(matrix: csc_matrix) -> object:
    return import_module("qdldl").Solver(matrix)


def cholespy(matrix: csc_matrix) -> object:
    library = import_module("cholespy")
    return library.CholeskySolverD(matrix.shape[0], matrix.indptr, matrix.indices, matrix.data, library.MatrixType.CSC)


def main() -> None:
    rig, morphs = rigged(shared_data.ict())
    neutral = keyed_pose(rig, np.zeros(len(rig.survey.face.key_names)))
    hessian = Hessian(len(rig.flesh.nodes))
    for term in Model(rig, morphs, Settings(), np.float64).posed(neutral).terms:
        term.add_hessian(np.zeros_like(rig.flesh.nodes), hessian)
    matrix = csc_matrix(hessian.matrix())
    ours = timed(factorised, matrix)[1]
    print(f"{matrix.shape[0]:,} unknowns. CHOLMOD in cvxopt, analysis included: {ours:.2f} s")
    for package, factorise in ("scipy", superlu), ("qdldl", qdldl), ("cholespy", cholespy):
        print(f"{package}:", f"{timed(factorise, matrix)[1] / ours:.1f} times that" if find_spec(package) else "absent")


if __name__ == "__main__":
    main()
