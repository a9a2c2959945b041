"""Which simulated frames still match the scene. Only those are shown.

The modifier compares the keys by itself. What it cannot see is compared here: bones, props, activations and settings.
"""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import reduce

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.arrays import Ints
from ...core.cache.index import FrameIndex
from ...core.cache.signature import usable_neighbours
from ...core.errors import RigError
from ..blender.timeline import has_time, time_of
from ..rig import touching
from ..rig.rigged import check_versions, stand_in_for
from ..session import session
from . import baked_keys, dependents
from .comparison import Now
from .display import get_states, set_states
from .frame_store import counts_frames_like, load_index
from .player import CURRENT, GAP_STATES, GAPS

STALE, UNSIMULATED = "0", "."


def states_by_frame(face: Object) -> dict[int, str]:
    frames = load_index(face).frames
    return dict(enumerate(get_states(face), int(frames[0]))) if len(frames) else {}


def frames_in(face: Object, state: str) -> Ints:
    return np.flatnonzero(np.frombuffer(get_states(face).encode(), np.uint8) == ord(state)) + first_frame(face)


def first_frame(face: Object) -> int:
    return int(frames[0]) if len(frames := load_index(face).frames) else 0


def state_at(face: Object, frame: int) -> str:
    frames, states = load_index(face).frames, get_states(face)
    return states[frame - frames[0]] if len(frames) and 0 <= frame - frames[0] < len(states) else UNSIMULATED


def states_of(index: FrameIndex, known: Mapping[int, str]) -> str:
    """One character for each frame from the first simulated to the last."""
    simulated = {frame: known.get(frame, STALE) if index.slot(frame) else STALE for frame in index.frames.tolist()}
    span = range(index.frames[0], index.frames[-1] + 1) if simulated else ()
    return "".join(simulated.get(frame, UNSIMULATED) for frame in span)


def watched_frames(face: Object) -> Ints:
    """Those that the simulation, the bake or the report has something for."""
    return reduce(np.union1d, (index.frames for index in dependents.made_from(face).values()), load_index(face).frames)


def forget_conditions(face: Object) -> None:
    """The mesh, the keys' shapes or a painted map may have changed."""
    for name in "conditions", "bends", *touching.KEPT:
        session.of(face).forget(name)


def check(face: Object, depsgraph: Depsgraph) -> bool:
    """Compare what is stored for the depsgraph's time with the pose there. Returns whether the face changed."""
    check_versions(face)
    if not face.evaluated_get(depsgraph).is_evaluated:
        return False
    now, time = Now(face, depsgraph), time_of(depsgraph.scene)
    if not time.is_integer():
        return _check_gap(now, time)
    frame = int(time)
    for name, index in dependents.made_from(face).items():
        if index.slot(frame) and (is_same := now.verdict(index, frame, is_bake=name == dependents.BAKE)) is not None:
            dependents.note(face, name, frame, is_same and (name != dependents.BAKE or baked_keys.is_animated(face)))
        elif not index.slots and has_time(depsgraph) and (is_same := now.keeps_keys(index)) is not None:
            dependents.note(face, name, dependents.ANY_FRAME, is_same)
    index, is_changed = load_index(face), dependents.update(face)
    if not counts_frames_like(face, depsgraph.scene):
        return set_states(face, get_states(face).replace(CURRENT, STALE)) or is_changed
    if state_at(face, frame) == UNSIMULATED or (is_same := now.verdict(index, frame)) is None:
        return is_changed
    session.of(face).stale_cause = now.cause or session.of(face).stale_cause
    states = _with(get_states(face), frame - index.frames[0], CURRENT if is_same else STALE)
    return set_states(face, states) or is_changed


def check_elsewhere(face: Object, scene: Scene) -> bool:
    """Likewise for the scene's time, where no depsgraph has the whole face."""
    with stand_in_for(face, scene) as at:
        return check(face, at(time_of(scene)))


def mark_current(face: Object, frames: Iterable[int]) -> None:
    """They have just been read, and found to have the pose of their slots."""
    states, first = list(get_states(face)), first_frame(face)
    for frame in frames:
        states[frame - first] = CURRENT
    set_states(face, "".join(states))


def times_around(face: Object, frame: int) -> list[float]:
    """The frame, and the gaps that its check must cover: those in which a bone, a prop or an activation may step."""
    index = load_index(face)
    if (slot := index.slot(frame)) is None:
        return [frame]
    later = index.slot(frame + 1)
    is_steady = later and slot.signature.unkeyed_distance(later.signature) <= 1
    is_free = get_states(face, GAP_STATES)[frame + 1 - index.frames[0] :][:1] in ("", GAPS[True, True])
    return [frame] + [frame - 0.5] * (not index.slot(frame - 1)) + [frame + 0.5] * (not (is_steady and is_free))


def _check_gap(now: Now, time: float) -> bool:
    index, frames, usable = load_index(now.face), (math.floor(time), math.ceil(time)), (False, False)
    slots = [index.slot(frame) for frame in frames]
    if not any(slots):
        return False
    with suppress(RigError):
        if not now.sees_props:
            return False
        earlier, later = (s.signature if s and index.holds(s, now.conditions) else None for s in slots)
        usable = usable_neighbours(now.signature, time % 1, earlier, later)
    gaps = get_states(now.face, GAP_STATES).ljust(index.frames[-1] - index.frames[0] + 2, GAPS[True, True])
    at = frames[1] - index.frames[0]
    return gaps[at] != GAPS[usable] and set_states(now.face, _with(gaps, at, GAPS[usable]), GAP_STATES)


def _with(states: str, at: int, state: str) -> str:
    return states[:at] + state + states[at + 1 :]
