"""Has the kernels compiled in the background from the moment that a window enables the add-on."""

import time
from collections.abc import Iterator
from contextlib import suppress
from threading import Thread

import bpy

from ...core.errors import RigError
from ...core.progress import Progress, Steps
from ...core.worker import kernels
from ...core.worker.process import in_worker
from ..session import session

_WAITING = Progress(0.0, "Compiling, only this once")
_POLL_SECONDS, _WAIT_SECONDS = 0.5, 0.002
_IN_BLENDER = kernels.SURVEY, kernels.MESHING, kernels.RAYS  # histories and overlays use these outside any worker


def start() -> None:
    """A Blender without a window may never simulate, and nobody watches it wait."""
    if bpy.app.background:
        return
    for share in kernels.SHARES:
        if missing := tuple(group for group in share if not kernels.is_cached(group)):
            session.compilers[missing] = in_worker(kernels.compile_groups, missing, is_alone=False)
    bpy.app.timers.register(_poll, persistent=True)


def stop() -> None:
    if bpy.app.timers.is_registered(_poll):
        bpy.app.timers.unregister(_poll)
    while session.compilers:
        session.compilers.popitem()[1].close()


def compiled(*groups: str) -> Steps[None]:
    """Wait for those that are under way, which is quicker than compiling them a second time."""
    while any(group in groups and not kernels.is_cached(group) for group in _under_way()):
        yield _WAITING
        time.sleep(_WAIT_SECONDS)


def load_soon() -> None:
    """Start to load the kernels that Blender itself calls, if a button's work is running. That would freeze it."""
    is_loading = session.loader and session.loader.is_alive()
    if session.running and not is_loading and not all(map(kernels.is_loaded, _IN_BLENDER)):
        session.loader = Thread(target=kernels.load, args=(_IN_BLENDER,), daemon=True)
        session.loader.start()


def loaded() -> Steps[None]:
    yield from compiled(*_IN_BLENDER)
    load_soon()
    while session.loader and session.loader.is_alive():
        yield Progress(0.0, "Starting")
        session.loader.join(_WAIT_SECONDS)


def _under_way() -> Iterator[str]:
    _poll()
    return (group for share in session.compilers for group in share)


def _poll() -> float | None:
    for share, steps in list(session.compilers.items()):
        with suppress(RigError):  # whoever needs the kernels then compiles them, and reports any failure
            if next(steps, None):
                continue
        del session.compilers[share]
    return _POLL_SECONDS if session.compilers else None
