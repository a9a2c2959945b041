"""Keeping the head on its neck: a bone that has a parent may turn freely, but shift only a little."""

from typing import Any

import numpy as np
from bpy.types import Object, PoseBone
from scipy.spatial.transform import Rotation

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.geometry.alignment import transformed
from ..blender.channels import Channel
from ..controls.head_motion import Head
from ..face.placement import lineage

REACH = 30.0  # mm at life size: about what a neck gives, and what the rig's joint may be off the actor's
_MOST_TURN = np.radians(60)


class Neck:
    def __init__(self, head: Head, to_world: Floats) -> None:
        """to_world: as `Rigged.to_world` is now."""
        self._to_world, self._unit = to_world, float(np.cbrt(np.linalg.det(to_world[:3, :3])))
        bones = [channel for channel in head.channels if isinstance(channel.locate()[0], PoseBone)]
        self._bone: Any = bones[0].locate()[0] if bones else None
        # A connected bone has no location, and a root bone takes the body along.
        has_neck = self._bone and self._bone.parent
        self._shifts = [channel for channel in bones if has_neck and channel.locate()[1] == "location"]

    def moves_camera(self, wanted: Floats, camera: Object) -> bool:
        """Whether the camera should come to the head, rather than the head go where it is wanted, (4, 4)."""
        if self._bone is None:
            return False
        motion, joint = wanted @ np.linalg.inv(self._to_world), self._in_world(self._bone)[:3, 3]
        way = transformed(motion, joint) - joint
        if np.linalg.norm(way) < REACH * self._unit and Rotation.from_matrix(motion[:3, :3]).magnitude() < _MOST_TURN:
            return False
        if _is_free(camera) or not self._shifts:
            return _is_free(camera)
        x, y, z = way
        raise RigError(
            f'To meet the plate the head would have to leave its neck, and the camera "{camera.name}" is animated, '
            f"constrained or locked. Move the character by ({x:.3f}, {y:.3f}, {z:.3f}) and turn it as the actor "
            "is turned, or choose its root bone as Head Control."
        )

    def held(self, curves: dict[Channel, Floats], frames: list[int]) -> tuple[dict[Channel, Floats], list[int]]:
        """The head's curves with no shift beyond reach, and the frames in which it was cut short."""
        if not self._shifts:
            return curves, []
        shifts = np.array([curves[channel] for channel in self._shifts])
        seat = self._in_world(self._bone) @ np.linalg.inv(self._bone.matrix_basis)
        excess = (np.linalg.norm(seat[:3, :3] @ shifts, axis=0) / (REACH * self._unit)).clip(1)
        return curves | dict(zip(self._shifts, shifts / excess)), np.compress(excess > 1, frames).tolist()

    @staticmethod
    def _in_world(bone: PoseBone) -> Floats:
        return np.array(bone.id_data.matrix_world @ bone.matrix)


def _is_free(camera: Object) -> bool:
    """A camera that is tracked, rigged or locked is where the artist wants it."""
    if camera.library or any(camera.lock_location) or any(camera.lock_rotation):
        return False
    for obj in lineage(camera):
        data = obj.animation_data
        if obj.constraints or (data and (data.action or data.drivers or data.nla_tracks)):
            return False
    return camera.parent is None or camera.parent_type == "OBJECT"
