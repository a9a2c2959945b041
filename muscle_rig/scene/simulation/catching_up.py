"""Auto Simulate: in a window, the warm worker solves stale frames again, nearest the playhead first.

It follows edits of the animation alone. A change of the rig, a setting or a key's shape would discard the whole shot,
and is left to Simulate. It records no undo step.
"""

import time
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Ints
from ...core.cache.index import FrameIndex
from ...core.cache.plan import Plan
from ...core.cache.rounding import Rounded
from ...core.errors import RigError
from ...core.threads import one_blas_thread
from ...core.worker.jobs import Solved
from ..blender import undo
from ..playback import baked_keys, dependents, display, frame_store, staleness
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
_SHOWING_SECONDS = 0.5  # for which a result may wait for others
_ROUND = "catching up"


@dataclass
class _Round:
    """The work since the last edit. It holds no Blender object, and what comes back for an earlier one is lost."""

    plan: Plan | None = None
    taken: set[int] = field(default_factory=set)  # the frames that were read
    unshown: list[int] = field(default_factory=list)  # those of them that wait for a result
    sent: set[int] = field(default_factory=set)  # poses, by their numbers in the plan
    offsets: dict[int, Rounded] = field(default_factory=dict)  # likewise
    show_at: float = np.inf
    advanced_at: float = 0.0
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
    return bool(is_followed and (work.unshown or len(_left(face, work))))


def hindrance(face: Object) -> str:
    """Why it leaves frames stale, unless that is the change which made them so."""
    data, own, work = properties(face), checking.ledger(face), _round(face)
    if bpy.app.background or not data.auto_simulate or work.is_declined:
        return work.trouble
    if data.bake_is_withheld:
        return "Auto Simulate waits while the face has a bake. Press Simulate."
    is_tweak = session.of(face).is_tweaked and staleness.frames_in(face, staleness.STALE).tolist() == [own.tweaked_at]
    return "Insert a keyframe to have it simulated." * (is_tweak or _is_left_to_live(face))


@one_blas_thread()
def tick() -> float | None:
    if not (window := next(iter(bpy.context.window_manager.windows), None)):
        return None
    faces = []
    for face in rigged_faces(window.scene.objects):
        if _is_wanted(face):
            faces.append(face)
        else:
            session.of(face).is_catching_up = False
    if not faces:
        return None
    if watcher.is_busy():
        return _WAIT_SECONDS
    window.view_layer.update()  # so that no edit is still unreported
    if time.monotonic() < session.edited_at + _QUIET_SECONDS:
        return _TICK_SECONDS
    for face in filter(is_under_way, sorted(faces, key=lambda own: _round(own).advanced_at)):  # they take turns
        work = _round(face)
        work.advanced_at = time.monotonic()
        try:
            with bpy.context.temp_override(window=window):
                _advance(face, window.scene, work)
        except RigError as error:
            work.is_declined, work.trouble = True, str(error)
        session.of(face).is_catching_up = is_under_way(face)
        if not session.of(face).is_catching_up:
            redraw()
        return _TICK_SECONDS
    return _WAIT_SECONDS if any(map(checking.is_waiting, faces)) else None


def _is_wanted(face: Object) -> bool:
    """A bake is the artist's to renew. Other modes have undo steps of their own."""
    data, modifier = properties(face), display.find_modifier(face)
    is_shown = modifier and (modifier.show_viewport or modifier.show_render)
    is_free = not (face.library or data.bake_is_withheld or baked_keys.is_bake_shown(face))
    is_free = is_free and all(part.mode == "OBJECT" for part in own_parts(face))
    return bool(data.auto_simulate and data.stored_morphs and is_shown and is_free and not _is_left_to_live(face))


def _is_left_to_live(face: Object) -> bool:
    """A value without keyframes changes every frame, and under Live it is mostly taken back."""
    return bool(properties(face).live and checking.ledger(face).is_tried_out)


def _round(face: Object) -> _Round:
    return session.of(face).remember(_ROUND, _Round, checking.ledger(face).edits)


def _left(face: Object, work: _Round) -> Ints:
    """At first also those in doubt, so that the worker need not wait for their check."""
    doubted = np.fromiter(() if work.taken else session.of(face).doubted, int)
    return np.setdiff1d(np.r_[staleness.frames_in(face, staleness.STALE), doubted], [*work.taken])


def _advance(face: Object, scene: Scene, work: _Round) -> None:
    if not checking.ledger(face).animation or not checking.ledger(face).is_sampled:
        return  # until the edit has been looked at
    now, index = Now(face, bpy.context.view_layer.depsgraph), frame_store.load_index(face)
    if now.conditions != index.conditions or not frame_store.counts_frames_like(face, scene):
        work.is_declined = True
        return
    rigged = now.rigged
    plan = work.plan = work.plan or Plan(FrameIndex(), index.conditions, rigged.built.rig, index.span)
    if face.session_uid not in session.standbys and not keeping.has_room(rigged):
        raise RigError("There is too little memory to simulate in the background. Press Simulate.")
    standby = keeping.standby_for(rigged, index.conditions)
    standby.step()
    if standby.built and standby.built.keys_hash != rigged.built.keys_hash:
        work.is_declined = True
        return
    _send(rigged, standby, plan, work)
    if len(plan.unsolved.keys() - work.sent) < _MOST_PENDING and len(left := _left(face, work)):
        nearest = left[np.argsort(np.abs(left - scene.frame_current - _BATCH * is_playing()), kind="stable")[:_BATCH]]
        with closing(_read(rigged, scene, nearest.tolist(), plan, work)) as frames:
            for frame in frames:
                work.unshown.append(frame)
                _send(rigged, standby, plan, work)
    elif work.unshown and not plan.unsolved:
        work.show_at = 0
    if time.monotonic() > work.show_at:
        _show(rigged, scene, plan, work)


def _read(rigged: Rigged, scene: Scene, frames: list[int], plan: Plan, work: _Round) -> Generator[int, None, None]:
    """Gives each that is stale, once the plan has it. The first is the most urgent."""
    face, state = rigged.face, session.of(rigged.face)
    lookback, seconds = Lookback(rigged, scene, frame_store.load_index(face).span), watcher.stretch(face)
    with watcher.changing(face), stand_in_for(face, scene) as at:
        at(frames[0])
        deadline = time.monotonic() + seconds
        for frame in sorted(frames, key=lambda frame: (frame < frames[0], abs(frame - frames[0]))):  # for warm starts
            if not lookback.prepare(frame, at, deadline):
                break
            work.taken.add(frame)
            checking.check_frame(face, frame, at)
            with suppress(ValueError):
                state.unchecked.remove(frame)
            if staleness.state_at(face, frame) == staleness.STALE:  # or only a value without a keyframe differs
                pose, to_world = rigged.placed_pose(at(frame))
                plan.heads |= {frame: to_world[:3]} if lookback.recall.is_needed else {}
                plan.add(frame, replace(pose, history=lookback.known(frame) or pose.history))
                yield frame
        dependents.update(face)


def _send(rigged: Rigged, standby: Standby, plan: Plan, work: _Round) -> None:
    pack = frame_store.packer(rigged)

    def keep(number: int, _: int, solved: Solved) -> None:
        work.offsets[number] = pack(solved.offsets)
        plan.solved(number, solved.converged, solved.contact_resolved)
        work.show_at = min(work.show_at, time.monotonic() + _SHOWING_SECONDS)

    def fail(_: int, error: RigError) -> None:
        work.is_declined, work.trouble = True, str(error)

    if not standby.pending:
        work.sent.clear()  # another user of the worker may have dropped them
    for number in sorted(plan.unsolved.keys() - work.sent)[: max(_MOST_PENDING - standby.pending, 0)]:
        work.sent.add(number)
        standby.submit([plan.unsolved[number]], partial(keep, number), fail)


def _show(rigged: Rigged, scene: Scene, plan: Plan, work: _Round) -> None:
    frames = [frame for frame in work.unshown if plan.wanted[frame] in work.offsets]
    patch, numbers = plan.index(only=frames)
    frame_store.check_size(rigged, len(frame_store.load_index(rigged.face).slots) + len(numbers))
    undo.note_unrecorded()
    with watcher.changing(rigged.face, frames):
        replace_frames(rigged, patch, [work.offsets[number] for number in numbers], scene)
    work.unshown, work.show_at = [frame for frame in work.unshown if frame not in frames], np.inf
