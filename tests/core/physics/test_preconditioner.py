import numpy as np
import pytest
from scipy.sparse import block_diag, eye_array
from scipy.sparse.linalg import LaplacianNd, spsolve

from muscle_rig.core.physics.solvers import preconditioner


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_with_nothing_dropped_it_solves_the_matrix_however_the_work_is_shared(monkeypatch, threads):
    monkeypatch.setattr(preconditioner, "_NEGLIGIBLE", 0)
    monkeypatch.setattr(preconditioner, "get_num_threads", lambda: threads)
    pieces = [-LaplacianNd(shape, dtype=float).tosparse() for shape in ((9, 8, 3), (4, 5))]
    matrix = block_diag([*pieces, eye_array(1)], "csc") + 0.1 * eye_array(237)
    forces = np.random.default_rng(0).normal(size=(237, 3)).astype(np.float32)
    np.testing.assert_allclose(preconditioner.Preconditioner(matrix)(forces), spsolve(matrix, forces), atol=1e-4)
