"""Moving the whole head: by its bone where it has one, and by its objects for whatever the bone cannot do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Euler, Matrix, Quaternion

from ...core.arrays import Floats
from ...core.errors import RigError
from ..blender.channels import Channel
from ..face.placement import lineage
from ..face.skinning import deformer, parent_bone, world_matrix
from ..rig.rigged import Rigged
from ..session import session

_CLOSE = 0.1  # mm, at a head's radius
_RADIUS = 100.0
_ROTATIONS = {"QUATERNION": ("rotation_quaternion", 4), "AXIS_ANGLE": ("rotation_axis_angle", 4)}
_TRIAL = np.array(Matrix.Translation((10, 10, 10)) @ Matrix.Rotation(0.1, 4, (1, 1, 1)))


class Head:
    def __init__(self, rigged: Rigged, control: str) -> None:
        """control: the name of the bone to move, if not the head's own."""
        self._rigged, binding = rigged, rigged.built.binding
        part = rigged.parts[binding.head_part]
        armature, name = (deformer(part), binding.head_bone) if binding.head_bone else parent_bone(part)
        if control and not (armature and control in armature.pose.bones):
            raise RigError(f'The skeleton of "{part.name}" has no bone "{control}". Choose another Head Control.')
        objects = list(dict.fromkeys([*rigged.parts, *filter(None, [armature])]))
        self._roots = [obj for obj in objects if not set(lineage(obj)[1:]) & set(objects)]
        self._bones = [armature.pose.bones[control or name]] if armature else []
        self._every = _channels([*self._bones, *self._roots])
        self._try()

    def owns(self, channel: Channel) -> bool:
        return channel in self._every

    @property
    def channels(self) -> list[Channel]:
        """Those that `place` sets."""
        return _channels([*self._bones, *self._roots])

    def place(self, to_world: Floats) -> None:
        """to_world: what `Rigged.to_world` is to be. Nothing is keyframed."""
        self._set(to_world)
        bpy.context.view_layer.update()

    def curves(self, frames: Sequence[int], placements: Sequence[Floats]) -> dict[Channel, Floats]:
        """The values that put the head in its place at each frame. The scene's frame is left at the last."""
        channels, rows = self.channels, list[list[float]]()
        with session.unwatched(), self._restored():
            for frame, to_world in zip(frames, placements, strict=True):
                bpy.context.scene.frame_set(frame)
                for channel, value in zip(channels, rows[-1] if rows else ()):
                    if channel.get() != value:  # setting one has the mesh evaluated again
                        channel.set(value)  # so that angles go on from the frame before, without a flip
                self._set(to_world)
                rows.append([channel.get() for channel in channels])
        return dict(zip(channels, np.transpose(rows)))

    def _set(self, to_world: Floats) -> None:
        for movers in filter(None, (self._bones, self._roots)):
            motion = to_world @ np.linalg.inv(self._to_world())
            for mover in movers:
                _move(mover, motion)

    def _try(self) -> None:
        """Find out what it takes: constraints, drivers and connected bones do not let a head go everywhere."""
        roots, wanted = self._roots, self._to_world() @ _TRIAL
        for tried in ([], roots) if self._bones else (roots,):
            self._roots = tried
            with session.unwatched(), self._restored():
                self.place(wanted)
                miss = (np.linalg.solve(wanted, self._to_world()) - np.eye(4)) * (_RADIUS, _RADIUS, _RADIUS, 1)
            if np.abs(miss).max() < _CLOSE:
                return
        raise RigError(
            f'The head of "{self._rigged.face.name}" cannot be moved: a constraint or a driver holds it. '
            "Mute that, choose a Head Control, or set Head to My Track."
        )

    def _to_world(self) -> Floats:
        return self._rigged.to_world(bpy.context.evaluated_depsgraph_get())

    @contextmanager
    def _restored(self) -> Iterator[None]:
        saved = [(channel, channel.get()) for channel in self._every]
        try:
            yield
        finally:
            for channel, value in saved:
                channel.set(value)
            bpy.context.view_layer.update()


def _channels(movers: Sequence[Object | PoseBone]) -> list[Channel]:
    return [
        Channel(mover.id_data, mover.path_from_id(field), index)
        for mover in movers
        for field, count in (("location", 3), _ROTATIONS.get(mover.rotation_mode, ("rotation_euler", 3)))
        if not (field == "location" and isinstance(mover, PoseBone) and mover.bone.use_connect)
        for index in range(count)
    ]


def _move(mover: Object | PoseBone, motion: Floats) -> None:
    """By a rigid motion of the world, (4, 4). The scale is not touched."""
    is_bone = isinstance(mover, PoseBone)
    placed = world_matrix(mover.id_data) @ np.array(mover.matrix if is_bone else np.eye(4))
    before = mover.matrix_basis.copy()
    after = before @ Matrix(np.linalg.solve(placed, motion @ placed))
    if not (is_bone and mover.bone.use_connect):
        mover.location = np.add(mover.location, after.translation - before.translation)
    turn = after.decompose()[1] @ before.decompose()[1].inverted()
    if not is_bone and mover.rotation_mode != "AXIS_ANGLE":  # a capture turns an object by its delta, which comes last
        delta = _delta_rotation(mover)
        turn = delta.inverted() @ turn @ delta
    if mover.rotation_mode == "QUATERNION":
        mover.rotation_quaternion = (turn if turn.w > 0 else -turn) @ mover.rotation_quaternion
    elif mover.rotation_mode == "AXIS_ANGLE":
        angle, *axis = mover.rotation_axis_angle
        axis, angle = (turn @ Matrix.Rotation(angle, 3, axis).to_quaternion()).to_axis_angle()
        mover.rotation_axis_angle = (angle, *axis)
    else:
        angles = mover.rotation_euler
        mover.rotation_euler = (turn @ angles.to_quaternion()).to_euler(mover.rotation_mode, angles)


def _delta_rotation(obj: Object) -> Quaternion:
    if obj.rotation_mode == "QUATERNION":
        return obj.delta_rotation_quaternion.normalized()
    return Euler(obj.delta_rotation_euler, obj.rotation_mode).to_quaternion()
