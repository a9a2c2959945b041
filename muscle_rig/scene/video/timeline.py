"""What a capture puts in the timeline: its sound, and markers where it guessed."""

import bpy
from bpy.types import Scene

from ...core.frame_ranges import runs_of
from ..blender.timeline import time_stretch

_OURS, _GUESSED = "muscle_rig_video", "Guessed"


def remove_sound(scene: Scene, filepath: str) -> None:
    """That which a capture of this file added."""
    for strip in list(_strips(scene)) if scene.sequence_editor else ():
        if strip.get(_OURS) == filepath:
            sound = strip.sound
            _strips(scene).remove(strip)
            if not sound.users:
                bpy.data.sounds.remove(sound)


def add_sound(scene: Scene, filepath: str, frame: int) -> bool:
    """On a channel of its own. Returns whether Blender could read it."""
    scene.sequence_editor_create()
    channel = 1 + max((strip.channel for strip in _strips(scene)), default=0)
    try:
        strip = _strips(scene).new_sound(bpy.path.basename(filepath), filepath, channel, frame)
    except RuntimeError:
        return False
    strip[_OURS], strip.show_waveform = filepath, True
    scene.sync_mode = "AUDIO_SYNC"  # or a face that plays slowly would fall behind its voice
    return True


def mark_guesses(scene: Scene, frames: range, guessed: list[int]) -> None:
    """In place of an earlier capture's markers on these frames."""
    markers, stretch = scene.timeline_markers, time_stretch(scene)
    for marker in [own for own in markers if _OURS in own and round(own.frame * stretch) in frames]:
        markers.remove(marker)
    for run in runs_of(guessed):
        name = f"{_GUESSED} to {run[-1]}" if len(run) > 1 else _GUESSED
        markers.new(name, frame=round(run[0] / stretch))[_OURS] = len(run)


def guessed_frames(scene: Scene) -> set[int]:
    """As the markers have them: the artist may delete one."""
    starts = {round(own.frame * time_stretch(scene)): own[_OURS] for own in scene.timeline_markers if _OURS in own}
    return {start + step for start, count in starts.items() for step in range(count)}


def _strips(scene: Scene) -> bpy.types.bpy_prop_collection:
    return scene.sequence_editor.sequences if bpy.app.version < (4, 4) else scene.sequence_editor.strips
