"""Says so when a face that has been simulated is rendered with its plain keys."""

from contextlib import suppress
from textwrap import wrap
from typing import Any

import bpy
from bpy.types import Depsgraph, Object, Window

from ...core.errors import RigError
from ...core.frame_ranges import describe_frames
from ..playback import baked_keys, dependents, display, staleness
from ..playback.frame_store import load_index
from ..playback.player import CURRENT
from ..rig.rigged import own_parts, properties
from ..session import session

NO_MODIFIER = "The Muscle Rig modifier was deleted. Simulate to bring it back."
STALE_BAKE = "The bake is turned off: the keys, their Action or a collider changed. Bake again, or take that back."


def note(face: Object, depsgraph: Depsgraph) -> None:
    """At each of a render's frames, in whatever thread."""
    scene, frame = depsgraph.scene, depsgraph.scene.frame_current
    if depsgraph.mode != "RENDER" or scene.frame_subframe or not face.evaluated_get(depsgraph).is_evaluated:
        return
    with suppress(RigError):
        if reason := _reason(face, frame):
            print(f'Warning: Muscle Rig may render "{face.name}" with its plain keys at frame {frame}. {reason}')
            if not bpy.app.background:
                session.rendered_plain[face.name, reason].add(frame)


def _reason(face: Object, frame: int) -> str:
    """Nothing is said of a face that was never simulated, or whose modifier the artist has turned off."""
    data, modifier = properties(face), display.find_modifier(face)
    if baked_keys.is_bake_shown(face):
        return "It is outside the bake. Bake again." if dependents.unbaked(face, [frame]) else ""
    if not (len(load_index(face).frames) or data.bake_is_withheld) or (modifier and not modifier.show_render):
        return ""
    if not modifier:
        return NO_MODIFIER
    if obstruction := display.obstruction(face, in_render=True):
        return obstruction
    if not data.live and (state := staleness.state_at(face, frame)) != CURRENT:
        cause = session.of(face).stale_cause if state == staleness.STALE else ""
        if cause and session.of(face).is_catching_up:
            return "It was still being simulated. Render again when the timeline's strip is green."
        return cause or (STALE_BAKE if data.bake_is_withheld else "It is not simulated. Press Simulate.")
    return "It is in Edit Mode. Go to Object Mode." * any(part.mode == "EDIT" for part in own_parts(face))


def show(window: Window) -> None:
    """Once the render is over."""
    lines = [
        line
        for (name, reason), frames in session.rendered_plain.items()
        for line in (f"{name}, frame{'s' * (len(frames) > 1)} {describe_frames(sorted(frames))}:", *wrap(reason, 70))
    ]
    session.rendered_plain.clear()

    def draw(menu: Any, _: object) -> None:
        for line in lines:
            menu.layout.label(text=line, translate=False)

    if lines:
        with bpy.context.temp_override(window=window):
            bpy.context.window_manager.popup_menu(draw, title="Rendered with the Plain Keys", icon="ERROR")
