"""Which frames an edit puts in doubt, and comparing them with the scene, nearest the playhead first.

An edit of keyframes puts in doubt the times that it changed, and the frames whose histories reach those. Any other puts
every frame in doubt. Blender does not say what was edited, so a few frames that should be unchanged are compared too.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from time import monotonic

import bpy
import numpy as np
from bpy.types import Action, Depsgraph, Object, Scene

from ...core.arrays import Ints
from ...core.errors import RigError
from ...core.frame_ranges import Intervals
from ..blender.animation import Animation
from ..blender.timeline import has_animated_gravity, has_scene_driver, needs_own_scene, time_of, time_stretch
from ..playback import dependents, staleness
from ..playback.frame_store import load_index
from ..playback.player import CURRENT
from ..rig import histories
from ..rig.collider_doubts import collider_doubts
from ..rig.rigged import load_rigged, stand_in_for
from ..session import session

_LEDGER = "ledger"
_SAMPLES = 3  # frames
_MARGIN = 0.01  # of a frame: Time Stretching rounds


@dataclass
class Ledger:
    """What a window knows of a face's animation."""

    animation: Animation | None = None  # None until it is read, and where only the scene itself can evaluate the face
    is_sampled: bool = True  # since the last edit
    has_played: bool = False  # since the curves were compared, which is too slow for every frame of playback
    is_tried_out: bool = False  # a value without keyframes has changed the shot, and no keyframe has since
    tweaked_at: int = 0  # the frame, while the face `is_tweaked`
    followed_at: float = 0.0  # when an evaluation last reported it
    changed_at: float = 0.0  # when a timer last worked on it
    edits: int = 0  # counts them


def ledger(face: Object) -> Ledger:
    return session.of(face).remember(_LEDGER, Ledger)


def doubt_all(face: Object, is_likely: bool = False) -> None:
    """is_likely: that they have changed, so none is shown again before its history is known."""
    state, own = session.of(face), ledger(face)
    histories.forget(face)
    own.animation, own.is_sampled, own.edits = None, True, own.edits + 1
    state.unchecked = staleness.watched_frames(face).tolist()
    is_doubted = is_likely and not bpy.app.background
    state.doubted = set(state.unchecked) if is_doubted else state.doubted.intersection(state.unchecked)


def doubt_keyframes(face: Object, scene: Scene, actions: Iterable[Action] | None = None) -> bool:
    """Put in doubt what has changed in these Actions, or else in any. Returns whether anything has."""
    animation = ledger(face).animation
    if not animation or not len((changed := animation.changes(actions)).starts):
        return False
    changed = Intervals(*np.multiply(changed, time_stretch(scene))).widened(_MARGIN, _MARGIN)
    recall = histories.Lookback(load_rigged(face), scene, load_index(face).span).recall
    recall.forget(changed)
    frames, state = staleness.watched_frames(face), session.of(face)
    # A frame's check also covers the gaps beside it.
    reached = frames[recall.reached(frames, changed) | changed.widened(1, 1).holds(frames)].tolist()
    check_again(face, reached)
    state.doubted.update(reached)
    state.moved.clear()
    ledger(face).edits += 1
    return True


def check_again(face: Object, frames: Iterable[int]) -> None:
    session.of(face).unchecked = list({*session.of(face).unchecked, *frames})


def in_doubt(face: Object) -> Ints:
    """The frames that are shown, though an edit is likely to have changed them."""
    return np.intersect1d(staleness.frames_in(face, CURRENT), np.fromiter(session.of(face).doubted, int))


def is_waiting(face: Object) -> bool:
    return bool(session.of(face).unchecked) or not ledger(face).is_sampled


def look_back(face: Object, scene: Scene, ahead: int) -> bool:
    """If the scene's frame is shown but in doubt, find its history and so many more. Returns whether it did."""
    frame, index = scene.frame_current, load_index(face)
    if frame not in session.of(face).doubted or staleness.state_at(face, frame) != CURRENT:
        return False
    lookback = histories.Lookback(load_rigged(face), scene, index.span)
    return not lookback.known(frame) and bool(lookback.read(frame, frame + ahead))


def known_frames(face: Object, scene: Scene) -> set[int]:
    """Those that are current and need not be read again. None is, unless every edit has been reported."""
    state = session.of(face)
    if bpy.app.background or state.is_hidden or not ledger(face).animation:
        return set()
    doubt_keyframes(face, scene)
    if not ledger(face).is_sampled:
        check_waiting(face, scene, 0)
    return set(staleness.frames_in(face, CURRENT).tolist()).difference(state.unchecked)


def check_waiting(face: Object, scene: Scene, seconds: float = inf) -> None:
    """For about so long. It changes neither the scene's time nor anything that is not keyframed."""
    state, own = session.of(face), ledger(face)
    try:
        with stand_in_for(face, scene) as at:
            depsgraph = at(time_of(scene))
            state.reads_scene = has_scene_driver(depsgraph) or has_animated_gravity(scene)
            can_look_back = not (state.reads_scene or needs_own_scene(depsgraph))
            with suppress(RigError):  # each frame's own check says what is wrong
                doubts, edit = collider_doubts(load_rigged(face), depsgraph), (own.edits, session.edited_at)
                state.collider_doubts = state.remember("collider doubts", lambda: list(doubts), edit)
            if not own.is_sampled and _has_changed_elsewhere(face, scene, at):
                doubt_all(face, is_likely=True)
            own.is_sampled = True
            if not own.animation and can_look_back and not bpy.app.background:
                histories.forget(face)
                own.animation = Animation(depsgraph)
            if state.reads_scene:  # which would be at another time
                state.unchecked, state.doubted = [], set()
            _check_nearest(face, scene, at, can_look_back, monotonic() + seconds)
        dependents.update(face)
    except RigError:
        state.unchecked, state.doubted, own.is_sampled = [], set(), True


def check_frame(face: Object, frame: int, at: Callable[[float], Depsgraph]) -> None:
    for time in staleness.times_around(face, frame):
        staleness.check(face, at(time))
    session.of(face).doubted.discard(frame)


def _check_nearest(
    face: Object, scene: Scene, at: Callable[[float], Depsgraph], can_look_back: bool, deadline: float
) -> None:
    state, index, now, lookback = session.of(face), load_index(face), scene.frame_current, None
    state.unchecked.sort(key=lambda frame: (frame in state.doubted, -abs(frame - now)))
    with suppress(RigError):  # each frame's own check then says what is wrong
        lookback = histories.Lookback(load_rigged(face), scene, index.span) if can_look_back else None
    while state.unchecked:
        frame = state.unchecked[-1]
        with suppress(RigError):
            if lookback and index.slot(frame) and not lookback.prepare(frame, at, deadline):
                return
        check_frame(face, state.unchecked.pop(), at)
        if monotonic() > deadline:
            return


def _has_changed_elsewhere(face: Object, scene: Scene, at: Callable[[float], Depsgraph]) -> bool:
    """In a few frames that are spread over those which no edit is known to have changed."""
    frames = np.setdiff1d(staleness.frames_in(face, CURRENT), session.of(face).unchecked, assume_unique=True)
    if not len(frames):
        return False
    try:
        rigged = load_rigged(face)
        recall = histories.Lookback(rigged, scene, load_index(face).span).recall
        for frame in frames[np.linspace(0, len(frames) - 1, _SAMPLES).astype(int)].tolist():
            if recall.has_moved(frame, rigged.placed_pose(at(frame), with_props=False)[1]):
                return True
            if staleness.check(face, at(frame)):
                return True
    except RigError:
        return True
    return False
