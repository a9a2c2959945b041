"""The controls w that the animator touches, and the pose b(w), j(w) that Blender makes of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, PoseBone, ShapeKey

from ...core.arrays import Floats
from ...core.errors import RigError
from ..blender.channels import Channel
from ..blender.meshes import mesh_of
from ..face.binding import Binding
from ..face.poses import ScenePose, read_pose
from ..face.skinning import deformer, world_matrix
from .tracing import Mover, Tracer, mover

_STEP = 0.005  # of a control's span. Blender works in single precision, so a finer step is less exact


@dataclass(frozen=True)
class Control:
    name: str
    channels: tuple[Channel, ...]  # set alike: a key and its namesakes on the other parts
    minimum: float  # may be infinite
    maximum: float
    span: float  # a change that counts as large
    key: int  # the key of the face whose weight it is, if it does nothing else; otherwise -1


class PoseDerivatives(NamedTuple):
    weights: Floats  # (C, K)
    bones: Floats  # (C, B, 3, 4)


def find_controls(parts: Sequence[Object], binding: Binding) -> list[Control]:
    """Undriven keys, then whatever drives the other keys and moves the face's bones. The head's motion is not one."""
    tracer = Tracer(_bone(parts[binding.head_part], binding.head_bone))
    key_of: dict[Channel, int] = {}
    for key, part, name in binding.sources():
        keys = mesh_of(parts[part]).shape_keys
        if not keys or name not in keys.key_blocks:
            raise RigError(f'"{parts[part].name}" no longer has the shape key "{name}". Precompute again.')
        if not keys.key_blocks[name].mute:
            key_of[Channel(keys, keys.key_blocks[name].path_from_id("value"))] = key
    for channel in sorted(key_of, key=lambda channel: channel.driver() is not None):
        tracer.follow_channel(channel)
    for part, name in zip(binding.bone_parts, binding.bone_names):
        # A part that nobody has animated as an object is not meant to be moved.
        animation = parts[part].animation_data
        tracer.follow_mover(_bone(parts[part], name), settable=bool(name or (animation and animation.action)))

    groups: dict[int | Channel, list[Channel]] = {}
    for channel in tracer.found:
        groups.setdefault(key_of.get(channel, channel), []).append(channel)
    size = binding.size * _scale(world_matrix(parts[0]) @ np.linalg.inv(binding.to_face[0]))
    return [
        _control(channels, size, key if isinstance(key, int) and tracer.read_by_drivers.isdisjoint(channels) else -1)
        for key, channels in groups.items()
    ]


def control_values(controls: Sequence[Control]) -> Floats:
    """w as it is now, (C,)."""
    return np.array([control.channels[0].get() for control in controls])


def set_controls(controls: Sequence[Control], values: Floats) -> None:
    """Pose the face, within the controls' limits. Nothing is keyframed."""
    for control, value in zip(controls, values, strict=True):
        limited = min(max(float(value), control.minimum), control.maximum)
        for channel in control.channels:
            if channel.get() != limited:
                channel.set(limited)


def pose_at(parts: Sequence[Object], binding: Binding, controls: Sequence[Control], values: Floats) -> ScenePose:
    """b(w) and j(w). The scene is left as it was."""
    with _restored(controls):
        set_controls(controls, values)
        return read_pose(parts, binding, bpy.context.evaluated_depsgraph_get())


def pose_derivatives(
    parts: Sequence[Object], binding: Binding, controls: Sequence[Control], values: Floats
) -> PoseDerivatives:
    """db/dw and dj/dw by central differences, one-sided at a limit. The scene is left as it was."""
    weights = np.zeros((len(controls), len(binding.key_names)))
    bones = np.zeros((len(controls), len(binding.bone_names), 3, 4))

    def probe(control: Control, value: float) -> tuple[float, ScenePose]:
        set_controls([control], np.array([value]))
        return control.channels[0].get(), read_pose(parts, binding, bpy.context.evaluated_depsgraph_get())

    with _restored(controls):
        set_controls(controls, values)
        for index, (control, value) in enumerate(zip(controls, control_values(controls))):
            if control.key >= 0:
                weights[index, control.key] = 1
                continue
            (low, before), (high, after) = (probe(control, value + sign * _STEP * control.span) for sign in (-1, 1))
            set_controls([control], np.array([value]))
            if high > low:
                weights[index] = (after.weights - before.weights) / (high - low)
                bones[index] = (after.bones - before.bones) / (high - low)
    return PoseDerivatives(weights, bones)


@contextmanager
def _restored(controls: Sequence[Control]) -> Iterator[None]:
    saved = [(channel, channel.get()) for control in controls for channel in control.channels]
    try:
        yield
    finally:
        for channel, value in saved:
            if channel.get() != value:
                channel.set(value)
        bpy.context.evaluated_depsgraph_get()  # so that the drivers put back what they drive


def _bone(part: Object, name: str) -> Mover:
    armature = deformer(part)
    return mover(armature, name) if armature and name else part


def _control(channels: list[Channel], face_size: float, key: int) -> Control:
    channel = channels[0]
    holder, field, _ = channel.locate()
    limits = np.array([c.limits() for c in channels] + list(_constrained(holder, field, channel.index)))
    low, high = float(limits[:, 0].max()), float(limits[:, 1].min())
    span = 1.0
    if field == "location":
        space = holder.id_data if isinstance(holder, PoseBone) else getattr(holder, "parent", None)
        span = 0.1 * face_size / (_scale(world_matrix(space)) if space else 1)
    if 0 < high - low < (np.inf if field == "location" else 1000):
        span = high - low
    name = getattr(holder, "name", channel.owner.name)
    if not isinstance(holder, ShapeKey):
        name += f": {field}" + (f"[{channel.index}]" if channel.index >= 0 else "")
    return Control(name, tuple(channels), low, high, span, key)


def _constrained(holder: Any, field: str, index: int) -> Iterator[tuple[float, float]]:
    """The ranges that Limit constraints give a channel."""
    kind = {"location": "LIMIT_LOCATION", "rotation_euler": "LIMIT_ROTATION", "scale": "LIMIT_SCALE"}.get(field)
    for limit in getattr(holder, "constraints", ()):
        if limit.type == kind and limit.enabled and limit.owner_space == "LOCAL" and limit.influence == 1:
            axis = "xyz"[index]
            low, high = (
                getattr(limit, f"{end}_{axis}")
                if getattr(limit, f"use_limit_{axis}" if field == "rotation_euler" else f"use_{end}_{axis}")
                else unlimited
                for end, unlimited in (("min", -np.inf), ("max", np.inf))
            )
            yield low, high


def _scale(matrix: Floats) -> float:
    return max(float(abs(np.linalg.det(matrix[:3, :3])) ** (1 / 3)), 1e-30)
