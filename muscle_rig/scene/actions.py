"""Keyframing into a new Action, so that the artist's own is kept."""

from collections.abc import Mapping, Sequence

import bpy
from bpy.types import ID

from ..core.arrays import Floats
from .channels import Channel
from .controls import Control


def control_curves(controls: Sequence[Control], values: Floats) -> dict[Channel, Floats]:
    """values: (F, C)."""
    return {channel: curve for control, curve in zip(controls, values.T, strict=True) for channel in control.channels}


def is_animated(owner: ID) -> bool:
    animation = owner.animation_data
    return bool(animation and (animation.action or animation.nla_tracks))


def keyframe(curves: Mapping[Channel, Floats], frames: Sequence[int], label: str) -> None:
    """Give each channel its values, (F,), at the frames. Other channels and other frames play on as before."""
    for owner in {channel.owner for channel in curves}:
        _start_action(owner, f"{owner.name} {label}")
    for channel, values in curves.items():
        for frame, value in zip(frames, values, strict=True):
            channel.set(float(value))
            channel.owner.keyframe_insert(channel.path, index=channel.index, frame=frame)
    scene = bpy.context.scene
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


def _start_action(owner: ID, name: str) -> None:
    """A copy of the owner's Action, or an empty one. The old one gets a fake user, so that it is saved."""
    animation = owner.animation_data_create()
    animation.use_tweak_mode = False  # while a strip is being tweaked, the Action cannot be replaced
    old, slot = animation.action, getattr(animation, "action_slot", None)
    new = old.copy() if old else bpy.data.actions.new(name)
    new.name, new.use_fake_user = name, False
    animation.action = new
    if old and not old.library:
        old.use_fake_user = True
    if slot:
        animation.action_slot = new.slots[slot.identifier]
