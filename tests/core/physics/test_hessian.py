from types import SimpleNamespace

import numpy as np
from scipy.sparse import csr_array

from muscle_rig.core.physics import hessian as module


def test_more_pairs_of_nodes_than_32_bits_can_number(monkeypatch):
    """NumPy's default integer is made that of version 1 on Windows."""
    on_windows = vars(np) | {"arange": lambda *ends: np.arange(*ends, dtype=np.int32 if len(ends) == 1 else None)}
    monkeypatch.setattr(module, "np", SimpleNamespace(**on_windows))
    count = 70_000
    ends = np.array([3, 3 * count - 1], np.int32)
    coupling = csr_array((np.ones(2), (ends, ends[::-1])), shape=(3 * count,) * 2)
    hessian, diagonal = module.Hessian(count), np.linspace(2, 3, count)
    hessian.add_diagonal(diagonal)
    hessian.add(coupling)
    x = np.random.default_rng(0).normal(size=3 * count)
    product = np.repeat(diagonal, 3) * x + coupling @ x
    np.testing.assert_allclose(hessian.matrix() @ x, product)
    np.testing.assert_allclose(hessian.made_definite(diagonal, 0)[0].solve(product), x)
