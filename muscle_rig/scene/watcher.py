"""The handlers that keep the frames' states, the activations and the anatomy in step with the scene."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import bpy
from bpy.app.handlers import persistent
from bpy.types import Action, Depsgraph, Object, Scene

from ..core.errors import RigError
from . import anatomy, baked_keys, heat_map, staleness, storage
from .display import frame_states
from .frame_store import load_index
from .meshes import mesh_of
from .rigged import own_parts, properties, rigged_faces

_QUIET_SECONDS = 0.4  # after an edit, before the other frames are checked
_CHECKING_SECONDS = 0.08  # at a stretch

# Both by the face's session_uid.
_to_check: dict[int, list[int]] = {}  # the frames that an edit may have changed, last first
_tweaked: set[int] = set()  # stale at the current frame, perhaps by a value that the next frame change discards


def register() -> None:
    for handlers, handler in _handlers():
        handlers.append(handler)


def unregister() -> None:
    for handlers, handler in _handlers():
        if handler in handlers:
            handlers.remove(handler)
    if bpy.app.timers.is_registered(_check_when_idle):
        bpy.app.timers.unregister(_check_when_idle)
    _forget()
    storage.forget()


def check_all_frames(face: Object, scene: Scene) -> None:
    staleness.forget_conditions(face)
    staleness.check_frames(face, scene, load_index(face).frames.tolist())
    _to_check.pop(face.session_uid, None)


def check_later(face: Object) -> None:
    """In a window, as soon as the artist pauses; otherwise when a frame is evaluated, or before saving."""
    _to_check[face.session_uid] = load_index(face).frames[::-1].tolist()
    if bpy.app.timers.is_registered(_check_when_idle):
        bpy.app.timers.unregister(_check_when_idle)
    if not bpy.app.background:
        bpy.app.timers.register(_check_when_idle, first_interval=_QUIET_SECONDS)


@persistent
def _after_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    for face in _watched_faces(scene):
        with suppress(RigError):  # the panel shows it
            updated = {update.id.original for update in depsgraph.updates}
            parts = own_parts(face)
            shapes = {data for part in parts for data in (part.data, mesh_of(part).shape_keys)}
            animation = any(isinstance(data, Action) for data in updated)
            if updated & shapes:
                staleness.forget_conditions(face)
            if animation or updated & {*parts, *shapes, *_colliders(face)}:
                changed = _follow(face, scene, depsgraph, doubt=animation)
                check_later(face)
                if changed:
                    _tweaked.add(face.session_uid)


@persistent
def _after_frame_change(scene: Scene, depsgraph: Depsgraph) -> None:
    for face in _watched_faces(scene):
        with suppress(RigError):
            # A script can edit and then set the frame, and Blender reports only the latter.
            if not _is_playing():
                staleness.forget_conditions(face)
            before = frame_states(face)
            if _follow(face, scene, depsgraph) or bpy.app.background or face.session_uid in _tweaked:
                _tweaked.discard(face.session_uid)
                check_later(face)
            if frame_states(face) != before and depsgraph != bpy.context.view_layer.depsgraph:
                # A render or an export now copies the face anew, and would not animate the copy unless the time is set.
                scene.frame_current = scene.frame_current


@persistent
def _before_save(*_: object) -> None:
    """The states in the file are all that a Blender without the add-on has to go by."""
    for scene in list(bpy.data.scenes):
        for face in _watched_faces(scene):
            with suppress(RigError):
                if face.session_uid in _to_check:
                    check_all_frames(face, scene)


@persistent
def _after_load_or_undo(*_: object) -> None:
    _forget()
    for face in rigged_faces(bpy.data.objects):
        with suppress(RigError):
            check_later(face)


def _follow(face: Object, scene: Scene, depsgraph: Depsgraph, doubt: bool = False) -> bool:
    """Bring the face up to date with an evaluation. Returns whether a frame's state changed."""
    anatomy.follow(face, depsgraph)
    baked_keys.give_way(face)
    now = scene.frame_current + scene.frame_subframe
    if depsgraph.mode == "VIEWPORT" and now.is_integer():
        before = staleness.state_at(face, int(now))
        changed = staleness.check_frame(face, int(now), depsgraph)
        # A window renders in another thread, where we cannot check; so what may be stale is hidden beforehand.
        if not bpy.app.background and (doubt or (changed and before == staleness.CURRENT)):
            staleness.doubt_all(face)
            staleness.check_frame(face, int(now), depsgraph)
        heat_map.follow(face, depsgraph)
        return changed
    if not _is_playing():
        # Neither a subframe nor a render's subdivided colliders compare with what was stored.
        index = load_index(face)
        if frames := [frame for frame in {math.floor(now), math.ceil(now)} if index.slot(frame)]:
            staleness.check_frames(face, scene, frames)
    return False


def _check_when_idle() -> float | None:
    window = next(iter(bpy.context.window_manager.windows), None)
    if window is None:
        return None
    rendering = any(map(bpy.app.is_job_running, ("RENDER", "OBJECT_BAKE")))
    if rendering or window.modal_operators or _is_playing() or bpy.context.window_manager.is_interface_locked:
        return _QUIET_SECONDS
    scene, depsgraph = window.scene, window.view_layer.depsgraph
    face = next((face for face in rigged_faces(scene.objects) if _to_check.get(face.session_uid)), None)
    if face is None:
        return None
    frames = _to_check[face.session_uid]
    try:
        with staleness.unwatched():
            staleness.check_frames(face, scene, _while_there_is_time(frames))
            if not scene.frame_subframe:
                staleness.check_frame(face, scene.frame_current, depsgraph)  # with what is not keyframed yet
            window.view_layer.update()
    except RigError:
        frames.clear()
    if not frames:
        del _to_check[face.session_uid]
    for area in window.screen.areas:
        area.tag_redraw()
    return 0.02


def _while_there_is_time(frames: list[int]) -> Iterator[int]:
    yield frames.pop()  # the first also builds the depsgraph
    end = time.monotonic() + _CHECKING_SECONDS
    while frames and time.monotonic() < end:
        yield frames.pop()


def _watched_faces(scene: Scene) -> list[Object]:
    """None in a render's or an export's own thread, which may only read."""
    watching = staleness.is_watched() and threading.current_thread() is threading.main_thread()
    return rigged_faces(scene.objects) if watching else []


def _colliders(face: Object) -> set[object]:
    collection = properties(face).colliders
    return {collection, *collection.children_recursive, *collection.all_objects} if collection else set()


def _is_playing() -> bool:
    windows = bpy.context.window_manager.windows
    return any(window.screen.is_animation_playing or window.screen.is_scrubbing for window in windows)


def _forget() -> None:
    _to_check.clear()
    _tweaked.clear()
    staleness.forget_conditions()
    anatomy.forget()
    heat_map.forget()


def _handlers() -> list[tuple[list, object]]:
    handlers = bpy.app.handlers
    return [
        (handlers.depsgraph_update_post, _after_edit),
        (handlers.frame_change_post, _after_frame_change),
        (handlers.save_pre, _before_save),
        *((after, _after_load_or_undo) for after in (handlers.load_post, handlers.undo_post, handlers.redo_post)),
    ]
