"""Live: a worker corrects the pose that is on screen, wherever no current frame does.

In a window nothing waits. An answer that has come is shown by the evaluation that the next move causes anyway, or else
by a timer. A render, an export and a script wait for the full one.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Depsgraph, Object, Scene

from ...core.errors import RigError
from ...core.threads import one_blas_thread
from ..blender import undo
from ..blender.timeline import time_of
from ..overlays import heat_map
from ..playback import live_offsets, staleness
from ..playback.conditions import read_conditions
from ..playback.display import find_modifier, obstruction
from ..playback.player import CURRENT
from ..rig.findings import Finding
from ..rig.rigged import load_rigged, properties, rigged_faces
from ..session import is_main_thread, redraw, session, start_timer
from ..standby import keeping
from .follower import Follower

_TICK_SECONDS = 0.004
_PAUSE_SECONDS = 0.05  # without an evaluation, after which the timer makes one; a frame of a film is shorter
_QUIET_SECONDS = 0.3  # after an edit, before the keys' shapes and the settings are read again, which is slow


def status(face: Object) -> Finding | None:
    finding = _finding(face)
    return finding if finding and (finding.severity == "ERROR" or _is_needed(face, bpy.context.scene)) else None


def _finding(face: Object) -> Finding | None:
    if trouble := session.live_errors.get(face.session_uid):
        return Finding("ERROR", trouble)
    if not (follower := session.followers.get(face.session_uid)):
        return None
    if not follower.answer:
        return Finding("INFO", "Starting the solver")
    if not follower.is_settled:
        return Finding("INFO", "Showing the quick answer")
    if not follower.answer.solved.converged:
        return Finding("WARNING", "The flesh does not settle in this pose. Use less extreme key values.")
    if not follower.answer.solved.contact_resolved:
        return Finding("WARNING", "Contact cannot be resolved in this pose. Ease the keys or the prop.")
    return Finding("INFO", "Showing the full answer")


def before_evaluation(scene: Scene) -> None:
    if session.followers and is_main_thread() and not bpy.app.background and not _is_held():
        for face in _live_faces(scene):
            if (follower := _follower(face)) and follower.answer and live_offsets.is_shown(face):
                with _reported(face):
                    follower.step()
                    _show(face, follower)


def follow(scene: Scene, depsgraph: Depsgraph) -> None:
    """After any evaluation."""
    if is_main_thread():
        _sweep()
        if depsgraph.mode == "VIEWPORT" and not bpy.app.background:
            _keep_up(scene, depsgraph)
            return
    for face in _live_faces(scene):
        if _is_needed(face, scene) and face.evaluated_get(depsgraph).is_evaluated:
            was_shown = live_offsets.is_shown(face)
            _await(face, depsgraph)
            if not was_shown and depsgraph != bpy.context.view_layer.depsgraph:
                scene.frame_current = scene.frame_current  # or the render's new copy of the face is not animated


def resume() -> None:
    """After a load, an undo or a save."""
    session.live_is_edited = True
    hide_all()
    _sweep()
    session.live_has_moved = True
    if _live_faces(bpy.context.scene):
        start_timer(tick)


def hide_all() -> None:
    """No file holds a live result, which a Blender without the add-on would show in any pose."""
    for face in rigged_faces(bpy.data.objects):
        if not face.library:
            _hide(face)


def stop_all() -> None:
    session.followers.clear()
    session.live_errors.clear()


@one_blas_thread()
def tick() -> float | None:
    window = next(iter(bpy.context.window_manager.windows), None)
    if window is None or not (faces := _live_faces(window.scene)):
        return None
    if _is_held():
        session.live_has_moved = True
        return _QUIET_SECONDS
    window.view_layer.update()  # so that the update below, which no handler sees, holds our own change alone
    recheck = session.live_is_edited and time.monotonic() > session.edited_at + _QUIET_SECONDS
    if time.monotonic() < session.live_evaluated_at + _PAUSE_SECONDS and not (recheck or session.live_has_moved):
        return _TICK_SECONDS
    ask, session.live_has_moved = session.live_has_moved, False
    session.live_is_edited &= not recheck
    with session.unwatched():
        needed = [face for face in faces if _is_needed(face, window.scene)]
        busy = [_advance(face, window.view_layer.depsgraph, recheck, ask) for face in needed]
        window.view_layer.update()
    return _TICK_SECONDS if any(busy) or session.live_is_edited else None


def _keep_up(scene: Scene, depsgraph: Depsgraph) -> None:
    """Send the new pose at once. Blender evaluates a second time only if the lips must be parted further."""
    session.live_evaluated_at = time.monotonic()
    for face in _live_faces(scene):
        start_timer(tick)
        if not _is_needed(face, scene):
            continue
        follower = _follower(face)
        if not (follower and live_offsets.is_shown(face)) or _is_held() or not _is_on_screen(depsgraph):
            session.live_has_moved = True
            continue
        with _reported(face):
            follower.ask(face, depsgraph, is_awaited=False)
            follower.guard_lips()
            _show(face, follower)


def _advance(face: Object, depsgraph: Depsgraph, recheck: bool, ask: bool) -> bool:
    """Returns whether there is more to come. recheck: the rig or its settings may have changed. ask: the pose may."""
    with _reported(face):
        if recheck or not (_follower(face) or face.session_uid in session.live_errors):
            _renew(face, depsgraph.scene)
        if follower := _follower(face):
            if ask or not follower.asked:
                follower.ask(face, depsgraph, is_awaited=False)
            follower.step()
            follower.guard_lips()
            if _show(face, follower):
                heat_map.follow(face, depsgraph)
            return not follower.is_settled
    return False


def _await(face: Object, depsgraph: Depsgraph) -> None:
    with _reported(face):
        follower = _renew(face, depsgraph.scene)
        follower.ask(face, depsgraph, is_awaited=True)
        while not follower.is_settled:
            if not follower.asked:
                follower.ask(face, depsgraph, is_awaited=True)
            time.sleep(_TICK_SECONDS / 4)
            follower.step()
        if _show(face, follower):
            heat_map.follow(face, depsgraph)
    if error := session.live_errors.get(face.session_uid):
        print(f"Muscle Rig shows the plain keys: {error}")


def _show(face: Object, follower: Follower) -> bool:
    """Returns whether there was anything new."""
    is_blank = not live_offsets.is_shown(face)
    if (offsets := follower.news(is_blank)) is not None:
        live_offsets.show(face, offsets)
        if is_blank:
            undo.note_unrecorded()
    return offsets is not None


@contextmanager
def _reported(face: Object) -> Iterator[None]:
    """The panel tells of an error, and of which answer is shown."""
    before = _finding(face)
    try:
        yield
    except RigError as error:
        _stop(face)
        session.live_errors[face.session_uid] = str(error)
    if before != _finding(face) and is_main_thread():
        redraw()


def _follower(face: Object) -> Follower | None:
    follower = session.followers.get(face.session_uid)
    return None if follower and follower.is_outdated else follower


def _renew(face: Object, scene: Scene) -> Follower:
    if reason := obstruction(face):
        raise RigError(reason)
    rigged = load_rigged(face)
    standby, follower = keeping.standby_for(rigged, read_conditions(rigged, scene)), _follower(face)
    if not follower or follower.standby is not standby:
        _hide(face)
        session.live_errors.pop(face.session_uid, None)
        follower = session.followers[face.session_uid] = Follower(standby)
    return follower


def _stop(face: Object) -> None:
    session.followers.pop(face.session_uid, None)
    session.live_errors.pop(face.session_uid, None)
    keeping.release(face.session_uid)
    _hide(face)


def _hide(face: Object) -> None:
    if live_offsets.is_shown(face):
        live_offsets.hide(face)
        undo.note_unrecorded()


def _sweep() -> None:
    """Stop following faces that are gone, or no longer live."""
    if session.followers or session.live_errors:
        faces = {face.session_uid: face for face in rigged_faces(bpy.data.objects) if face.users_collection}
        for key in {*session.followers, *session.live_errors}:
            if key in faces and not properties(faces[key]).live:
                _stop(faces[key])
            elif key not in faces:
                session.followers.pop(key, None)


def _is_held() -> bool:
    return bool(session.running or bpy.context.window_manager.is_interface_locked or bpy.app.is_job_running("RENDER"))


def _is_on_screen(depsgraph: Depsgraph) -> bool:
    return depsgraph == bpy.context.view_layer.depsgraph


def _live_faces(scene: Scene) -> list[Object]:
    return [face for face in rigged_faces(scene.objects) if properties(face).live and not face.library]


def _is_needed(face: Object, scene: Scene) -> bool:
    modifier, now = find_modifier(face), time_of(scene)
    is_stored = all(staleness.state_at(face, frame) == CURRENT for frame in (math.floor(now), math.ceil(now)))
    return bool(modifier) and (modifier.show_viewport or modifier.show_render) and not is_stored
