"""Keyframes the sample take on a face."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import bpy
import numpy as np
from bpy.types import ID, Collection, Object, Scene

from ...core.arrays import Floats
from ...core.capture.sample_take import TELLING, SampleTake, sample_take
from ..blender.channels import Channel
from ..blender.keyframes import is_played
from ..blender.meshes import mesh_of
from ..blender.timeline import frame_rate
from ..capture.keys import matched_keys
from ..controls.actions import is_animated
from ..controls.dense_curves import replace_curves
from ..controls.tracing import Tracer
from ..face.shape_keys import key_blocks
from ..playback.baked_keys import value_channel
from ..rig.rigged import properties
from .finger import add_finger, pressing

_LABEL = "Try It"


def has_acting(face: Object) -> bool:
    """Whether its keys have keyframes. Quick enough for a panel, since it does not follow their drivers."""
    keys = mesh_of(face).shape_keys
    return bool(keys) and is_animated(keys)


def has_animated_controls(face: Object) -> bool:
    tracer = Tracer(face)
    for block in key_blocks(face):
        tracer.follow_channel(value_channel(block))
    return any(is_played(channel.owner, channel.path) and not channel.driver() for channel in tracer.found)


def correctives(face: Object) -> set[str]:
    """The keys that others of its keys drive."""
    channels = {block.name: value_channel(block) for block in key_blocks(face)}
    return {
        name
        for name, channel in channels.items()
        if (driver := channel.driver()) and any("key_blocks" in own.targets[0].data_path for own in driver.variables)
    }


def scene_take(scene: Scene) -> SampleTake:
    return sample_take(frame_rate(scene))


def key_weights(
    parts: list[Object], take: SampleTake, gestures: Mapping[str, Mapping[str, float]]
) -> dict[Channel, Floats]:
    """For the gestures' keys, and their namesakes on the other parts; each (F,)."""
    totals: dict[str, Floats] = defaultdict(lambda: np.zeros(len(take.head)))
    for gesture, weights in gestures.items():
        for name, weight in weights.items():
            totals[name] += weight * take.gestures[gesture]
    rows = np.array(list(totals.values())).clip(0, 1)
    keys = matched_keys(parts, list(totals))
    return {key.channel: rows[key.columns].mean(axis=0).clip(*key.channel.limits()) for key in keys}


def add_collider(
    face: Object, home: Collection, take: SampleTake, touch: Floats, to_world: Floats
) -> dict[Channel, Floats]:
    """A finger, among the face's colliders. Returns its curves."""
    data = properties(face)
    if data.colliders is None:
        data.colliders = bpy.data.collections.new("Props")
        home.children.link(data.colliders)
    return pressing(add_finger(data.colliders), touch, take.finger, to_world)


def act(curves: Mapping[Channel, Floats], take: SampleTake, scene: Scene, may_trim: bool) -> range:
    """From the scene's first frame; it then shows the most telling one. may_trim: the scene may end with the take."""
    frames = range(scene.frame_start, scene.frame_start + len(take.head))
    replace_curves(curves, frames, _LABEL)
    scene.frame_end = frames[-1] if may_trim else max(scene.frame_end, frames[-1])
    scene.frame_set(frames[0] + round(TELLING * frame_rate(scene)))
    return frames


def is_still(objects: Iterable[Object]) -> bool:
    owners = (own for obj in objects for own in (obj, obj.data, getattr(obj.data, "shape_keys", None)) if own)
    return not any(map(is_animated, owners))


def plays_sample(owner: ID) -> bool:
    action = owner.animation_data and owner.animation_data.action
    return bool(action) and _LABEL in action.name
