"""The curves that turn the head and the eyeballs as a take does."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Matrix
from scipy.spatial.transform import Rotation

from ...core.arrays import Floats, Ints
from ...core.capture.matching import spelling
from ...core.capture.performance import HEAD, LEFT_EYE, RIGHT_EYE, Performance
from ...core.errors import RigError
from ...core.face.survey import Role, Survey
from ..blender.channels import Channel
from ..face.binding import Binding
from ..face.placement import lineage
from ..face.poses import read_pose
from ..face.skinning import deformation, deformer, parent_bone, world_matrix
from ..rig.rigged import Rigged, is_rigged

_NECK = np.array([0.0, 75.0, -55.0])  # canonical: where a head without a skeleton turns
EYES = {
    LEFT_EYE: (Role.LEFT_EYE, "left_eye_control", "left eye"),
    RIGHT_EYE: (Role.RIGHT_EYE, "right_eye_control", "right eye"),
}
_BUST = -450.0  # mm: a mesh that reaches lower is a body
_TURNED = 1.0  # mm: a key that moves an eyeball this far turns it


class HeadTurns:
    """A bone gets its rotation from rest. An object gets delta transforms, so that it keeps the artist's own."""

    def __init__(self, parts: list[Object], binding: Binding, to_canonical: Floats) -> None:
        self.curves: dict[Channel, Floats] = {}
        self._parts, self._binding, self._to_canonical = parts, binding, to_canonical
        head, bone = parts[binding.head_part], binding.head_bone
        self._armature, self._head_bone = (deformer(head), bone) if bone else parent_bone(head)
        self._motions: dict[Object, Floats] = {}  # of the objects, canonical, (F, 4, 4)

    def head_curves(self, rotations: Floats, control: str = "") -> dict[Channel, Floats]:
        self.turn_head(rotations, control)
        return self.finished()

    def head_channels(self, control: str) -> list[Channel]:
        """Those that a turn would keyframe."""
        return list(HeadTurns(self._parts, self._binding, self._to_canonical).head_curves(np.eye(3)[None], control))

    def to_world(self) -> Floats:
        """From the canonical frame, as the head is now."""
        pose = read_pose(self._parts, self._binding, bpy.context.evaluated_depsgraph_get())
        return pose.to_world @ np.linalg.inv(self._to_canonical)

    def unturned_to_world(self, rotation: Floats) -> Floats:
        """Likewise, about as it would be without this turn, (3, 3)."""
        return self.to_world() @ _about(_NECK, rotation.T[None])[0]

    def turn_head(self, rotations: Floats, control: str) -> None:
        """rotations: canonical, (F, 3, 3). control: the name of the bone to turn, if not the head's own."""
        if self._armature or control:
            self._turn_bone(self._armature, control or self._head_bone, rotations)
        else:
            roots = [part for part in self._parts if not set(lineage(part)[1:]) & set(self._parts)]
            self._motions = dict.fromkeys(roots, _about(_NECK, rotations))

    def finished(self) -> dict[Channel, Floats]:
        for obj, motions in self._motions.items():
            self._move_object(obj, motions)
        return self.curves

    def _turn_bone(self, armature: Object | None, name: str, rotations: Floats) -> None:
        bone = armature.pose.bones.get(name) if armature else None
        if armature is None or bone is None:
            raise RigError(f'The skeleton of "{self._parts[0].name}" has no bone "{name}". Choose another.')
        head = world_matrix(self._armature or armature) @ deformation(self._armature, self._head_bone)
        axes = np.linalg.solve(head @ np.array(bone.bone.matrix_local), self.to_world())[:3, :3]
        self._add(bone, dict(_rotation_curves(bone, "rotation", axes @ rotations @ np.linalg.inv(axes))))

    def _move_object(self, obj: Object, motions: Floats) -> None:
        if obj.rotation_mode == "AXIS_ANGLE":
            raise RigError(f'"{obj.name}" has no delta rotation in Axis Angle mode. Choose another rotation mode.')
        turn = obj.rotation_quaternion.normalized() if obj.rotation_mode == "QUATERNION" else obj.rotation_euler
        placed = np.array(Matrix.LocRotScale(obj.location, turn, obj.scale))
        to_parent = placed @ np.linalg.inv(self._to_canonical @ self._binding.to_face[self._parts.index(obj)])
        motions = to_parent @ motions @ np.linalg.inv(to_parent)
        shifts = (motions @ placed[:, 3] - placed[:, 3])[:, :3]
        curves = {Channel(obj, "delta_location", axis): shifts[:, axis] for axis in range(3)}
        self._add(obj, curves | dict(_rotation_curves(obj, "delta_rotation", motions[:, :3, :3])))

    def _add(self, mover: Object | PoseBone, curves: dict[Channel, Floats]) -> None:
        held = (c.enabled and c.influence and getattr(c, "target", None) and _turns(c) for c in mover.constraints)
        if any(held) or any(channel.driver() for channel in curves):
            raise RigError(
                f'A constraint or a driver turns "{mover.name}", so keyframes would not. '
                "Mute it, or name the bone that the animator turns as its control."
            )
        self.curves |= curves


class GazeTurns(HeadTurns):
    def __init__(self, parts: list[Object], binding: Binding, survey: Survey) -> None:
        super().__init__(parts, binding, survey.to_canonical)
        self._survey, self.warnings = survey, list[str]()

    def is_whole_body(self) -> bool:
        """Whether, for want of a bone, far more than the head would turn."""
        return self._armature is None and self._survey.face.neutral[:, 2].min() < _BUST

    def turn_eye(self, eye: str, rotations: Floats, settings: Any) -> str:
        """Returns why it was not turned, if so. settings: the capture's."""
        role, control, label = EYES[eye]
        vertices = np.flatnonzero(self._survey.roles == role)
        if getattr(settings, control):
            self._turn_bone(self._armature, getattr(settings, control), rotations)
        elif self._keys_turn(vertices):
            return f"The keys turn the {label} already, so its rotation was left out."
        elif bone := self._own_bone(vertices):
            self._turn_bone(*bone, rotations)
        elif (part := self._own_part(role)) is not None:
            obj, points = self._parts[part], self._survey.face.neutral[vertices]
            # Across, the cornea does not widen it; so the centre is a radius ahead of its back.
            centre = (points.min(axis=0) + points.max(axis=0)) / 2
            centre[1] = max(centre[1], points[:, 1].max() - np.ptp(points[:, 0]) / 2)
            self._motions[obj] = self._motions.get(obj, np.eye(4)) @ _about(centre, rotations)
            if self._binding.carriers[part] != part and is_rigged(self._parts[0]):
                self.warnings.append(f'"{obj.name}" now moves by itself. Build again before you simulate.')
        else:
            return f"The {label} has no bone or object of its own, so it was not turned."
        return ""

    def _keys_turn(self, vertices: Ints) -> bool:
        face = self._survey.face
        gazes = [key for key, name in enumerate(face.key_names) if spelling(name).startswith("eyelook")]
        return bool(np.abs(face.keys_of(vertices)[gazes].data).max(initial=0) > _TURNED)

    def _own_bone(self, vertices: Ints) -> tuple[Object | None, str] | None:
        """The bone that carries these vertices, but not the other eye."""
        survey, binding = self._survey, self._binding
        eyes = np.flatnonzero(np.isin(survey.roles, (Role.LEFT_EYE, Role.RIGHT_EYE)))
        own, both = (survey.face.skin_weights[some].sum(axis=0) for some in (vertices, eyes))
        for bone in np.flatnonzero((own > len(vertices) / 2) & (both < 1.1 * own)):
            if name := binding.bone_names[bone]:
                return deformer(self._parts[binding.bone_parts[bone]]), name
        return None

    def _own_part(self, role: Role) -> int | None:
        survey = self._survey
        roles = np.split(survey.roles[survey.welded], self._binding.starts[1:-1])
        return next((part for part, found in enumerate(roles) if np.mean(found == role) > 0.9), None)


class Turns(GazeTurns):
    """Of the head and the eyes, as a capture's settings ask."""

    def __init__(self, rigged: Rigged, performance: Performance, settings: Any) -> None:
        super().__init__(rigged.parts, rigged.built.binding, rigged.built.rig.survey)
        if settings.head and (rotations := performance.rotations(HEAD)) is not None:
            self.turn_head(rotations, settings.head_control)
        elif settings.head:
            self.warnings.append("The take does not turn the head.")
        for eye, (_, _, label) in EYES.items() if settings.eyes else ():
            if (rotations := performance.rotations(eye)) is None:
                self.warnings.append(f"The take does not turn the {label}.")
            elif reason := self.turn_eye(eye, rotations, settings):
                self.warnings.append(reason)
        self.finished()


def _turns(constraint: Any) -> bool:
    return constraint.type not in ("COPY_LOCATION", "COPY_SCALE", "CHILD_OF", "LIMIT_DISTANCE")


def _about(pivot: Floats, rotations: Floats) -> Floats:
    motions = np.tile(np.eye(4), (len(rotations), 1, 1))
    motions[:, :3, :3], motions[:, :3, 3] = rotations, pivot - rotations @ pivot
    return motions


def _rotation_curves(mover: Object | PoseBone, prefix: str, matrices: Floats) -> Iterator[tuple[Channel, Floats]]:
    rotations, mode = Rotation.from_matrix(matrices), mover.rotation_mode
    if mode == "QUATERNION":
        field, values = "quaternion", np.roll(rotations.as_quat(canonical=True), 1, axis=1)
    elif mode == "AXIS_ANGLE":
        field, values = "axis_angle", np.c_[rotations.magnitude(), rotations.as_rotvec()]
    else:
        field, values = "euler", np.unwrap(rotations.as_euler(mode.lower()), axis=0)[:, np.argsort(list(mode))]
    for index, curve in enumerate(values.T):
        yield Channel(mover.id_data, mover.path_from_id(f"{prefix}_{field}"), index), curve
