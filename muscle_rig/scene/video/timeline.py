"""What a capture puts in the timeline: its sound, and markers where it guessed."""

import re
from collections.abc import Collection
from typing import Any

import bpy
from bpy.types import Scene

from ...core.frame_ranges import runs_of
from ..blender.timeline import time_stretch
from .properties import OWNER

_GUESSED = re.compile(r"Guessed to (-?[0-9]{1,7}) \((.*)\)")
_LETTERS = 12  # of the face's name, for which a marker's has room


def sounds_of(scene: Scene, owners: Collection[str]) -> list[Any]:
    return [strip for strip in strips(scene) if strip.get(OWNER) in owners]


def remove_sound(scene: Scene, strip: Any) -> None:
    sound = strip.sound
    strips(scene).remove(strip)
    if sound and not sound.users:
        bpy.data.sounds.remove(sound)


def add_sound(scene: Scene, owner: str, filepath: str, frame: int) -> bool:
    """On a channel of its own. Returns whether Blender can play it."""
    scene.sequence_editor_create()
    channel = 1 + max((strip.channel for strip in strips(scene)), default=0)
    try:
        strip = strips(scene).new_sound(bpy.path.basename(filepath), filepath, channel, frame)
    except RuntimeError:
        return False
    if strip.frame_final_duration <= 1:  # a file that was written as a stream does not say how long it is
        remove_sound(scene, strip)
        return False
    strip[OWNER], strip.show_waveform = owner, True
    scene.sync_mode = "AUDIO_SYNC"  # or a face that plays slowly would fall behind its voice
    return True


def remove_markers(scene: Scene, owners: Collection[str]) -> None:
    for marker, _ in _markers(scene, owners):
        scene.timeline_markers.remove(marker)


def mark_guesses(scene: Scene, owner: str, guessed: list[int]) -> None:
    for run in runs_of(guessed):
        name = f"Guessed to {run[-1]} ({owner[-_LETTERS:]})"
        scene.timeline_markers.new(name, frame=round(run[0] / time_stretch(scene)))


def guessed_frames(scene: Scene, owner: str) -> set[int]:
    """As the markers have them: the artist may delete one."""
    runs = (range(round(marker.frame * time_stretch(scene)), last + 1) for marker, last in _markers(scene, [owner]))
    return set().union(*runs)


def _markers(scene: Scene, owners: Collection[str]) -> list[tuple[Any, int]]:
    """Each with its last frame. From Blender 5.0 a marker takes no custom property, so its name says all."""
    named = ((marker, _GUESSED.fullmatch(marker.name)) for marker in scene.timeline_markers)
    return [(marker, int(name[1])) for marker, name in named if name and name[2] in {own[-_LETTERS:] for own in owners}]


def strips(scene: Scene) -> Any:
    if editor := scene.sequence_editor:
        return editor.sequences if bpy.app.version < (4, 4) else editor.strips
    return ()
