"""Keeps the frames' states, the bake and the overlays in step with the scene.

A frame is checked whenever the viewport, a render or an export comes to it. The others are checked while the artist
pauses and before saving, for the panel and for a Blender without the add-on.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import bpy
from bpy.types import ID, Action, Depsgraph, Object, Scene

from ...core.errors import RigError
from ...core.threads import one_blas_thread
from ..blender import storage
from ..blender.meshes import mesh_of
from ..face.limbs import body_meshes
from ..face.placement import skeleton
from ..overlays import anatomy, heat_map
from ..playback import baked_keys, dependents, staleness
from ..rig import histories
from ..rig.rigged import company_of, is_touching, own_parts, properties, rigged_faces
from ..session import is_main_thread, is_playing, redraw, session, start_timer
from . import checking, render_warnings, upkeep
from .checking import ledger

_QUIET_SECONDS, _KEYFRAME_SECONDS = 0.4, 0.05  # after an edit, and after one of keyframes, before frames are checked
_LEAST_SECONDS, _MOST_SECONDS = 0.06, 0.3  # of reading at a stretch
_BREAK_SECONDS, _PLAYING_SECONDS = 0.01, 0.2  # between two stretches; and while the shot plays
_READ_AHEAD = 8  # frames, while it plays
_MOTION_SECONDS = 0.05  # between two evaluations
_WRITE_TRIES, _WRITE_SECONDS = 50, 0.01
_DRAGGING, _BRUSHING = "TRANSFORM_", ("SCULPT_", "PAINT_")  # modal operators
_LOCKED = "muscle_rig_locked"  # on a scene whose Lock Interface we have turned on


def check_all_frames(face: Object, scene: Scene) -> None:
    staleness.forget_conditions(face)
    checking.doubt_all(face)
    checking.check_waiting(face, scene)


def check_later(face: Object, doubt: bool = False) -> None:
    """All frames. doubt: they are likely to have changed."""
    checking.doubt_all(face, doubt)
    _wake(face)
    _lock_if_needed()


def after_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    if not is_main_thread():
        return
    updated, edited = {update.id.original for update in depsgraph.updates}, _edited(depsgraph)
    storage.put_away(data for data in updated if isinstance(data, Object))
    # The Dope Sheet reports the mesh as edited at every move, and its shapes are slow to read.
    is_dragging_keyframes = any(isinstance(data, Action) for data in updated) and _is_running(_DRAGGING)
    faces = _faces(scene, depsgraph)
    _forget_edited(faces, set() if is_dragging_keyframes else edited)
    for face in faces:
        with suppress(RigError):  # the panel shows it
            _take_edit(face, scene, depsgraph, updated)
    _lock_if_needed()


def after_frame_change(scene: Scene, depsgraph: Depsgraph) -> None:
    faces = _faces(scene, depsgraph)
    if is_main_thread():
        _forget_edited(faces, _edited(depsgraph))
    for face in faces:
        is_changed = False
        with suppress(RigError):
            if is_main_thread():
                is_changed = _come_to_frame(face, scene, depsgraph)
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
                if ledger(face).animation and _is_whole(face, bpy.context.view_layer.depsgraph):
                    checking.doubt_keyframes(face, scene)
                    checking.check_again(face, [ledger(face).tweaked_at] * session.of(face).is_tweaked)
                    if checking.is_waiting(face):
                        checking.check_waiting(face, scene)
                elif _may_be_wrong(face) or not _is_whole(face, bpy.context.view_layer.depsgraph):
                    check_all_frames(face, scene)
    _lock_if_needed()


def after_load(is_undo: bool = False) -> None:
    """An undo step is recorded before its edit has been checked."""
    storage.put_away(bpy.data.objects)
    for face in rigged_faces(bpy.data.objects):
        with suppress(RigError):
            upkeep.mend(face, next(iter(face.users_scene), bpy.context.scene))
            check_later(face, doubt=is_undo)


@one_blas_thread()
def when_idle() -> float | None:
    manager = bpy.context.window_manager
    window = next(iter(manager.windows), None)
    if window is None or not rigged_faces(bpy.data.objects):
        return None
    if is_busy():
        return _KEYFRAME_SECONDS
    if not is_playing():
        render_warnings.show(manager.windows[-1])  # a render's window is in front
    window.view_layer.update()  # so that the update below, which no handler sees, holds our own changes alone
    faces = _faces(window.scene, window.view_layer.depsgraph)
    for played in (face for face in faces if ledger(face).has_played):
        ledger(played).has_played = False
        with suppress(RigError):
            checking.doubt_keyframes(played, window.scene)
    if not (face := next(filter(checking.is_waiting, faces), None)):
        return _QUIET_SECONDS
    if (wait := session.edited_at + _quiet_seconds(face) - time.monotonic()) > 0:
        return wait
    with bpy.context.temp_override(window=window), changing(face):
        checking.check_waiting(face, window.scene, stretch(face) * ledger(face).is_sampled)  # a solve waits for that
    return _PLAYING_SECONDS if is_playing() else _BREAK_SECONDS


def stretch(face: Object) -> float:
    """For how long a timer may read. Blender redraws after each stand-in, so a slow window gets fewer and longer."""
    drawing = time.monotonic() - max(ledger(face).changed_at, session.edited_at) - _PLAYING_SECONDS * is_playing()
    return min(max(drawing - _quiet_seconds(face), _LEAST_SECONDS), _MOST_SECONDS)


def is_busy() -> bool:
    """Whether a timer must leave the scene alone."""
    manager = bpy.context.window_manager
    is_rendering = manager.is_interface_locked or any(map(bpy.app.is_job_running, ("RENDER", "OBJECT_BAKE")))
    return bool(session.running) or _is_running(_DRAGGING, *_BRUSHING) or is_rendering


@contextmanager
def changing(face: Object, frames: Iterable[int] = ()) -> Iterator[None]:
    """For our own changes of frames, which are no edit. frames: those that get new results."""
    scene, view_layer = bpy.context.scene, bpy.context.view_layer
    with session.unwatched():
        yield
        if beside := [*frames]:  # for the gaps between frames
            checking.check_again(face, [frame for frame in beside if len(staleness.times_around(face, frame)) > 1])
            _wake(face)
        view_layer.update()
        with suppress(RigError):
            if staleness.check(face, view_layer.depsgraph):  # with what is not keyframed yet
                _note_tweak(face, scene)
        _lock_if_needed()
        view_layer.update()
    ledger(face).changed_at = time.monotonic()
    redraw()


def unlock_interface() -> None:
    for scene in bpy.data.scenes:
        if scene.pop(_LOCKED, False):
            scene.render.use_lock_interface = False


def _faces(scene: Scene, depsgraph: Depsgraph | None) -> list[Object]:
    """Its own, and those that it shows as instances or from a background scene."""
    own = set(rigged_faces(scene.objects))
    return [face for face in rigged_faces(bpy.data.objects) if face in own or _is_evaluated(face, depsgraph)]


def _is_running(*prefixes: str) -> bool:
    windows = bpy.context.window_manager.windows
    return any(operator.bl_idname.startswith(prefixes) for window in windows for operator in window.modal_operators)


def _wake(face: Object) -> None:
    if bpy.app.timers.is_registered(when_idle):
        bpy.app.timers.unregister(when_idle)
    start_timer(when_idle, _quiet_seconds(face))


def _quiet_seconds(face: Object) -> float:
    return _KEYFRAME_SECONDS if ledger(face).animation and session.of(face).doubted else _QUIET_SECONDS


def _edited(depsgraph: Depsgraph) -> set[ID]:
    """A mesh or a skeleton that is only animated is never said to have a new transform; one that was edited is."""
    return {update.id.original for update in depsgraph.updates if update.is_updated_transform}


def _shapes(face: Object) -> set[ID | None]:
    """What its conditions are read from."""
    armature = skeleton(face)
    meshes = map(mesh_of, own_parts(face) + (body_meshes(face) if is_touching(face) else []))
    return {armature and armature.data, *(data for mesh in meshes for data in (mesh, mesh.shape_keys))}


def _forget_edited(faces: list[Object], edited: set[ID]) -> None:
    """Before any is checked, since each reads those that it touches."""
    for face in faces if edited else ():
        if edited & _shapes(face):
            staleness.forget_conditions(face)


def _take_edit(face: Object, scene: Scene, depsgraph: Depsgraph, updated: set[ID]) -> None:
    animation, collection = ledger(face).animation, properties(face).colliders
    colliders = {collection, *collection.children_recursive, *collection.all_objects} if collection else set()
    actions = [data for data in updated if isinstance(data, Action) and (not animation or animation.has(data))]
    company = company_of(face)
    is_reset = _has_new_world(face, scene, company)
    others = {data for obj in company for data in (obj, mesh_of(obj).shape_keys, skeleton(obj))}
    if not (actions or is_reset or updated & {*own_parts(face), *_shapes(face), *colliders, *others, skeleton(face)}):
        return
    is_located = bool(animation and not is_reset) and _locate(face, scene, actions, updated)
    if not is_located:
        check_later(face, doubt=bool(actions or updated & colliders))
    if _follow(face, scene, depsgraph):
        _note_tweak(face, scene)
        if not is_located:
            check_later(face, doubt=True)
            ledger(face).is_tried_out = True
    elif is_located and checking.look_back(face, scene, 0):
        staleness.check(face, depsgraph)
    ledger(face).is_tried_out &= not actions
    _check_dependents(face, scene, is_edit=True)


def _locate(face: Object, scene: Scene, actions: list[Action], updated: set[ID]) -> bool:
    """Returns whether keyframes, or a value that waits for one, account for the update."""
    if not (animation := ledger(face).animation):
        return False
    if actions:
        is_located = checking.doubt_keyframes(face, scene, actions) or all(map(animation.is_plain, actions))
    else:
        is_located = animation.is_tweak(updated)
    if is_located:
        ledger(face).is_sampled = False
        _wake(face)
    return is_located


def _note_tweak(face: Object, scene: Scene) -> None:
    session.of(face).is_tweaked, ledger(face).tweaked_at = True, scene.frame_current


def _come_to_frame(face: Object, scene: Scene, depsgraph: Depsgraph) -> bool:
    """Returns whether the face changed. If a script edits and then sets the frame, only this is reported."""
    state, is_viewport = session.of(face), depsgraph == bpy.context.view_layer.depsgraph
    if is_edited := not is_viewport or bool(_edited(depsgraph) & _shapes(face)):
        staleness.forget_conditions(face)
    if bpy.app.background:
        check_later(face)
    elif is_playing() and not is_edited:
        ledger(face).has_played = True
    elif checking.doubt_keyframes(face, scene):
        _wake(face)
    if state.is_tweaked:
        checking.check_again(face, [ledger(face).tweaked_at])
        _wake(face)
    is_changed = _follow(face, scene, depsgraph)
    if is_changed and scene.frame_current not in state.unchecked:
        check_later(face, doubt=is_viewport)
    if is_viewport and checking.look_back(face, scene, _READ_AHEAD * is_playing()):
        is_changed |= staleness.check(face, depsgraph)
    state.is_tweaked = False
    _check_dependents(face, scene, is_edit=False)
    return is_changed


def _has_new_world(face: Object, scene: Scene, company: list[Object]) -> bool:
    """The scene is updated at the least touch, so what counts of it is compared."""
    state, render = session.of(face), scene.render
    before, present = state.world, sorted(obj.session_uid for obj in company)
    state.world = *scene.gravity, scene.use_gravity, render.fps, render.fps_base, *present
    return bool(before) and before != state.world


def _is_evaluated(obj: Object, depsgraph: Depsgraph | None) -> bool:
    return depsgraph is not None and obj.evaluated_get(depsgraph).is_evaluated


def _follow(face: Object, scene: Scene, depsgraph: Depsgraph) -> bool:
    """Bring the face up to date with an evaluation. Returns whether the face changed."""
    anatomy.follow(face, depsgraph)
    baked_keys.give_way(face)
    is_changed = False
    with suppress(RigError):  # the check then finds every frame stale
        is_changed = not _is_in_motion(face, depsgraph) and upkeep.mend(face, scene)
    if depsgraph.mode == "RENDER" and not _is_whole(face, depsgraph) and _is_evaluated(face, depsgraph):
        return staleness.check_elsewhere(face, scene) or is_changed
    is_changed |= staleness.check(face, depsgraph)
    heat_map.follow(face, depsgraph)
    return is_changed


def _is_in_motion(face: Object, depsgraph: Depsgraph) -> bool:
    """Within a drag or a playback, where nothing is appended or renamed."""
    own = ledger(face)
    before, own.followed_at = own.followed_at, time.monotonic()
    return not bpy.app.background and depsgraph.mode == "VIEWPORT" and own.followed_at < before + _MOTION_SECONDS


def _check_in_thread(face: Object, depsgraph: Depsgraph) -> bool:
    """While the main thread draws a panel, Blender refuses every write with an AttributeError."""
    for _ in range(_WRITE_TRIES):
        with suppress(AttributeError):
            return staleness.check(face, depsgraph)
        time.sleep(_WRITE_SECONDS)
    return staleness.check(face, depsgraph)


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
    return bool(checking.is_waiting(face) or state.is_tweaked or state.is_hidden or state.reads_scene)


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
            histories.forget(face)
            ledger(face).animation = None
    if not any(_may_be_wrong(face) or properties(face).live for face in faces):
        unlock_interface()
    elif not scene.render.use_lock_interface:
        scene[_LOCKED] = scene.render.use_lock_interface = True
