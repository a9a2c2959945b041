"""The kernels that Build and Simulate call, and their arguments' types, so that they can be compiled ahead.

One that is missing here is compiled when it is first called. A test notices that.
"""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import b1, f4, f8, i8, u4

from ..compiled import blends, elements
from ..geometry import boxes, distance_field, parallel_rays, point_tree, ray_bundles, surface, triangle_tree
from ..physics import volume_band
from ..physics.contact import pairs, penalty, seams, solids
from ..physics.solvers import memories, preconditioner
from ..progress import Progress, Steps

# Arrays in C's order, by their number of axes: doubles, singles, integers and unsigned integers.
_D1, _D2, _D3 = f8[::1], f8[:, ::1], f8[:, :, ::1]
_S1, _S2, _S3 = f4[::1], f4[:, ::1], f4[:, :, ::1]
_I1, _I2, _U2, _U3 = i8[::1], i8[:, ::1], u4[:, ::1], u4[:, :, ::1]
_PLAIN = numba.from_dtype(np.dtype(int))  # 32 bits in NumPy 1 on Windows
_EITHER = dict.fromkeys((_I1, _PLAIN[::1]))  # so there some kernels get both

SURVEY, MESHING, RAYS, SOLVER = "survey", "meshing", "rays", "solver"
GROUPS: dict[str, list[tuple[Any, tuple[Any, ...]]]] = {
    SURVEY: [
        (surface._vertex_normals, (_D2, _I2)),
        (parallel_rays.scan, (_D2, _I2, _D2, b1)),
        (parallel_rays.water_levels, (_D2,)),
    ],
    MESHING: [
        (boxes.refit, (_D2, _I2, _D3, _D3)),
        (point_tree._nearest, (_D3, _D2, _D2, f8)),
    ],
    RAYS: [
        (triangle_tree._cast, (_D3, _D3, _D2, _D2, f8, b1)),
        (triangle_tree._nearest, (_D3, _D3, _D2, _D1)),
        (distance_field._spline, (_S3, _S3, f8, _D2, _D2, f8)),
    ],
    SOLVER: [
        (blends.mixed, (_D1, _S2)),
        (blends._blended, (_I1, _I1, _D1, _D2)),
        (blends._blended, (_I1, _I1, _D1, _S2)),
        (blends._blended, (_I1, _I1, _S1, _S2)),
        (elements._evaluate, (i8, _U3, _S3, _S3, _S3, _S1, _S2, i8)),
        (solids._convex_distances, (_D2, _D2, _D1)),
        (blends._blended_rows, (_I2, _D2, _I1, _I1, _D1, i8)),
        (blends._longest_blend, (_I1, _I1, _S1, _S2)),
        (volume_band._extremes, (_S3, _I1, _S2)),
        (ray_bundles._fit_normals, (_D3, _D3)),
        (ray_bundles._cast, (_D3, _D3, _D3, _I1, i8, _D2, _D2, f8)),
        (surface.normal_sums, (_D2, _I2)),
        (seams._facing, (_D2, _D1)),
        (seams._across, (_D2, _D1, _I2, _I2, _D2, _D1, _D1, _D1)),
        *((pairs._furthest, (probes, _D2, _D2)) for probes in _EITHER),
        *((pairs._pairs, (probes, _D1, _D2, _D1, _I2, _D2, _D1, f8, _D1, _D1, _D1, _D2)) for probes in _EITHER),
        (penalty._add_gradient, (_I1, _I1, _D1, _D2, _D1, _D1, _D1, _D1, _S2, _S2)),
        (preconditioner._drop, (_I1, _D1, _D1)),
        (preconditioner._owners, (_I1, _I1, i8)),
        (preconditioner._turns, (_PLAIN[:, ::1], i8)),
        (preconditioner._solve, (_U2, _S2, _I1, _S1, _S2)),
        *((memories._project, (_S3, slots, _S2, _D2)) for slots in _EITHER),
        (memories._shares, (_D2, _D3, _I1, f8)),
        (memories._combine, (_S3, _I1, _D2, f8, _S2, _S1)),
        (memories.dot, (_S2, _S2)),
    ],
}
# A worker for each. Build's kernels are ready first, and it runs while the solver's are compiled.
SHARES = (SURVEY, MESHING), (RAYS, SOLVER)


def compile_groups(groups: tuple[str, ...]) -> Steps[int]:
    """Into Numba's cache. Returns how many there were."""
    for done, group in enumerate(groups):
        yield Progress(done / len(groups), group)
        load([group])
        with suppress(OSError):
            _stamp(group).write_text(_sources(group))
    return len(groups)


def load(groups: Iterable[str]) -> None:
    """Into this process: from the cache, or else by compiling."""
    for group in groups:
        for kernel, types in GROUPS[group]:
            kernel.compile(types)


def is_loaded(group: str) -> bool:
    return all(types in kernel.signatures for kernel, types in GROUPS[group])


def is_cached(group: str) -> bool:
    with suppress(OSError):
        return _stamp(group).read_text() == _sources(group)
    return False


def _stamp(group: str) -> Path:
    """Numba cannot be asked what its cache holds without taking a second to start up."""
    return Path(GROUPS[group][0][0].stats.cache_path, f"{group}.{sys.implementation.cache_tag}.compiled")


def _sources(group: str) -> str:
    """It changes whenever Numba would discard the group."""
    edited = [(Path(kernel.py_func.__code__.co_filename).stat().st_mtime, types) for kernel, types in GROUPS[group]]
    return f"{numba.__version__} {edited}"
