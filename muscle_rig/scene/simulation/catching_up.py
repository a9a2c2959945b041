"""Auto Simulate: in a window, the warm worker solves stale frames again, nearest the playhead first.

It follows edits of the animation alone. A change of the rig, a setting or a key's shape would discard the whole shot,
and is left to Simulate. It records no undo step.
"""

import time
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Ints
from ...core.cache.index import FrameIndex
from ...core.cache.plan import Plan
from ...core.errors import RigError
from ...core.face.pose import Pose
from ...core.worker.jobs import Solved
from ..blender import undo
from ..playback import baked_keys, display, frame_store, staleness
from ..playback.comparison import Now
from ..rig.histories import Lookback
from ..rig.rigged import Rigged, own_parts, properties, rigged_faces, stand_in_for
from ..session import is_main_thread, is_playing, redraw, session, start_timer
from ..standby import keeping
from ..standby.standby import Standby
from . import checking, watcher
from .installation import replace_frames

_BATCH = 8  # frames that are read together
_MOST_PENDING = 3  # poses with the worker, all of which an edit may make useless
_TICK_SECONDS, _WAIT_SECONDS = 0.01, 0.05
_QUIET_SECONDS = 0.05  # after an edit
_SHOWING_SECONDS = 0.25  # for which a result may wait for others
_ROUND = "catching up"


@dataclass
class _Batch:
    plan: Plan
    unsent: list[int]  # poses, by their numbers in the plan
    results: dict[int, Solved] = field(default_factory=dict)  # that are not shown yet


@dataclass
class _Round:
    """The work since the last edit. It holds no Blender object, and what comes back for an earlier one is lost."""

    batches: list[_Batch] = field(default_factory=list)
    taken: set[int] = field(default_factory=set)  # frames
    show_at: float = np.inf
    is_declined: bool = False
    trouble: str = ""


def wake() -> None:
    if is_main_thread():
        start_timer(tick, _QUIET_SECONDS)


def is_under_way(face: Object) -> bool:
    """Whether the stale frames will be solved unasked."""
    if bpy.app.background or not _is_wanted(face) or (work := _round(face)).is_declined:
        return False
    is_followed = checking.ledger(face).animation or checking.is_waiting(face)
    return bool(is_followed and (work.batches or len(_left(face, work))))


def trouble(face: Object) -> str:
    return _round(face).trouble


def tick() -> float | None:
    if not (window := next(iter(bpy.context.window_manager.windows), None)):
        return None
    if not (faces := [face for face in rigged_faces(window.scene.objects) if _is_wanted(face)]):
        return None
    if watcher.is_busy():
        return _WAIT_SECONDS
    window.view_layer.update()  # so that no edit is still unreported
    if time.monotonic() < session.edited_at + _QUIET_SECONDS:
        return _TICK_SECONDS
    for face in filter(is_under_way, faces):
        work = _round(face)
        try:
            with bpy.context.temp_override(window=window):
                _advance(face, window.scene, work)
        except RigError as error:
            work.is_declined, work.trouble = True, str(error)
        if not is_under_way(face):
            redraw()
        return _TICK_SECONDS
    return _WAIT_SECONDS if any(map(checking.is_waiting, faces)) else None


def _is_wanted(face: Object) -> bool:
    """A bake is the artist's to renew. Other modes have undo steps of their own."""
    data, modifier = properties(face), display.find_modifier(face)
    is_shown = modifier and (modifier.show_viewport or modifier.show_render)
    is_free = not (face.library or data.bake_is_withheld or baked_keys.is_bake_shown(face))
    is_free = is_free and all(part.mode == "OBJECT" for part in own_parts(face))
    return bool(data.auto_simulate and data.stored_morphs and is_shown and is_free)


def _round(face: Object) -> _Round:
    return session.of(face).remember(_ROUND, _Round, checking.ledger(face).edits)


def _left(face: Object, work: _Round) -> Ints:
    return np.setdiff1d(staleness.frames_in(face, staleness.STALE), [*work.taken], assume_unique=True)


def _advance(face: Object, scene: Scene, work: _Round) -> None:
    if not checking.ledger(face).animation or not checking.ledger(face).is_sampled:
        return  # until the edit has been looked at
    now, index = Now(face, bpy.context.view_layer.depsgraph), frame_store.load_index(face)
    if now.conditions != index.conditions or not frame_store.counts_frames_like(face, scene):
        work.is_declined = True
        return
    rigged = now.rigged
    if sum(len(batch.unsent) for batch in work.batches) < _MOST_PENDING and len(left := _left(face, work)):
        nearest = left[np.argsort(np.abs(left - scene.frame_current - _BATCH * is_playing()), kind="stable")[:_BATCH]]
        _read(rigged, scene, index, nearest.tolist(), work)
    if not work.batches:
        return
    if face.session_uid not in session.standbys and not keeping.has_room(rigged):
        raise RigError("There is too little memory to simulate in the background. Press Simulate.")
    standby = keeping.standby_for(rigged, index.conditions)
    standby.step()
    if standby.built and standby.built.keys_hash != rigged.built.keys_hash:
        work.is_declined = True
        return
    _send(standby, work)
    if work.show_at < np.inf and (time.monotonic() > work.show_at or not work.batches[0].plan.unsolved):
        _show(rigged, scene, work)


def _read(rigged: Rigged, scene: Scene, index: FrameIndex, frames: list[int], work: _Round) -> None:
    """The first is the most urgent. The others follow in runs, since a solve starts from the one before."""
    plan = Plan(FrameIndex(), index.conditions, rigged.built.rig, index.span)
    lookback, seconds = Lookback(rigged, scene, index.span), watcher.stretch(rigged.face)
    with watcher.changing(rigged.face), stand_in_for(rigged.face, scene) as at:
        at(frames[0])
        deadline = time.monotonic() + seconds
        for frame in sorted(frames, key=lambda frame: (frame < frames[0], abs(frame - frames[0]))):
            if not lookback.prepare(frame, at, deadline):
                break
            work.taken.add(frame)
            staleness.check(rigged.face, depsgraph := at(frame))
            if staleness.state_at(rigged.face, frame) == staleness.STALE:  # or only a value without a keyframe differs
                pose, to_world = rigged.placed_pose(depsgraph)
                plan.heads |= {frame: to_world[:3]} if lookback.recall.is_needed else {}
                plan.add(frame, replace(pose, history=lookback.known(frame) or pose.history))
    if plan.unsolved:
        work.batches.append(_Batch(plan, [*plan.unsolved]))


def _send(standby: Standby, work: _Round) -> None:
    def submit(batch: _Batch, number: int, pose: Pose) -> None:
        def keep(_: int, solved: Solved) -> None:
            batch.plan.solved(number, solved.converged, solved.contact_resolved)
            batch.results[number] = solved
            work.show_at = min(work.show_at, time.monotonic() + _SHOWING_SECONDS)

        def fail(_: int, error: RigError) -> None:
            work.is_declined, work.trouble = True, str(error)

        standby.submit([pose], keep, fail)

    for batch in work.batches:
        while batch.unsent and standby.pending < _MOST_PENDING:
            number = batch.unsent.pop(0)
            submit(batch, number, batch.plan.unsolved[number])


def _show(rigged: Rigged, scene: Scene, work: _Round) -> None:
    to_local = frame_store.localiser(rigged)
    for batch in (batch for batch in work.batches if batch.results):
        frames = [frame for frame, number in batch.plan.wanted.items() if number in batch.results]
        patch, numbers = batch.plan.index(only=frames)
        frame_store.check_size(rigged, len(frame_store.load_index(rigged.face).slots) + len(numbers))
        undo.note_unrecorded()
        with watcher.changing(rigged.face, frames):
            replace_frames(rigged, patch, [to_local(batch.results.pop(n).offsets) for n in numbers], scene)
    work.batches, work.show_at = [batch for batch in work.batches if batch.plan.unsolved], np.inf
