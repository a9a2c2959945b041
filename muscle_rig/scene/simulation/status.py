"""What the panel says about a face's frames. It reads only what is stored, so it is quick enough for every redraw."""

from contextlib import suppress

import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Ints
from ...core.errors import RigError
from ...core.frame_ranges import describe_frames
from ..face.reading import build_again
from ..playback import baked_keys, dependents, display, staleness
from ..playback.frame_store import load_index
from ..playback.player import CURRENT
from ..rig.findings import Finding
from ..rig.rigged import load_rigged, properties
from ..session import session
from . import catching_up, checking
from .render_warnings import NO_MODIFIER, STALE_BAKE

_OUTDATED = "Solved with the physics of another release, until you simulate"
_STALE = "Stale, shown as plain keys"
_BUILD_AGAIN = "build again"  # the remedy for all that makes a rig useless


def is_up_to_date(face: Object, scene: Scene) -> bool:
    with suppress(RigError):
        return bool(np.isin(_frames(scene), staleness.frames_in(face, CURRENT)).all())
    return False


def needs_simulating(face: Object, scene: Scene) -> bool:
    if not is_up_to_date(face, scene):
        return True
    is_outdated = any(text.startswith(_OUTDATED) for _, text in frame_findings(face, scene))
    return is_outdated or not display.find_modifier(face) or "press Simulate" in display.obstruction(face)


def needs_building(face: Object) -> bool:
    try:
        load_rigged(face)
    except RigError as error:
        return _BUILD_AGAIN in str(error).lower()
    state, is_stale = session.of(face), len(staleness.frames_in(face, staleness.STALE)) > 0
    return is_stale and (state.is_mesh_edited or _BUILD_AGAIN in state.stale_cause.lower())


def summary(face: Object, scene: Scene) -> list[str]:
    """A line on how far the scene's frames are, and perhaps one on the rest."""
    found = frame_findings(face, scene)
    if found and found[0].severity == "ERROR":
        return ["Its frames cannot be shown.", "See the warning."]
    if baked_keys.is_bake_shown(face):
        return [found[0].text]
    frames = _frames(scene)
    done = np.isin(frames, staleness.frames_in(face, CURRENT)).sum()
    rest = [text for _, text in found if text.startswith(("Changed", "Being checked", _STALE, "Not simulated"))]
    if any(text.startswith(_OUTDATED) for _, text in found):
        rest.append("Some are of an older release.")
    share = f"All {done:,} frames" if done == len(frames) else f"{done:,} of {len(frames):,} frames"
    return ["The frame is simulated." if done == len(frames) == 1 else f"{share} are simulated.", *rest[:1]]


def troubles(face: Object, scene: Scene) -> list[Finding]:
    """The warnings among `frame_findings`, each with its remedy."""
    return [
        Finding(severity, f"{text}. {_stale_remedy(face)}" if text.startswith(_STALE) else text)
        for severity, text in frame_findings(face, scene)
        if severity != "INFO"
    ]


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
    current = staleness.frames_in(face, CURRENT)
    outdated = index.frames_whose(lambda slot: slot.is_outdated)
    found = _state_findings(face, scene, current) + _listed("INFO", _OUTDATED, np.intersect1d(current, outdated))
    troubled = index.frames_whose(lambda slot: not (slot.converged and slot.contact_resolved))
    troubled = np.intersect1d(troubled, _frames(scene))
    texts = (
        display.obstruction(face),
        "The Muscle Rig modifier is off in renders. Turn on its camera icon." * (not modifier.show_render),
        STALE_BAKE * properties(face).bake_is_withheld,
        *session.of(face).collider_doubts,
        *index.troubles(np.intersect1d(current, troubled).tolist()),
    )
    return found + [Finding("WARNING", text) for text in texts if text]


def _state_findings(face: Object, scene: Scene, current: Ints) -> list[Finding]:
    # Simulate does not mend what is stale beyond the scene's frames, and no render shows it.
    stale = np.intersect1d(staleness.frames_in(face, staleness.STALE), _frames(scene))
    doubted = checking.in_doubt(face)
    return [
        *_listed("INFO", "Simulated", np.setdiff1d(current, doubted)),
        *_listed("INFO", "Being checked", np.intersect1d(doubted, _frames(scene))),
        *(_stale_findings(face, stale) if len(stale) else ()),
        *_listed("INFO", "Not simulated", np.setdiff1d(_frames(scene), np.r_[current, stale])),
    ]


def _stale_findings(face: Object, stale: Ints) -> list[Finding]:
    if catching_up.is_under_way(face):
        return _listed("INFO", "Changed, being simulated", stale)
    remedy = Finding("INFO", _stale_remedy(face))
    if properties(face).live:
        return [*_listed("INFO", "Changed, left to Live", stale), remedy]
    return [*_listed("WARNING", _STALE, stale), remedy]


def _stale_remedy(face: Object) -> str:
    if session.of(face).is_mesh_edited:
        return f"The mesh was edited after Build. {build_again(face)}"
    return catching_up.hindrance(face) or session.of(face).stale_cause or "Press Simulate."


def _listed(severity: str, what: str, frames: Ints) -> list[Finding]:
    return [Finding(severity, f"{what}: {describe_frames(frames.tolist())}")] if len(frames) else []


def _frames(scene: Scene) -> Ints:
    return np.arange(scene.frame_start, scene.frame_end + 1)
