"""Try It: give a face that has no animation a few seconds of acting."""

import bpy
from bpy.types import Object

from ...core.arrays import Floats
from ...core.capture.gestures import GESTURES, find_gestures
from ...core.errors import RigError
from ...core.face.survey import Role, Survey
from ...core.geometry.surface import Surface
from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...scene.blender.channels import Channel
from ...scene.blender.keyframes import is_played
from ...scene.capture import keys as capture_keys
from ...scene.capture.turns import HeadTurns
from ...scene.controls.actions import check_keyable
from ...scene.face.vetting import check_has_keys
from ...scene.rig.precomputing import found_face
from ...scene.rig.rigged import is_rigged, properties
from ...scene.sample import acting, finger
from ..base import LongOperator

_ACTS = '"{}" is animated already. Simulate that, or unlink its Action first.'


class TryIt(LongOperator):
    bl_idname = "muscle_rig.try_it"
    bl_label = "Try It"
    bl_description = "Keyframe a few seconds of speech, expressions, a shake and a finger, in a new Action"

    @classmethod
    def require(cls, face: Object) -> None:
        check_has_keys(face)
        if acting.has_acting(face):
            raise RigError(_ACTS.format(face.name))

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene = bpy.context.scene
        if acting.has_animated_controls(face):
            raise RigError(_ACTS.format(face.name))
        parts, binding, survey = yield from within(0, 0.8, found_face(face, run))
        take, spared = acting.scene_take(scene), {*binding.rest_values, *acting.correctives(face)}
        gestures = find_gestures(list(binding.names_now().values()), survey, spared)
        if not gestures:
            raise RigError(
                f'No key of "{face.name}" has an ARKit name or moves its mouth, brows or lids as an expression does. '
                "Keyframe it by hand, or give it keys under Transfer."
            )
        wanted = acting.key_weights(capture_keys.keyed_parts(face), take, gestures)
        curves = yield from within(0.8, 1, capture_keys.curves_for(face, wanted))
        if not curves:
            raise capture_keys.undriven(face)
        check_keyable(channel.owner for channel in curves)

        warnings, turns = [], HeadTurns(parts, binding, survey.to_canonical)
        if lacking := [own.label for name, own in GESTURES.items() if own.label and name not in gestures]:
            warnings.append(f"No keys were found to {', '.join(lacking)}.")
        try:
            curves |= _shake(face, turns, take.head)
        except RigError as error:
            warnings.append(f"The head is not shaken. {error}")
        is_still = acting.is_still(scene.objects)
        if (touch := _cheek(face, survey)) is not None:
            curves |= acting.add_collider(face, scene.collection, take, touch, turns.to_world())
        frames = acting.act(curves, take, scene, is_still)
        warnings += capture_keys.lag_warnings(wanted, frames)
        button = "Simulate" if is_rigged(face) else "Build and Simulate"
        self.tell(f"Keyframed frames {frames[0]} to {frames[-1]}. Now press {button}.", warnings)


def _shake(face: Object, turns: HeadTurns, rotations: Floats) -> dict[Channel, Floats]:
    curves = turns.head_curves(rotations, properties(face).capture.head_control)
    if any(is_played(channel.owner, channel.path) for channel in curves):
        raise RigError("It has keyframes of its own.")
    check_keyable(channel.owner for channel in curves)
    return curves


def _cheek(face: Object, survey: Survey) -> Floats | None:
    """None for a face that has colliders of its own."""
    if getattr(properties(face).colliders, "all_objects", ()):
        return None
    triangles = survey.face.triangles
    skin = Surface(survey.face.neutral, triangles[survey.roles[triangles[:, 0]] == Role.SKIN])
    return finger.cheek(skin, survey.features["mouth_corner.L"])
