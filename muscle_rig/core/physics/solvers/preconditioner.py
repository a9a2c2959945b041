"""One prefactored scalar matrix, solved for x, y and z together.

The factor is kept as a flat list of updates, each of one unknown by four others. They are sorted so that neighbours in
the list do not wait for each other, and the solve has no branch that could be mispredicted.
"""

import numpy as np
from numba import njit
from scipy.sparse import csr_array, diags_array, tril

from ...arrays import Floats, Ints, Sparse
from ...compiled.block_code import ROW
from ...compiled.rows import added, load, store
from ...geometry.cholesky import factorised

# The tracks make influence die away with distance, so most of the factor is next to nothing. Leaving that out makes
# a solve several times faster, and costs no iterations.
_NEGLIGIBLE = 5e-3
_SOURCES = 4  # of an update
_WINDOW = 2048  # updates: sorting further afield would scatter them over the memory


class Preconditioner:
    def __init__(self, matrix: Sparse) -> None:
        factor, order = factorised(matrix).take_factor()
        pivots = factor.diagonal()
        factor.data[np.abs(factor.data) < _NEGLIGIBLE * np.sqrt(matrix.diagonal())[order][factor.indices]] = 0
        factor.eliminate_zeros()
        unknowns, self._factors = _updates(csr_array(tril(factor, -1) @ diags_array(-1 / pivots)))
        self._nodes, self._scales = order[unknowns].astype(np.uint32), (pivots**-2).astype(np.float32)[order.argsort()]

    def __call__(self, gradient: Floats) -> Floats:
        """(N, 3), in single precision."""
        return _solve(self._nodes, self._factors, self._scales, gradient)


def _updates(below: csr_array) -> tuple[Ints, Floats]:
    """The unknown that each updates and its sources, (U, 5), and their factors, (U, 4)."""
    lengths = np.diff(below.indptr)
    counts = -(-lengths // _SOURCES)
    targets = np.repeat(np.arange(len(counts)), counts)
    places = np.repeat(_SOURCES * (np.cumsum(counts) - counts) - below.indptr[:-1], lengths) + np.arange(below.nnz)
    sources, factors = np.full((len(targets), _SOURCES), -1), np.zeros((len(targets), _SOURCES), np.float32)
    sources.flat[places], factors.flat[places] = below.indices, below.data
    unknowns = np.c_[targets, np.where(sources < 0, sources[:, :1], sources)]
    order = np.argsort(_turns(unknowns, len(counts)), kind="stable")
    return unknowns[order], factors[order]


@njit(cache=True)
def _turns(unknowns: Ints, count: int) -> Ints:
    """An update's turn comes after those of all that wrote to its unknowns, and after the window before its own."""
    turns, written = np.empty(len(unknowns), np.int64), np.zeros(count, np.int64)
    for update in range(len(unknowns)):
        turn = update - update % _WINDOW
        for end in range(_SOURCES + 1):
            turn = max(turn, written[unknowns[update, end]])
        turns[update] = written[unknowns[update, 0]] = turn + 1
    return turns


@njit(cache=True, nogil=True)
def _solve(nodes: Ints, factors: Floats, scales: Floats, b: Floats) -> Floats:
    """L D L^T x = b. The way back is the transpose of each update, in reverse."""
    rows, flat, nodes, factors = np.zeros(ROW * len(b), np.float32), b.ravel(), nodes.ravel(), factors.ravel()
    for node in range(len(b)):
        for axis in range(3):
            rows[ROW * node + axis] = flat[3 * node + axis]
    count, ends = len(factors) // _SOURCES, _SOURCES + 1
    for update in range(count):
        row = load(rows, nodes[ends * update])
        for source in range(_SOURCES):
            row = added(row, factors[_SOURCES * update + source], load(rows, nodes[ends * update + 1 + source]))
        store(rows, nodes[ends * update], row)
    for node in range(len(b)):
        for axis in range(ROW):
            rows[ROW * node + axis] *= scales[node]
    for done in range(count):
        update = max(count - 1 - done, 0)  # so that Numba knows that it does not count from the end
        row = load(rows, nodes[ends * update])
        for source in range(_SOURCES):
            node = nodes[ends * update + 1 + source]
            store(rows, node, added(load(rows, node), factors[_SOURCES * update + source], row))
    x = np.empty(b.size, np.float32)
    for node in range(len(b)):
        for axis in range(3):
            x[3 * node + axis] = rows[ROW * node + axis]
    return x.reshape(b.shape)
