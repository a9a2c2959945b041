"""Which simulated frames still match the scene. Only those are shown."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import bpy
from bpy.types import Depsgraph, Object, Scene

from ..core.errors import RigError
from .conditions import read_conditions
from .display import frame_states, set_frame_states
from .frame_index import WEIGHT_STEP, Conditions, FrameIndex, signature_of
from .frame_store import load_index
from .player import CURRENT
from .rigged import Rigged, load_rigged, properties
from .shape_keys import key_values

STALE, UNCHECKED, UNSIMULATED = "0", "?", "."
_COPIED_SETTINGS = ("fps", "fps_base", "frame_map_old", "frame_map_new", "use_simplify", "simplify_subdivision")

_remembered_conditions: dict[int, Conditions] = {}  # by the face's session_uid
_pauses = 0


@contextmanager
def unwatched() -> Iterator[None]:
    """Keeps our handlers out of the evaluations that we cause ourselves."""
    global _pauses
    _pauses += 1
    try:
        yield
    finally:
        _pauses -= 1


def is_watched() -> bool:
    return not _pauses


def forget_conditions(face: Object | None = None) -> None:
    """The mesh, the keys or the settings may have changed: of this face, or of any."""
    if face is None:
        _remembered_conditions.clear()
    else:
        _remembered_conditions.pop(face.session_uid, None)


def states_by_frame(face: Object) -> dict[int, str]:
    frames = load_index(face).frames
    return dict(enumerate(frame_states(face), int(frames[0]))) if len(frames) else {}


def frames_in_state(face: Object, state: str) -> list[int]:
    return [frame for frame, found in states_by_frame(face).items() if found == state]


def state_at(face: Object, frame: int) -> str:
    frames, states = load_index(face).frames, frame_states(face)
    return states[frame - frames[0]] if len(frames) and 0 <= frame - frames[0] < len(states) else UNSIMULATED


def states_of(index: FrameIndex, known: Mapping[int, str]) -> str:
    """One character for each frame from the first simulated to the last."""
    simulated = {frame: known.get(frame, STALE) if index.slot(frame) else STALE for frame in index.frames.tolist()}
    span = range(index.frames[0], index.frames[-1] + 1) if simulated else ()
    return "".join(simulated.get(frame, UNSIMULATED) for frame in span)


def doubt_all(face: Object) -> None:
    """Show no frame until it has been checked again."""
    set_frame_states(face, frame_states(face).replace(CURRENT, UNCHECKED))


def check_frame(face: Object, frame: int, depsgraph: Depsgraph) -> bool:
    """Compare a frame with a depsgraph that is at that frame. Returns whether the frame's state changed."""
    index, before = load_index(face), state_at(face, frame)
    slot = index.slot(frame)
    if slot is None or before == UNSIMULATED or not face.evaluated_get(depsgraph).is_evaluated:
        return False
    try:
        rigged = load_rigged(face)
        # The pose first: while a slider is dragged, that saves reading every key.
        current = (
            slot.signature.matches(signature_of(rigged.pose(depsgraph), rigged.built.binding.key_names))
            and not _uses_new_key(rigged, depsgraph)
            and index.holds(slot, _conditions(rigged, depsgraph.scene))
        )
    except RigError:
        current = False
    state, states, at = CURRENT if current else STALE, frame_states(face), frame - index.frames[0]
    set_frame_states(face, states[:at] + state + states[at + 1 :])
    return state != before


def check_frames(face: Object, scene: Scene, frames: Iterable[int]) -> None:
    """Check frames other than the scene's own, without changing that or anything that is not keyframed."""
    with unwatched(), _scratch_scene(face, scene) as scratch:
        for frame in frames:
            scratch.frame_set(frame)
            check_frame(face, frame, scratch.view_layers[0].depsgraph)


def _conditions(rigged: Rigged, scene: Scene) -> Conditions:
    key = rigged.face.session_uid
    if key not in _remembered_conditions:
        _remembered_conditions[key] = read_conditions(rigged, scene)
    return _remembered_conditions[key]


def _uses_new_key(rigged: Rigged, depsgraph: Depsgraph) -> bool:
    new_keys = _conditions(rigged, depsgraph.scene).new_keys
    values = (key_values(rigged.parts[part], depsgraph).get(name, 0.0) for part, name in new_keys)
    return any(abs(value) > WEIGHT_STEP for value in values)


@contextmanager
def _scratch_scene(face: Object, scene: Scene) -> Iterator[Scene]:
    """A scene of the face and its colliders alone. Its depsgraph is not active, so it writes nothing back."""
    data = properties(face)
    objects = {face, *(member.object for member in data.members), *getattr(data.colliders, "all_objects", ())}
    scratch = bpy.data.scenes.new(".Muscle Rig check")
    try:
        for name in _COPIED_SETTINGS:
            setattr(scratch.render, name, getattr(scene.render, name))
        for obj in objects - {None}:
            scratch.collection.objects.link(obj)
        yield scratch
    finally:
        bpy.data.scenes.remove(scratch)
