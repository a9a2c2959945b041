"""One prefactored scalar matrix, solved for x, y and z together.

The factor is kept as a flat list of updates, each of one unknown by four others. They are sorted so that neighbours in
the list do not wait for each other, and the solve has no branch that could be mispredicted. Branches of the
elimination tree are independent, so each thread has some of its own.
"""

import numpy as np
from numba import get_num_threads, njit, prange
from scipy.sparse import csc_array, csr_array, diags_array, tril

from ...arrays import Floats, Ints, Sparse
from ...compiled.block_code import ROW
from ...compiled.rows import added, load, store
from ...geometry.cholesky import factorised

# The tracks make influence die away with distance, so most of the factor is next to nothing. Leaving that out makes
# a solve several times faster, and costs no iterations.
_NEGLIGIBLE = 5e-3
_SOURCES = 4  # of an update
_ENDS = _SOURCES + 1
_WINDOW = 2048  # updates: sorting further afield would scatter them over the memory


class Preconditioner:
    def __init__(self, matrix: Sparse) -> None:
        factor, order = factorised(matrix).take_factor()
        pivots, parents = factor.data[factor.indptr[:-1]], _parents(factor)
        _drop(factor.indices, factor.data, _NEGLIGIBLE * np.sqrt(matrix.diagonal())[order])
        factor.eliminate_zeros()
        unknowns, factors = _updates(csr_array(tril(factor, -1) @ diags_array(-1 / pivots)))
        threads = get_num_threads()
        owners = _owners(parents, np.bincount(unknowns[:, 0], minlength=len(order)), threads)[unknowns[:, 0]]
        updates = np.lexsort((_turns(unknowns, len(order)), owners))
        self._nodes, self._factors = order[unknowns[updates]].astype(np.uint32), factors[updates]
        self._starts = np.searchsorted(owners[updates], np.arange(threads + 2))
        self._scales = (pivots**-2).astype(np.float32)[order.argsort()]

    def __call__(self, gradient: Floats) -> Floats:
        """(N, 3), in single precision."""
        return _solve(self._nodes, self._factors, self._starts, self._scales, gradient)


def _parents(factor: csc_array) -> Ints:
    """In the elimination tree; a root is its own. Each column begins on the diagonal."""
    return factor.indices[factor.indptr[:-1] + (np.diff(factor.indptr) > 1)].astype(np.int64)


@njit(cache=True)
def _drop(rows: Ints, values: Floats, least: Floats) -> None:
    for entry in range(len(rows)):
        values[entry] *= abs(values[entry]) >= least[rows[entry]]


@njit(cache=True)
def _owners(parents: Ints, updates: Ints, threads: int) -> Ints:
    """The thread of each unknown, or `threads` in the trunk, which waits for them all."""
    sizes, owners, loads = updates.copy(), np.full(len(parents), threads), np.zeros(threads, np.int64)
    for unknown, parent in enumerate(parents):
        sizes[parent] += sizes[unknown] * (parent != unknown)
    largest = updates.sum() // threads
    for unknown in range(len(parents) - 1, -1, -1):
        owners[unknown] = owners[parents[unknown]]
        if owners[unknown] == threads and sizes[unknown] <= largest:
            owners[unknown] = loads.argmin()
            loads[owners[unknown]] += sizes[unknown]
    return owners


def _updates(below: csr_array) -> tuple[Ints, Floats]:
    """The unknown that each updates and its sources, (U, 5), and their factors, (U, 4)."""
    lengths = np.diff(below.indptr)
    counts = -(-lengths // _SOURCES)
    targets = np.repeat(np.arange(len(counts)), counts)
    places = np.repeat(_SOURCES * (np.cumsum(counts) - counts) - below.indptr[:-1], lengths) + np.arange(below.nnz)
    sources, factors = np.full((len(targets), _SOURCES), -1), np.zeros((len(targets), _SOURCES), np.float32)
    sources.flat[places], factors.flat[places] = below.indices, below.data
    return np.c_[targets, np.where(sources < 0, sources[:, :1], sources)], factors


@njit(cache=True)
def _turns(unknowns: Ints, count: int) -> Ints:
    """An update's turn comes after those of all that wrote to its unknowns, and after the window before its own."""
    turns, written = np.empty(len(unknowns), np.int64), np.zeros(count, np.int64)
    for update in range(len(unknowns)):
        turn = update - update % _WINDOW
        for end in range(_ENDS):
            turn = max(turn, written[unknowns[update, end]])
        turns[update] = written[unknowns[update, 0]] = turn + 1
    return turns


@njit(cache=True, parallel=True, nogil=True)
def _solve(nodes: Ints, factors: Floats, starts: Ints, scales: Floats, b: Floats) -> Floats:
    """L D L^T x = b. starts: of each thread's updates, of the trunk's, and their end."""
    rows, trunk = _as_rows(b), len(starts) - 2
    for part in prange(trunk):
        _forward(nodes[starts[part] : starts[part + 1]], factors[starts[part] : starts[part + 1]], rows)
    _forward(nodes[starts[trunk] :], factors[starts[trunk] :], rows)
    _scale(rows, scales)
    _back(nodes[starts[trunk] :], factors[starts[trunk] :], rows)
    for part in prange(trunk):
        _back(nodes[starts[part] : starts[part + 1]], factors[starts[part] : starts[part + 1]], rows)
    return _as_vectors(rows)


@njit(cache=True)
def _forward(nodes: Ints, factors: Floats, rows: Floats) -> None:
    ends, shares = nodes.ravel(), factors.ravel()
    for update in range(len(nodes)):
        row = load(rows, ends[_ENDS * update])
        for source in range(_SOURCES):
            row = added(row, shares[_SOURCES * update + source], load(rows, ends[_ENDS * update + 1 + source]))
        store(rows, ends[_ENDS * update], row)


@njit(cache=True)
def _back(nodes: Ints, factors: Floats, rows: Floats) -> None:
    """The transpose of each update, in reverse."""
    ends, shares = nodes.ravel(), factors.ravel()
    for done in range(len(nodes)):
        update = max(len(nodes) - 1 - done, 0)  # so that Numba knows that it does not count from the end
        row = load(rows, ends[_ENDS * update])
        for source in range(_SOURCES):
            node = ends[_ENDS * update + 1 + source]
            store(rows, node, added(load(rows, node), shares[_SOURCES * update + source], row))


@njit(cache=True)
def _scale(rows: Floats, scales: Floats) -> None:
    for node in range(len(scales)):
        for axis in range(ROW):
            rows[ROW * node + axis] *= scales[node]


@njit(cache=True)
def _as_rows(vectors: Floats) -> Floats:
    rows, flat = np.zeros(ROW * len(vectors), np.float32), vectors.ravel()
    for node in range(len(vectors)):
        for axis in range(3):
            rows[ROW * node + axis] = flat[3 * node + axis]
    return rows


@njit(cache=True)
def _as_vectors(rows: Floats) -> Floats:
    flat = np.empty(len(rows) // ROW * 3, np.float32)
    for node in range(len(rows) // ROW):
        for axis in range(3):
            flat[3 * node + axis] = rows[ROW * node + axis]
    return flat.reshape(-1, 3)
