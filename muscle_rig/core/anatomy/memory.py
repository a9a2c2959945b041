"""How much memory a rig needs, from what tools/benchmarks/film.py measures."""

import psutil

from ..errors import RigError

_PROCESS = 0.35e9  # bytes: Python, the libraries and the compiled code
_EACH_TET = 3500
_EACH_TET_AND_KEY = 9  # a morph, its copy in the .blend and its copy on the way there


def needed(tet_count: int, key_count: int) -> float:
    """In bytes, to build and simulate it."""
    return _PROCESS + tet_count * (_EACH_TET + _EACH_TET_AND_KEY * key_count)


def available() -> float:
    return psutil.virtual_memory().available


def check_room(tet_count: int, key_count: int) -> None:
    if (size := needed(tet_count, key_count)) > (room := available()):
        raise RigError(
            f"At this quality the rig would need about {size / 1e9:.1f} GB of memory, and {room / 1e9:.1f} GB are "
            "free. Choose a lower quality, or close other programs."
        )
