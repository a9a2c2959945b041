"""When a face has a warm worker: on demand, and in a window also while the artist pauses on the active face."""

import time
from contextlib import suppress

import bpy
from bpy.types import Object, Scene

from ...core.anatomy import memory
from ...core.cache.index import Conditions
from ...core.errors import RigError
from ..playback.conditions import read_conditions
from ..rig.rigged import Rigged, face_of, is_rigged, load_rigged, properties, rigged_faces
from ..session import is_main_thread, is_playing, session, start_timer
from .standby import Standby

_QUIET_SECONDS = 1.0  # after an edit
_POLL_SECONDS, _ASLEEP_SECONDS = 0.1, 60.0
_DISUSE_SECONDS = 900.0  # without a pose or an edit
_MOST_MEMORY = 1 / 3  # of what is free, that it takes unasked


def standby_for(rigged: Rigged, conditions: Conditions) -> Standby:
    """The face's worker, started or renewed as need be. One that has failed is started again. Raises RigError."""
    standby = session.standbys.get(key := rigged.face.session_uid)
    if not standby or standby.error:
        standby = session.standbys[key] = Standby()
    standby.renew(rigged, conditions)
    return standby


def has_room(rigged: Rigged) -> bool:
    """Whether a worker may be started unasked."""
    rig = rigged.built.rig
    return _MOST_MEMORY * memory.available() > memory.needed(rig.tet_count, len(rig.survey.face.key_names))


def after_edit() -> None:
    if is_main_thread():
        _sweep()
        if bpy.app.timers.is_registered(when_idle):
            bpy.app.timers.unregister(when_idle)
        start_timer(when_idle, _QUIET_SECONDS)


def release(key: int) -> None:
    """Live has ended. A script has no pauses in which a worker would be of use, or be found unused."""
    if bpy.app.background and (standby := session.standbys.pop(key, None)):
        standby.close()


def stop_all() -> None:
    while session.standbys:
        session.standbys.popitem()[1].close()


def when_idle() -> float | None:
    manager = bpy.context.window_manager
    if not (window := next(iter(manager.windows), None)):
        return None
    if session.running or session.compilers or is_playing() or window.modal_operators or manager.is_interface_locked:
        return _QUIET_SECONDS
    is_wanted = not _sweep()
    face = face_of(window.view_layer.objects.active)
    if is_wanted and face and is_rigged(face) and not any(map(bpy.app.is_job_running, ("RENDER", "OBJECT_BAKE"))):
        with suppress(RigError):  # whoever needs the worker reports it
            _warm(face, window.scene)
    starting = [standby for standby in session.standbys.values() if not (standby.is_warm or standby.error)]
    for standby in starting:
        with suppress(RigError):
            standby.step()
    return _POLL_SECONDS if starting else _ASLEEP_SECONDS if session.standbys else None


def _warm(face: Object, scene: Scene) -> None:
    rigged, standby = load_rigged(face), session.standbys.get(face.session_uid)
    if properties(face).stored_morphs and (not standby.error if standby else has_room(rigged)):
        conditions = session.of(face).remember("standby", lambda: read_conditions(rigged, scene), session.edited_at)
        standby_for(rigged, conditions)


def _sweep() -> bool:
    """End the workers of rigs that are gone, or long unused. Returns whether there were any."""
    if not session.standbys:
        return False
    faces = {face.session_uid: face for face in rigged_faces(bpy.data.objects) if face.users_collection}
    ended = [key for key, standby in session.standbys.items() if key not in faces or _is_unused(faces[key], standby)]
    for key in ended:
        session.standbys.pop(key).close()
    return bool(ended)


def _is_unused(face: Object, standby: Standby) -> bool:
    return time.monotonic() > max(standby.used_at, session.edited_at) + _DISUSE_SECONDS and not properties(face).live
