"""F-curves with a value at every frame of a long take, written in bulk."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Floats
from ..core.errors import RigError
from .actions import keyframe
from .channels import Channel

MAX_KEYFRAMES = 25_000_000  # 1.8 GB: two hours of 52 keys at 60 frames a second
_LINEAR = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items["LINEAR"].value


def check_keyframe_count(frame_count: int, curve_count: int) -> None:
    if frame_count * curve_count > MAX_KEYFRAMES:
        raise RigError(
            f"{frame_count:,} frames of {curve_count} curves are more than {MAX_KEYFRAMES:,} keyframes, "
            "which is the limit. Use a shorter take or a lower frame rate."
        )


def replace_curves(curves: Mapping[Channel, Floats], frames: range, label: str) -> None:
    """In a new Action, each channel has these values, (F,), and no other keyframes. Other channels play on."""
    keyframe({channel: values[:1] for channel, values in curves.items()}, frames[:1], label)
    times = np.arange(frames.start, frames.stop)
    for channel, values in curves.items():
        changes = np.diff(values) != 0
        needed = np.r_[True, changes] | np.r_[changes, True]  # a held value needs only its ends
        curve = _curve(channel)
        points = curve.keyframe_points
        points.clear()
        points.add(int(needed.sum()))
        points.foreach_set("co", np.c_[times, values][needed].astype(np.float32).ravel())
        points.foreach_set("interpolation", np.full(len(points), _LINEAR, np.int32))
        curve.mute, curve.extrapolation = False, "CONSTANT"
        for modifier in list(curve.modifiers):
            curve.modifiers.remove(modifier)
        curve.update()
        channel.owner.animation_data.action.update_tag()
    scene = bpy.context.scene
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


def _curve(channel: Channel) -> Any:
    action, index = channel.owner.animation_data.action, max(channel.index, 0)
    if bpy.app.version < (4, 4):
        return action.fcurves.find(channel.path, index=index)
    return action.fcurve_ensure_for_datablock(channel.owner, channel.path, index=index)
