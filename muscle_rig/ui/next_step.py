"""The one button: what to do next with a face, and why."""

from bpy.types import Context, Object

from ..scene.face import feature_handles
from ..scene.face.shape_keys import key_blocks
from ..scene.face.skinning import deformer
from ..scene.live import following
from ..scene.playback import baked_keys
from ..scene.rig import muscle_lines
from ..scene.rig.rigged import is_rigged, properties, shot_faces
from ..scene.sample import acting
from ..scene.simulation import status
from .base import Button

_BUILD = Button("muscle_rig.build", "Build", "SHADERFX")
_BUILD_AND_SIMULATE = Button("muscle_rig.run_all", "Build and Simulate", "SHADERFX")
_SIMULATE = Button("muscle_rig.simulate", "Simulate", "SHADERFX")
_SIMULATE_SHOT = Button("muscle_rig.simulate_shot", "Simulate Shot", "SHADERFX")
_TRY_IT = Button("muscle_rig.try_it", "Try It", "ACTION")
_PLAY, _PAUSE = (Button("screen.animation_play", label, label.upper()) for label in ("Play", "Pause"))


def next_step(face: Object, context: Context) -> tuple[Button, str]:
    """And a hint of two short lines."""
    if not is_rigged(face):
        return _first_step(face, context)
    if reason := _reason_to_rebuild(face):
        return _BUILD_AND_SIMULATE, reason
    scene, hint = context.scene, _progress(face, context)
    if context.screen and context.screen.is_animation_playing:
        return _PAUSE, hint
    faces = shot_faces(scene)
    if waiting := [own for own in faces if not baked_keys.is_bake_shown(own) and status.needs_simulating(own, scene)]:
        button = _SIMULATE_SHOT if len(faces) > 1 or face.override_library else _SIMULATE
        return button, hint if face in waiting else f'"{waiting[0].name}" has frames to simulate.'
    if key_blocks(face) and not acting.has_acting(face) and acting.is_still(scene.objects):
        return _TRY_IT, "Nothing is animated yet. Try some acting, or go to Perform."
    return _PLAY, hint


def selecting(face: Object) -> Button:
    return Button("muscle_rig.show_cause", f"Select {face.name}", "USER", {"object": face.name})


def _first_step(face: Object, context: Context) -> tuple[Button, str]:
    if feature_handles.are_shown(face):
        return _BUILD_AND_SIMULATE, "Move the feature points that are wrong, then press this."
    if key_blocks(face):
        return _BUILD_AND_SIMULATE, "Adds skull, flesh and muscles. Your mesh and keys stay as they are."
    if deformer(face):
        return _BUILD, "Rigs the face by its bones, or else gives a copy 52 keys."
    for other in shot_faces(context.scene):  # so this is more likely a prop than a bare head
        return selecting(other), "This has no shape keys. If it is a head, press Build under Rig."
    return _BUILD, "It has no shape keys. A copy of it gets 52, and is rigged."


def _reason_to_rebuild(face: Object) -> str:
    data = properties(face)
    if face.override_library:
        return ""
    if data.quality != data.built_quality:
        return "The rig was built at another Quality."
    if muscle_lines.lines(face):
        return "Move the points of the muscle's line, then press this."
    return "The mesh or its parts have changed since Build." * status.needs_building(face)


def _progress(face: Object, context: Context) -> str:
    live = following.status(face) if properties(face).live else None
    lines = status.summary(face, context.scene)
    return "\n".join([lines[0], f"Live: {live.text.lower()}"] if live and live.severity == "INFO" else lines)
