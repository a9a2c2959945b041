"""Keeps the frames' states, the bake and the overlays in step with the scene.

A frame is checked whenever the viewport, a render or an export comes to it. The others are checked while the artist
pauses and before saving, for the panel and for a Blender without the add-on.
"""

import time
from collections.abc import Iterator
from contextlib import suppress

import bpy
from bpy.types import Action, Depsgraph, Object, Scene

from ...core.errors import RigError
from ..blender import storage
from ..blender.meshes import mesh_of
from ..blender.timeline import time_of
from ..face.placement import skeleton
from ..overlays import anatomy, heat_map
from ..playback import baked_keys, dependents, staleness
from ..playback.frame_store import load_index
from ..rig import histories
from ..rig.rigged import load_rigged, own_parts, properties, rigged_faces
from ..session import is_main_thread, is_playing, redraw, session, start_timer
from . import render_warnings, upkeep

_QUIET_SECONDS = 0.4  # after an edit, before the other frames are checked
_CHECKING_SECONDS = 0.08  # at a stretch
_WRITE_TRIES, _WRITE_SECONDS = 50, 0.01
_EDITING = ("TRANSFORM_", "SCULPT_", "PAINT_")  # modal operators
_LOCKED = "muscle_rig_locked"  # on a scene whose Lock Interface we have turned on


def check_all_frames(face: Object, scene: Scene) -> None:
    staleness.forget_conditions(face)
    histories.forget(face)
    session.of(face).unchecked = staleness.watched_frames(face)[::-1]
    _check_waiting(face, scene, float("inf"))


def check_later(face: Object, doubt: bool = False) -> None:
    """doubt: until then the panel lists the frames as being checked."""
    state = session.of(face)
    histories.forget(face)
    state.unchecked = staleness.watched_frames(face)[::-1]
    state.doubted = set(state.unchecked) if doubt and not bpy.app.background else state.doubted & set(state.unchecked)
    start_timer(when_idle, _QUIET_SECONDS)
    _lock_if_needed()


def after_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    if not is_main_thread():
        return
    updated = {update.id.original for update in depsgraph.updates}
    is_animation = any(isinstance(data, Action) for data in updated)
    storage.put_away(data for data in updated if isinstance(data, Object))
    for face in _faces(scene, depsgraph):
        with suppress(RigError):  # the panel shows it
            parts, collection = own_parts(face), properties(face).colliders
            shapes = {data for part in parts for data in (part.data, mesh_of(part).shape_keys)}
            colliders = {collection, *collection.children_recursive, *collection.all_objects} if collection else set()
            if updated & shapes:
                staleness.forget_conditions(face)
            is_reset = _has_new_world(face, scene)
            if is_animation or is_reset or updated & {*parts, *shapes, *colliders, skeleton(face)}:
                check_later(face, doubt=is_animation or bool(updated & colliders))
                if _follow(face, scene, depsgraph):
                    session.of(face).is_tweaked = True
                    check_later(face, doubt=True)
                _check_dependents(face, scene, is_edit=True)
    _lock_if_needed()


def after_frame_change(scene: Scene, depsgraph: Depsgraph) -> None:
    for face in _faces(scene, depsgraph):
        state, is_changed = session.of(face), False
        with suppress(RigError):
            if is_main_thread():
                # A script can edit and then set the frame, and Blender reports only the latter.
                if not is_playing():
                    staleness.forget_conditions(face)
                if bpy.app.background or state.is_tweaked:
                    check_later(face)
                if is_changed := _follow(face, scene, depsgraph):
                    check_later(face)
                state.is_tweaked = False
                _check_dependents(face, scene, is_edit=False)
            elif bpy.context.window_manager.is_interface_locked and _may_be_wrong(face):
                is_changed = _is_whole(face, depsgraph) and _check_in_thread(face, depsgraph)
        if is_changed and depsgraph != bpy.context.view_layer.depsgraph:
            # A render or an export now copies the face anew, and would not animate the copy unless the time is set.
            scene.frame_current = scene.frame_current
        render_warnings.note(face, depsgraph)


def before_save() -> None:
    """The states in the file are all that a Blender without the add-on has to go by."""
    for scene in list(bpy.data.scenes):
        for face in _faces(scene, bpy.context.view_layer.depsgraph if scene == bpy.context.scene else None):
            with suppress(RigError):
                if _may_be_wrong(face) or not _is_whole(face, bpy.context.view_layer.depsgraph):
                    check_all_frames(face, scene)
    _lock_if_needed()


def after_load() -> None:
    storage.put_away(bpy.data.objects)
    for face in rigged_faces(bpy.data.objects):
        with suppress(RigError):
            upkeep.mend(face, next(iter(face.users_scene), bpy.context.scene))
            check_later(face)


def when_idle() -> float | None:
    manager = bpy.context.window_manager
    window = next(iter(manager.windows), None)
    if window is None or not rigged_faces(bpy.data.objects):
        return None
    is_busy = session.running or is_playing() or any(op.bl_idname.startswith(_EDITING) for op in window.modal_operators)
    if is_busy or manager.is_interface_locked or any(map(bpy.app.is_job_running, ("RENDER", "OBJECT_BAKE"))):
        return _QUIET_SECONDS
    render_warnings.show(manager.windows[-1])  # a render's window is in front
    window.view_layer.update()  # so that the update below, which no handler sees, holds our own changes alone
    face = next(
        (face for face in _faces(window.scene, window.view_layer.depsgraph) if session.of(face).unchecked), None
    )
    if face and time.monotonic() > session.edited_at + _QUIET_SECONDS:
        if not _has_looked_back(face, window.scene):
            return 0.02
        with session.unwatched():
            _check_waiting(face, window.scene, _CHECKING_SECONDS)
            with suppress(RigError):
                staleness.check(face, window.view_layer.depsgraph)  # with what is not keyframed yet
            _lock_if_needed()
            window.view_layer.update()
        redraw()
        return 0.02
    return _QUIET_SECONDS


def unlock_interface() -> None:
    for scene in bpy.data.scenes:
        if scene.pop(_LOCKED, False):
            scene.render.use_lock_interface = False


def _faces(scene: Scene, depsgraph: Depsgraph | None) -> list[Object]:
    """Its own, and those that it shows as instances or from a background scene."""
    own = set(rigged_faces(scene.objects))
    return [face for face in rigged_faces(bpy.data.objects) if face in own or _is_evaluated(face, depsgraph)]


def _has_new_world(face: Object, scene: Scene) -> bool:
    """The scene is updated at the least touch, so what counts of it is compared."""
    state, render = session.of(face), scene.render
    before, state.world = state.world, (*scene.gravity, scene.use_gravity, render.fps, render.fps_base)
    return bool(before) and before != state.world


def _is_evaluated(obj: Object, depsgraph: Depsgraph | None) -> bool:
    return depsgraph is not None and obj.evaluated_get(depsgraph).is_evaluated


def _follow(face: Object, scene: Scene, depsgraph: Depsgraph) -> bool:
    """Bring the face up to date with an evaluation. Returns whether the face changed."""
    anatomy.follow(face, depsgraph)
    baked_keys.give_way(face)
    is_changed = False
    with suppress(RigError):  # the check then finds every frame stale
        is_changed = upkeep.mend(face, scene)
    if depsgraph.mode == "RENDER" and not _is_whole(face, depsgraph) and _is_evaluated(face, depsgraph):
        return staleness.check_times(face, scene, [time_of(scene)]) or is_changed
    is_changed |= staleness.check(face, depsgraph)
    heat_map.follow(face, depsgraph)
    return is_changed


def _check_in_thread(face: Object, depsgraph: Depsgraph) -> bool:
    """While the main thread draws a panel, Blender refuses every write with an AttributeError."""
    for _ in range(_WRITE_TRIES):
        with suppress(AttributeError):
            return staleness.check(face, depsgraph)
        time.sleep(_WRITE_SECONDS)
    return staleness.check(face, depsgraph)


def _has_looked_back(face: Object, scene: Scene) -> bool:
    """The first frame to be checked needs dozens before it, which would freeze the window if read at once."""
    with suppress(RigError), session.unwatched():
        index, frame = load_index(face), session.of(face).unchecked[-1]
        if index.slot(frame):
            is_ready = histories.Lookback(load_rigged(face), scene, index.span).prepare(frame, _CHECKING_SECONDS)
            bpy.context.view_layer.update()
            return is_ready
    return True


def _check_waiting(face: Object, scene: Scene, seconds: float) -> None:
    state = session.of(face)

    def times() -> Iterator[float]:
        end = None
        while state.unchecked and (end is None or time.monotonic() < end):
            yield from staleness.times_around(face, state.unchecked[-1])
            state.doubted.discard(state.unchecked.pop())
            end = end or time.monotonic() + seconds  # the first also builds the depsgraph

    try:
        staleness.check_times(face, scene, times(), may_decline=True)
        dependents.update(face)
    except RigError:
        state.unchecked, state.doubted = [], set()


def _check_dependents(face: Object, scene: Scene, is_edit: bool) -> None:
    """A script has no pauses, so there the bake and the report are checked as soon as their state is in question."""
    data, state = properties(face), session.of(face)
    for name in dependents.made_from(face) if bpy.app.background else ():
        if not state.changed[name] and (is_edit or getattr(data, f"{name}_is_stale")):
            check_all_frames(face, scene)
            staleness.check(face, bpy.context.view_layer.depsgraph)
            return


def _is_whole(face: Object, depsgraph: Depsgraph | None) -> bool:
    return all(_is_evaluated(part, depsgraph) for part in own_parts(face))


def _may_be_wrong(face: Object) -> bool:
    state = session.of(face)
    return bool(state.unchecked or state.is_tweaked or state.is_hidden or state.reads_scene)


def _lock_if_needed() -> None:
    """A window renders in another thread, which may put a state right only under Lock Interface."""
    scene, depsgraph = bpy.context.scene, bpy.context.view_layer.depsgraph
    if bpy.app.background or scene.library or depsgraph is None:
        return
    faces = _faces(scene, depsgraph)
    for face in faces:
        session.of(face).is_hidden = not _is_evaluated(face, depsgraph)
        if session.of(face).is_hidden:
            staleness.forget_conditions(face)
    if not any(_may_be_wrong(face) or properties(face).live for face in faces):
        unlock_interface()
    elif not scene.render.use_lock_interface:
        scene[_LOCKED] = scene.render.use_lock_interface = True
