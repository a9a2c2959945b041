"""In a window a timer shows each result as it comes. A render, an export and a script wait for the final one."""

import math
import threading
import time

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from ...core.errors import RigError
from ...scene import heat_map, live_offsets, staleness
from ...scene.conditions import read_conditions
from ...scene.display import find_modifier
from ...scene.findings import Finding
from ...scene.player import CURRENT
from ...scene.rigged import load_rigged, properties, rigged_faces
from .. import base
from .follower import Follower

_TICK_SECONDS = 0.004
_QUIET_SECONDS = 0.3  # after an edit, before the keys' shapes and the settings are read again, which is slow

# Both by the face's session_uid.
_followers: dict[int, Follower] = {}
_troubles: dict[int, str] = {}
_edited_at: float | None = None
_has_moved = False


def register() -> None:
    for handlers, handler in _handlers():
        handlers.append(handler)


def unregister() -> None:
    for handlers, handler in _handlers():
        handlers.remove(handler)
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    _stop_all()
    _hide_all()


def status(face: Object) -> Finding | None:
    if trouble := _troubles.get(face.session_uid):
        return Finding("ERROR", trouble)
    follower = _followers.get(face.session_uid)
    if follower and follower.task:
        return Finding("INFO", follower.task)
    if follower and follower.is_settled and follower.solved:
        if not follower.solved.converged:
            return Finding("WARNING", "The flesh does not settle in this pose. Use less extreme key values.")
        if not follower.solved.contact_resolved:
            return Finding("WARNING", "Contact cannot be resolved in this pose. Ease the keys or the prop.")
    return None


@persistent
def _after_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    global _edited_at
    if staleness.is_watched():
        _edited_at = time.monotonic()
        _after_frame_change(scene, depsgraph)


@persistent
def _after_frame_change(scene: Scene, depsgraph: Depsgraph) -> None:
    if not staleness.is_watched():
        return
    is_main = threading.current_thread() is threading.main_thread()
    if is_main:
        _sweep()
    if is_main and depsgraph.mode == "VIEWPORT" and not bpy.app.background:
        _wake(scene)
        return
    for face in _live_faces(scene):
        if _is_needed(face, scene) and face.evaluated_get(depsgraph).is_evaluated:
            was_shown = live_offsets.is_shown(face)
            _advance(face, depsgraph, recheck=True, ask=True, until_settled=True)
            if not was_shown and depsgraph != bpy.context.view_layer.depsgraph:
                scene.frame_current = scene.frame_current  # or the render's new copy of the face is not animated


@persistent
def _after_load_or_undo(*_: object) -> None:
    global _edited_at
    _edited_at = time.monotonic()
    _hide_all()
    _sweep()
    if not bpy.app.background:
        _wake(bpy.context.scene)


@persistent
def _hide_all(*_: object) -> None:
    """No file holds a live result, which a Blender without the add-on would show in any pose."""
    for face in rigged_faces(bpy.data.objects):
        if not face.library:
            live_offsets.hide(face)


@persistent
def _stop_all(*_: object) -> None:
    for key in list(_followers):
        _followers.pop(key).close()
    _troubles.clear()


def _wake(scene: Scene) -> None:
    global _has_moved
    _has_moved = True
    if _live_faces(scene) and not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick)


def _tick() -> float | None:
    global _edited_at, _has_moved
    window = next(iter(bpy.context.window_manager.windows), None)
    if window is None or not (faces := _live_faces(window.scene)):
        return None
    if base.running or bpy.context.window_manager.is_interface_locked or bpy.app.is_job_running("RENDER"):
        _has_moved = True
        return _QUIET_SECONDS
    window.view_layer.update()  # so that the update below, which no handler sees, holds our own change alone
    recheck = _edited_at is not None and time.monotonic() > _edited_at + _QUIET_SECONDS
    ask, _has_moved, _edited_at = _has_moved, False, None if recheck else _edited_at
    before = [status(face) for face in faces]
    with staleness.unwatched():
        needed = [face for face in faces if _is_needed(face, window.scene)]
        busy = [_advance(face, window.view_layer.depsgraph, recheck, ask) for face in needed]
        window.view_layer.update()
    if before != [status(face) for face in faces]:
        for area in window.screen.areas:
            area.tag_redraw()
    return _TICK_SECONDS if any(busy) or _edited_at else None


def _advance(face: Object, depsgraph: Depsgraph, recheck: bool, ask: bool, until_settled: bool = False) -> bool:
    """Returns whether there is more to come. recheck: the rig or its settings may have changed. ask: the pose may."""
    key = face.session_uid
    try:
        if recheck or (key not in _followers and key not in _troubles):
            _renew(face, depsgraph.scene)
        if not (follower := _followers.get(key)):
            return False
        shown = follower.solved
        while True:
            if ask or not follower.solved:
                follower.ask(face, depsgraph)
                ask = not follower.is_ready
            if not follower.is_settled:
                follower.step()
            if follower.is_settled or not until_settled:
                break
            time.sleep(_TICK_SECONDS / 4)
    except RigError as error:
        _stop(face)
        _troubles[key] = str(error)
        if until_settled:
            print(f"Muscle Rig shows the plain keys: {error}")
        return False
    if (follower.solved is not shown or not live_offsets.is_shown(face)) and (new := follower.offsets()) is not None:
        live_offsets.show(face, new)
        heat_map.follow(face, depsgraph)
    return not follower.is_settled


def _renew(face: Object, scene: Scene) -> None:
    rigged = load_rigged(face)
    conditions, follower = read_conditions(rigged, scene), _followers.get(face.session_uid)
    if not follower or follower.conditions != conditions:
        _stop(face)
        _followers[face.session_uid] = Follower(rigged, conditions)


def _stop(face: Object) -> None:
    if follower := _followers.pop(face.session_uid, None):
        follower.close()
    _troubles.pop(face.session_uid, None)
    live_offsets.hide(face)


def _sweep() -> None:
    """End the workers of faces that are gone, or no longer live."""
    if _followers or _troubles:
        faces = {face.session_uid: face for face in rigged_faces(bpy.data.objects) if face.users_collection}
        for key in {*_followers, *_troubles}:
            if key in faces and not properties(faces[key]).live:
                _stop(faces[key])
            elif key not in faces and key in _followers:
                _followers.pop(key).close()


def _live_faces(scene: Scene) -> list[Object]:
    return [face for face in rigged_faces(scene.objects) if properties(face).live and not face.library]


def _is_needed(face: Object, scene: Scene) -> bool:
    modifier, now = find_modifier(face), scene.frame_current + scene.frame_subframe
    is_stored = all(staleness.state_at(face, frame) == CURRENT for frame in (math.floor(now), math.ceil(now)))
    return bool(modifier) and (modifier.show_viewport or modifier.show_render) and not is_stored


def _handlers() -> list[tuple[list, object]]:
    handlers = bpy.app.handlers
    afterwards = handlers.load_post, handlers.undo_post, handlers.redo_post, handlers.save_post
    return [
        (handlers.depsgraph_update_post, _after_edit),
        (handlers.frame_change_post, _after_frame_change),
        (handlers.save_pre, _hide_all),
        (handlers.load_pre, _stop_all),
        *((after, _after_load_or_undo) for after in afterwards),
    ]
