"""F-curves, in every Blender's way of holding them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import bpy
from bpy.types import Object

from . import storage

_ROUNDING = 1e-5


def remove_curves(obj: Object, prefix: str) -> None:
    """The keyframes and drivers of the paths that begin so, and the animation data if they were all that it held."""
    animation = obj.animation_data
    if animation is None:
        return
    action, collections = animation.action, [animation.drivers, *_keyframed(animation)]
    ours = [(curves, curve) for curves in collections for curve in curves if curve.data_path.startswith(prefix)]
    for curves, curve in ours:
        curves.remove(curve)
    if not ours or any(map(len, collections)) or animation.nla_tracks:
        return
    # Blender puts an object's keyframes and its shape keys' into one action, each in its own slot.
    if action and len(getattr(action, "slots", ())) > 1 and animation.action_slot:
        action.slots.remove(animation.action_slot)
        action = None
    obj.animation_data_clear()
    storage.release(action)


def is_played(owner: Any, path: str) -> bool:
    """Whether a driver, the Action or an NLA strip that is not muted has a curve for it."""
    if (animation := owner.animation_data) is None:
        return False
    tracks = list(animation.nla_tracks) if animation.use_nla else []
    solo = [track for track in tracks if track.is_solo]
    strips = [strip for track in solo or tracks if not track.mute for strip in track.strips if not strip.mute]
    keyframed = (curves for holder in (strips if solo else [animation, *strips]) for curves in _keyframed(holder))
    found = (curves.find(path) for curves in (animation.drivers, *keyframed))
    return any(curve and not curve.mute and not (curve.group and curve.group.mute) for curve in found)


def all_curves(owner: Any) -> Iterator[Any]:
    """Its drivers, and the F-curves of its Action and its NLA strips."""
    if animation := owner.animation_data:
        yield from animation.drivers
        for holder in (animation, *(strip for track in animation.nla_tracks for strip in track.strips)):
            for curves in _keyframed(holder):
                yield from curves


def action_curves(action: Any) -> Iterator[tuple[int, Any]]:
    """Each with the number of its slot."""
    if bpy.app.version < (4, 4):
        return ((0, curve) for curve in action.fcurves)
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return ((bag.slot_handle, curve) for bag in bags for curve in bag.fcurves)


def unkeyframed_values(owner: Any) -> dict[tuple[str, int], float]:
    """Of the properties that its Action animates: those that were changed, and that the next frame will put back."""
    scene, values = bpy.context.scene, {}
    for curve in (curve for curves in _keyframed(owner.animation_data) for curve in curves):
        with suppress(ValueError, IndexError):  # the curve of something that is gone
            value = owner.path_resolve(curve.data_path)
            value = value[curve.array_index] if hasattr(value, "__len__") else value
            if isinstance(value, float) and abs(value - curve.evaluate(scene.frame_current_final)) > _ROUNDING:
                values[curve.data_path, curve.array_index] = value
    return values


def _keyframed(animation: Any) -> Iterator[Any]:
    """The collections of F-curves in the Action of animation data, or of a strip."""
    if animation.action and bpy.app.version < (4, 4):
        yield animation.action.fcurves
    elif animation.action and animation.action_slot:
        strips = (strip for layer in animation.action.layers for strip in layer.strips)
        yield from (bag.fcurves for strip in strips if (bag := strip.channelbag(animation.action_slot)))
