import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import block_diag, csc_array, eye_array, tril
from scipy.sparse.linalg import LaplacianNd

from muscle_rig.core.geometry import cholmod, superlu
from muscle_rig.core.geometry.cholesky import NotPositiveDefinite

PIECES = [-LaplacianNd(shape, dtype=float).tosparse() for shape in ((7, 6, 3), (4, 5))]
MATRIX = csc_array(block_diag(PIECES) + 0.1 * eye_array(146))
LOWER = csc_array(tril(MATRIX))


@pytest.fixture(params=[cholmod, superlu])
def cholesky(request):
    return request.param.Cholesky(LOWER)


@pytest.mark.parametrize("shape", [(146,), (146, 3)])
def test_it_solves_each_matrix_of_the_pattern(cholesky, shape):
    wanted = np.random.default_rng(0).normal(size=shape)
    for scale in (1, 3):
        cholesky.factorise(scale * LOWER.data)
        np.testing.assert_allclose(cholesky.solve(scale * MATRIX @ wanted), wanted, atol=1e-10)


def test_the_factor_gives_the_matrix_back_and_its_columns_begin_on_the_diagonal(cholesky):
    cholesky.factorise(LOWER.data)
    factor, order = cholesky.take_factor()
    np.testing.assert_allclose((factor @ factor.T).toarray(), MATRIX.toarray()[order][:, order], atol=1e-10)
    assert factor.indices[factor.indptr[:-1]].tolist() == list(range(146))


@pytest.mark.parametrize("first", [-1.0, 0.0, 1e-3])
def test_an_indefinite_matrix_is_refused_and_the_next_is_not(cholesky, first):
    with pytest.raises(NotPositiveDefinite):
        cholesky.factorise(np.r_[first, LOWER.data[1:]])
    cholesky.factorise(LOWER.data)
    np.testing.assert_allclose(cholesky.solve(MATRIX @ np.ones(146)), 1)


def test_superlu_stands_in_where_cvxopt_does_not_load():
    code = "import sys; sys.modules['cvxopt'] = None; from muscle_rig.core.geometry.cholesky import *; print(Cholesky)"
    assert "superlu" in subprocess.check_output([sys.executable, "-c", code], text=True)
