"""Live: a worker corrects the pose that is on screen, wherever no current frame does.

In a window a timer shows each result as it comes. A render, an export and a script wait for the final one.
"""

import math
import time

import bpy
from bpy.types import Depsgraph, Object, Scene

from ...core.errors import RigError
from ..blender.timeline import time_of
from ..overlays import heat_map
from ..playback import live_offsets, staleness
from ..playback.conditions import read_conditions
from ..playback.display import find_modifier, obstruction
from ..playback.player import CURRENT
from ..rig.findings import Finding
from ..rig.rigged import load_rigged, properties, rigged_faces
from ..session import is_main_thread, redraw, session, start_timer
from .follower import Follower

_TICK_SECONDS = 0.004
_QUIET_SECONDS = 0.3  # after an edit, before the keys' shapes and the settings are read again, which is slow


def status(face: Object) -> Finding | None:
    if trouble := session.live_errors.get(face.session_uid):
        return Finding("ERROR", trouble)
    follower = session.followers.get(face.session_uid)
    if follower and follower.task:
        return Finding("INFO", follower.task)
    if follower and follower.is_settled and follower.solved:
        if not follower.solved.converged:
            return Finding("WARNING", "The flesh does not settle in this pose. Use less extreme key values.")
        if not follower.solved.contact_resolved:
            return Finding("WARNING", "Contact cannot be resolved in this pose. Ease the keys or the prop.")
    return None


def follow(scene: Scene, depsgraph: Depsgraph) -> None:
    """After any evaluation."""
    if is_main_thread():
        _sweep()
        if depsgraph.mode == "VIEWPORT" and not bpy.app.background:
            _wake(scene)
            return
    for face in _live_faces(scene):
        if _is_needed(face, scene) and face.evaluated_get(depsgraph).is_evaluated:
            was_shown = live_offsets.is_shown(face)
            _advance(face, depsgraph, recheck=True, ask=True, until_settled=True)
            if not was_shown and depsgraph != bpy.context.view_layer.depsgraph:
                scene.frame_current = scene.frame_current  # or the render's new copy of the face is not animated


def resume() -> None:
    """After a load, an undo or a save."""
    session.live_is_edited = True
    hide_all()
    _sweep()
    _wake(bpy.context.scene)


def hide_all() -> None:
    """No file holds a live result, which a Blender without the add-on would show in any pose."""
    for face in rigged_faces(bpy.data.objects):
        if not face.library:
            live_offsets.hide(face)


def stop_all() -> None:
    for key in list(session.followers):
        session.followers.pop(key).close()
    session.live_errors.clear()


def _wake(scene: Scene) -> None:
    session.live_has_moved = True
    if _live_faces(scene):
        start_timer(tick)


def tick() -> float | None:
    window = next(iter(bpy.context.window_manager.windows), None)
    if window is None or not (faces := _live_faces(window.scene)):
        return None
    if session.running or bpy.context.window_manager.is_interface_locked or bpy.app.is_job_running("RENDER"):
        session.live_has_moved = True
        return _QUIET_SECONDS
    window.view_layer.update()  # so that the update below, which no handler sees, holds our own change alone
    recheck = session.live_is_edited and time.monotonic() > session.edited_at + _QUIET_SECONDS
    ask, session.live_has_moved = session.live_has_moved, False
    session.live_is_edited &= not recheck
    before = [status(face) for face in faces]
    with session.unwatched():
        needed = [face for face in faces if _is_needed(face, window.scene)]
        busy = [_advance(face, window.view_layer.depsgraph, recheck, ask) for face in needed]
        window.view_layer.update()
    if before != [status(face) for face in faces]:
        redraw()
    return _TICK_SECONDS if any(busy) or session.live_is_edited else None


def _advance(face: Object, depsgraph: Depsgraph, recheck: bool, ask: bool, until_settled: bool = False) -> bool:
    """Returns whether there is more to come. recheck: the rig or its settings may have changed. ask: the pose may."""
    key = face.session_uid
    try:
        if recheck or (key not in session.followers and key not in session.live_errors):
            _renew(face, depsgraph.scene)
        if not (follower := session.followers.get(key)):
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
        session.live_errors[key] = str(error)
        if until_settled:
            print(f"Muscle Rig shows the plain keys: {error}")
        return False
    if (follower.solved is not shown or not live_offsets.is_shown(face)) and (new := follower.offsets()) is not None:
        live_offsets.show(face, new)
        heat_map.follow(face, depsgraph)
    return not follower.is_settled


def _renew(face: Object, scene: Scene) -> None:
    if reason := obstruction(face):
        raise RigError(reason)
    rigged = load_rigged(face)
    conditions, follower = read_conditions(rigged, scene), session.followers.get(face.session_uid)
    if not follower or (follower.conditions, follower.former_names) != (conditions, rigged.built.binding.former_names):
        _stop(face)
        session.followers[face.session_uid] = Follower(rigged, conditions)


def _stop(face: Object) -> None:
    if follower := session.followers.pop(face.session_uid, None):
        follower.close()
    session.live_errors.pop(face.session_uid, None)
    live_offsets.hide(face)


def _sweep() -> None:
    """End the workers of faces that are gone, or no longer live."""
    if session.followers or session.live_errors:
        faces = {face.session_uid: face for face in rigged_faces(bpy.data.objects) if face.users_collection}
        for key in {*session.followers, *session.live_errors}:
            if key in faces and not properties(faces[key]).live:
                _stop(faces[key])
            elif key not in faces and key in session.followers:
                session.followers.pop(key).close()


def _live_faces(scene: Scene) -> list[Object]:
    return [face for face in rigged_faces(scene.objects) if properties(face).live and not face.library]


def _is_needed(face: Object, scene: Scene) -> bool:
    modifier, now = find_modifier(face), time_of(scene)
    is_stored = all(staleness.state_at(face, frame) == CURRENT for frame in (math.floor(now), math.ceil(now)))
    return bool(modifier) and (modifier.show_viewport or modifier.show_render) and not is_stored
