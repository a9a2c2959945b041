"""What the panel says about a face's frames. It reads only what is stored, so it is quick enough for every redraw."""

from contextlib import suppress

from bpy.types import Object, Scene

from ...core.errors import RigError
from ...core.frame_ranges import describe_frames
from ..playback import baked_keys, dependents, display, staleness
from ..playback.frame_store import load_index
from ..playback.player import CURRENT
from ..rig.findings import Finding
from ..rig.rigged import load_rigged, properties
from ..session import session

NO_MODIFIER = "The Muscle Rig modifier was deleted. Simulate to bring it back."
STALE_BAKE = "The bake is turned off: the keys, their Action or a collider changed. Bake again, or take that back."


def is_up_to_date(face: Object, scene: Scene) -> bool:
    with suppress(RigError):
        states = staleness.states_by_frame(face)
        return all(states.get(frame) == CURRENT for frame in _frames(scene))
    return False


def frame_findings(face: Object, scene: Scene) -> list[Finding]:
    try:
        load_rigged(face)
        index = load_index(face)
    except RigError as error:
        return [Finding("ERROR", str(error))]
    if baked_keys.is_bake_shown(face):
        unbaked = dependents.unbaked(face, _frames(scene))
        warnings = (
            [Finding("WARNING", f"Not baked, shown as plain keys: {describe_frames(unbaked)}")] if unbaked else []
        )
        return [Finding("INFO", "The baked keys are shown."), *warnings]
    if not (modifier := display.find_modifier(face)):
        return [Finding("WARNING", NO_MODIFIER)]
    states, doubted = staleness.states_by_frame(face), session.of(face).doubted - {scene.frame_current}
    simulated = [frame for frame, state in states.items() if state != staleness.UNSIMULATED]
    current = [frame for frame in simulated if states[frame] == CURRENT and frame not in doubted]
    stale = [frame for frame in simulated if states[frame] != CURRENT]
    outdated = [frame for frame in current if (slot := index.slot(frame)) and slot.is_outdated]
    lines = (
        ("INFO", "Simulated: {}", current),
        ("WARNING", "Stale, left to Live: {}" if properties(face).live else "Stale, shown as plain keys: {}", stale),
        ("INFO", "Being checked: {}", [frame for frame in simulated if states[frame] == CURRENT and frame in doubted]),
        ("INFO", "Not simulated: {}", sorted(set(_frames(scene)).difference(simulated))),
        ("INFO", "Solved with the physics of another release, until you simulate: {}", outdated),
    )
    found = [Finding(severity, text.format(describe_frames(frames))) for severity, text, frames in lines if frames]
    if stale:
        found.insert(1 + bool(current), Finding("INFO", session.of(face).stale_cause or "Press Simulate."))
    texts = (
        display.obstruction(face),
        "The Muscle Rig modifier is off in renders. Turn on its camera icon." * (not modifier.show_render),
        STALE_BAKE * properties(face).bake_is_withheld,
        *index.troubles(current),
    )
    return found + [Finding("WARNING", text) for text in texts if text]


def _frames(scene: Scene) -> range:
    return range(scene.frame_start, scene.frame_end + 1)
