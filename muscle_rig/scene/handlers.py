"""The one set of handlers: what each of Blender's events means to each feature."""

import time
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Scene

from ..core.threads import one_blas_thread
from .blender import undo
from .footage import overlay as plate_overlay
from .live import following
from .rig import compiling
from .session import session
from .simulation import catching_up, watcher
from .standby import keeping


def register() -> None:
    for handlers, handler in _handlers():
        handlers.append(handler)
    compiling.start()


def unregister() -> None:
    for handlers, handler in _handlers():
        if handler in handlers:
            handlers.remove(handler)
    for timer in (watcher.when_idle, catching_up.tick, following.tick, keeping.when_idle, plate_overlay.repaint):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
    _before_load()
    compiling.stop()
    following.hide_all()
    watcher.unlock_interface()
    session.faces.clear()
    session.loaded.clear()


@persistent
def _before_evaluation(scene: Scene, *_: object) -> None:
    if not session.pauses:
        with one_blas_thread():
            following.before_evaluation(scene)


@persistent
def _after_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    if not session.pauses:
        session.edited_at, session.live_is_edited = time.monotonic(), True
        with one_blas_thread():
            watcher.after_edit(scene, depsgraph)
            catching_up.wake()
            keeping.after_edit()
            following.follow(scene, depsgraph)


@persistent
def _after_frame_change(scene: Scene, depsgraph: Depsgraph) -> None:
    if not session.pauses:
        with one_blas_thread():
            watcher.after_frame_change(scene, depsgraph)
            catching_up.wake()
            following.follow(scene, depsgraph)
            plate_overlay.repaint_soon()


@persistent
def _before_save(*_: object) -> None:
    watcher.before_save()
    following.hide_all()


@persistent
def _after_save(*_: object) -> None:
    following.resume()


@persistent
def _before_undo(*_: object) -> None:
    """A Blender object that the work holds may then be gone without Python knowing."""
    session.interrupt()
    undo.before_step()


@persistent
def _before_load(*_: object) -> None:
    session.interrupt()
    following.stop_all()
    keeping.stop_all()


@persistent
def _after_load(*_: object) -> None:
    _begin_anew(is_undo=False)


@persistent
def _after_undo(*_: object) -> None:
    _begin_anew(is_undo=True)


def _begin_anew(is_undo: bool) -> None:
    undo.after_step()
    session.faces.clear()
    watcher.after_load(is_undo)
    catching_up.wake()
    keeping.after_edit()
    following.resume()
    plate_overlay.repaint_soon()


def _handlers() -> list[tuple[list[Any], Any]]:
    events = {
        _before_evaluation: ["depsgraph_update_pre", "frame_change_pre"],
        _after_edit: ["depsgraph_update_post"],
        _after_frame_change: ["frame_change_post"],
        _before_save: ["save_pre"],
        _after_save: ["save_post"],
        _before_undo: ["undo_pre", "redo_pre"],
        _before_load: ["load_pre"],
        _after_load: ["load_post"],
        _after_undo: ["undo_post", "redo_post"],
    }
    return [(getattr(bpy.app.handlers, name), handler) for handler, names in events.items() for name in names]
