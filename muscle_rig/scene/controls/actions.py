"""Keyframing into a new Action, so that the artist's own is kept."""

from collections.abc import Iterable, Mapping, Sequence

import bpy
from bpy.types import ID, NlaTrack

from ...core.arrays import Floats
from ...core.errors import RigError
from ..blender.channels import Channel
from ..blender.timeline import go_to, time_of, time_stretch
from .finding import Control


def control_curves(controls: Sequence[Control], values: Floats) -> dict[Channel, Floats]:
    """values: (F, C)."""
    return {channel: curve for control, curve in zip(controls, values.T, strict=True) for channel in control.channels}


def is_animated(owner: ID) -> bool:
    animation = getattr(owner, "animation_data", None)  # an image has none
    return bool(animation and (animation.action or animation.nla_tracks))


def plays_plainly(owner: ID) -> bool:
    """Whether the owner's Action is played as it is keyframed, and can be replaced without changing what else is."""
    animation = owner.animation_data
    if animation is None or not animation.use_nla:
        return True
    blending = animation.action_influence, animation.action_blend_type, animation.action_extrapolation
    return blending == (1, "REPLACE", "HOLD") and not animation.use_tweak_mode and not _solo_track(owner)


def check_keyable(owners: Iterable[ID]) -> None:
    for owner in set(owners):
        if owner.library:
            raise RigError(
                f'"{owner.name}" is linked from a library, so its keyframes would not be saved. '
                "Make a library override of it, or drive the keys by bones or properties that have one."
            )
        if track := _solo_track(owner):
            raise RigError(
                f'The NLA track "{track.name}" of "{owner.name}" is solo, so new keyframes would not play. '
                "Turn off its star in the NLA editor."
            )


def keyframe(curves: Mapping[Channel, Floats], frames: Sequence[float], label: str) -> None:
    """Give each channel its values, (F,), at these frames of the scene. Other channels and frames play on as before."""
    scene = bpy.context.scene
    for owner in {channel.owner for channel in curves}:
        _start_action(owner, f"{owner.name} {label}")
    for channel, values in curves.items():
        for frame, value in zip(frames, values, strict=True):
            channel.set(float(value))
            channel.owner.keyframe_insert(channel.path, index=channel.index, frame=frame / time_stretch(scene))
    go_to(scene, time_of(scene))


def _solo_track(owner: ID) -> NlaTrack | None:
    animation = owner.animation_data
    return (
        next((track for track in animation.nla_tracks if track.is_solo), None)
        if animation and animation.use_nla
        else None
    )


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
