"""Keeps BLAS to one thread while the solver runs, here or in a worker.

NumPy, SciPy and Numba each have a pool of threads that spin between calls, and even the inverse of a 4 by 4 matrix
wakes NumPy's. Work that goes from one to another and back takes twice as long with all three as with Numba's alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be found)
from threadpoolctl import ThreadpoolController

_pools = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """It also serves as a decorator, but not of a generator."""
    with _pools().limit(limits=1, user_api="blas"):
        yield
