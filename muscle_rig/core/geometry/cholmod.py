"""Imports cvxopt. Its OpenBLAS takes a processor newer than itself for one of 2004, which is four times slower."""

import os

from llvmlite.binding import get_host_cpu_features

_SETTING = "OPENBLAS_CORETYPE"
_features = get_host_cpu_features()
_kernels = "SkylakeX" if _features.get("avx512vl") else "Haswell" if _features.get("avx2") else None
_is_ours = _kernels and _SETTING not in os.environ

if _kernels and _is_ours:
    os.environ[_SETTING] = _kernels
try:
    import cvxopt
    from cvxopt import cholmod
finally:
    if _is_ours:
        del os.environ[_SETTING]

__all__ = ["cholmod", "cvxopt"]
