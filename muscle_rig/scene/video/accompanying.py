"""A capture's sound, screen and markers take the place of the last one's."""

import bpy
from bpy.types import Object

from ...core.arrays import Floats
from ...core.video.capturing import Facts
from ..blender.timeline import frame_rate
from ..rig.rigged import properties
from ..sample import acting
from . import screen, timeline
from .properties import OWNER

_CONVERT = "Convert it to MP4, and capture that."


def may_trim(face: Object) -> bool:
    """Whether the scene's end is only that of the last capture, or Blender's default with nothing to play."""
    scene, video = bpy.context.scene, properties(face).video
    if video.filepath:
        return scene.frame_end == video.frame_end and video.owner in _owners(face)
    is_default = scene.frame_end == scene.bl_rna.properties["frame_end"].default
    return is_default and acting.is_still(scene.objects) and not timeline.strips(scene)


def accompany(
    face: Object, filepath: str, facts: Facts, to_world: Floats, frames: range, guessed: list[int]
) -> list[str]:
    """Call it while the settings are still those of the last capture. Returns warnings."""
    scene, video, owners, warnings = bpy.context.scene, properties(face).video, _owners(face), []
    fps, delay = frame_rate(scene), facts.sound_start if video.sound else None
    sounds = timeline.sounds_of(scene, owners)
    if sounds and delay is not None and (video.filepath, video.frame_start) == (filepath, frames[0]):
        sounds[0][OWNER] = face.name  # it keeps the artist's volume and offset
    else:
        for strip in sounds:
            timeline.remove_sound(scene, strip)
        if delay is not None and not timeline.add_sound(scene, face.name, filepath, frames[0] + round(delay * fps)):
            warnings.append(f"Blender cannot play the video's sound. {_CONVERT}")
    screen.remove_screens(scene, owners)
    if video.screen and not screen.add_screen(face.name, filepath, facts, to_world, frames, fps):
        warnings.append(f"Blender cannot show the video beside the face. {_CONVERT}")
    timeline.remove_markers(scene, owners)
    timeline.mark_guesses(scene, face.name, guessed)
    return warnings


def _owners(face: Object) -> set[str]:
    """Its name, and the one that it had at the last capture, unless it is a copy of that object."""
    former = properties(face).video.owner
    return {face.name} if former in bpy.data.objects or not former else {face.name, former}
