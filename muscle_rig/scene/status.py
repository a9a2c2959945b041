"""What the panel says about a face's frames. It reads only what is stored, so it is quick enough for every redraw."""

from bpy.types import Object, Scene

from ..core.errors import RigError
from .display import find_modifier, frame_states
from .findings import Finding
from .frame_index import describe_frames
from .frame_store import load_index
from .player import CURRENT
from .rigged import load_rigged
from .staleness import STALE, UNCHECKED, frames_in_state


def is_up_to_date(face: Object) -> bool:
    states = frame_states(face)
    return CURRENT in states and STALE not in states


def frame_findings(face: Object, scene: Scene) -> list[Finding]:
    try:
        load_rigged(face)
        index = load_index(face)
    except RigError as error:
        return [Finding("ERROR", str(error))]
    if not find_modifier(face):
        return [Finding("WARNING", "The Muscle Rig modifier was deleted. Simulate to bring it back.")]
    current, stale, unchecked = (frames_in_state(face, state) for state in (CURRENT, STALE, UNCHECKED))
    missing = sorted(set(range(scene.frame_start, scene.frame_end + 1)).difference(current, stale, unchecked))
    lines = (
        ("INFO", "Simulated: {}", current),
        ("WARNING", "Stale, shown as plain keys: {}", stale),
        ("INFO", "Being checked: {}", unchecked),
        ("INFO", "Not simulated: {}", missing),
    )
    found = [Finding(severity, text.format(describe_frames(frames))) for severity, text, frames in lines if frames]
    return found + [Finding("WARNING", trouble) for trouble in index.troubles(current)]
