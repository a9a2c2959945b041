"""F-curves with a value at every frame of a long take, written in bulk."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Bools, Floats
from ...core.errors import RigError
from ..blender.channels import Channel
from ..blender.timeline import go_to, time_of, time_stretch
from .actions import keyframe

MAX_KEYFRAMES = 25_000_000  # 1.8 GB: two hours of 52 keys at 60 frames a second
_INTERPOLATIONS = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items
_CONSTANT, _LINEAR = (_INTERPOLATIONS[name].value for name in ("CONSTANT", "LINEAR"))


def check_keyframe_count(frame_count: int, curve_count: int) -> None:
    if frame_count * curve_count > MAX_KEYFRAMES:
        raise RigError(
            f"{frame_count:,} frames of {curve_count} curves are more than {MAX_KEYFRAMES:,} keyframes, "
            "which is the limit. Use a shorter take or a lower frame rate."
        )


def replace_curves(
    curves: Mapping[Channel, Floats], frames: range | Floats, label: str, is_held: Bools | bool = False
) -> None:
    """In a new Action, each channel has these values, (F,), and no other keyframes. Other channels play on."""
    keyframe({channel: values[:1] for channel, values in curves.items()}, [frames[0]], label)
    for channel, values in curves.items():
        fill_curve(_curve(channel), frames, values, is_held)
        channel.owner.animation_data.action.update_tag()
    go_to(bpy.context.scene, time_of(bpy.context.scene))


def fill_curve(curve: Any, frames: range | Floats, values: Floats, is_held: Bools | bool) -> None:
    """So that it has these values at these frames of the scene. is_held: each until the next, in place of a line."""
    times, changes = np.asarray(frames) / time_stretch(bpy.context.scene), np.diff(values) != 0
    needed = np.r_[True, changes] | np.r_[changes, True]  # a held value needs only its ends
    points = curve.keyframe_points
    points.clear()
    points.add(int(needed.sum()))
    points.foreach_set("co", np.c_[times, values][needed].astype(np.float32).ravel())
    points.foreach_set(
        "interpolation", np.where(np.broadcast_to(is_held, needed.shape)[needed], _CONSTANT, _LINEAR).astype(np.int32)
    )
    curve.mute, curve.extrapolation = False, "CONSTANT"
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    curve.update()


def _curve(channel: Channel) -> Any:
    action, index = channel.owner.animation_data.action, max(channel.index, 0)
    if bpy.app.version < (4, 4):
        return action.fcurves.find(channel.path, index=index)
    return action.fcurve_ensure_for_datablock(channel.owner, channel.path, index=index)
