"""What the panel says about a face's frames. It reads only what is stored, so it is quick enough for every redraw."""

from contextlib import suppress

import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Ints
from ...core.errors import RigError
from ...core.frame_ranges import describe_frames
from ..playback import baked_keys, dependents, display, staleness
from ..playback.frame_store import load_index
from ..playback.player import CURRENT
from ..rig.findings import Finding
from ..rig.rigged import load_rigged, properties
from ..session import session
from . import catching_up
from .render_warnings import NO_MODIFIER, STALE_BAKE

_MOST_UNMENTIONED = 100  # frames in doubt: fewer are checked before a line could be read


def is_up_to_date(face: Object, scene: Scene) -> bool:
    with suppress(RigError):
        return bool(np.isin(_frames(scene), staleness.frames_in(face, CURRENT)).all())
    return False


def frame_findings(face: Object, scene: Scene) -> list[Finding]:
    try:
        load_rigged(face)
        index = load_index(face)
    except RigError as error:
        return [Finding("ERROR", str(error))]
    if baked_keys.is_bake_shown(face):
        unbaked = dependents.unbaked(face, _frames(scene).tolist())
        warnings = (
            [Finding("WARNING", f"Not baked, shown as plain keys: {describe_frames(unbaked)}")] if unbaked else []
        )
        return [Finding("INFO", "The baked keys are shown."), *warnings]
    if not (modifier := display.find_modifier(face)):
        return [Finding("WARNING", NO_MODIFIER)]
    current, stale = (staleness.frames_in(face, state) for state in (CURRENT, staleness.STALE))
    is_catching_up = catching_up.is_under_way(face)
    outdated = index.frames[np.isin(index.frame_slots, np.flatnonzero([slot.is_outdated for slot in index.slots]))]
    if is_catching_up:
        changed = "INFO", "Changed, being simulated: {}"
    else:
        changed = "WARNING", "Stale, left to Live: {}" if properties(face).live else "Stale, shown as plain keys: {}"
    lines = (
        ("INFO", "Simulated: {}", current),
        (*changed, stale),
        ("INFO", "Not simulated: {}", np.setdiff1d(_frames(scene), np.r_[current, stale])),
        (
            "INFO",
            "Solved with the physics of another release, until you simulate: {}",
            np.intersect1d(current, outdated),
        ),
    )
    found = [
        Finding(kind, text.format(describe_frames(frames.tolist()))) for kind, text, frames in lines if len(frames)
    ]
    if len(stale) and not is_catching_up:
        cause = catching_up.trouble(face) or session.of(face).stale_cause or "Press Simulate."
        found.insert(1 + bool(len(current)), Finding("INFO", cause))
    if len(session.of(face).doubted) > _MOST_UNMENTIONED:
        found.append(Finding("INFO", "Looking for other frames that changed."))
    troubled = np.flatnonzero([not (slot.converged and slot.contact_resolved) for slot in index.slots])
    texts = (
        display.obstruction(face),
        "The Muscle Rig modifier is off in renders. Turn on its camera icon." * (not modifier.show_render),
        STALE_BAKE * properties(face).bake_is_withheld,
        *index.troubles(np.intersect1d(current, index.frames[np.isin(index.frame_slots, troubled)]).tolist()),
    )
    return found + [Finding("WARNING", text) for text in texts if text]


def _frames(scene: Scene) -> Ints:
    return np.arange(scene.frame_start, scene.frame_end + 1)
