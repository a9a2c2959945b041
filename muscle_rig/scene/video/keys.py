"""The keys that a video may set."""

import re

from bpy.types import Object, ShapeKey

from ...core.arrays import Floats
from ..blender.channels import Channel
from ..capture.keys import keyed_parts, matched_keys
from ..face.binding import Binding
from ..face.shape_keys import key_blocks
from ..playback.baked_keys import value_channel
from ..sample.acting import correctives

_SHORT = len("_aa")  # an ending that could be alike by chance


def expression_keys(face: Object, parts: list[Object], binding: Binding) -> dict[str, ShapeKey]:
    """By their names in the survey. Left out: what gives the character its build, correctives, and muted keys."""
    spared, blocks = correctives(face), [{block.name: block for block in key_blocks(part)} for part in parts]
    found = {binding.key_names[key]: blocks[part][name] for key, part, name in binding.sources()[::-1]}
    usable = (name for name in binding.key_names if name in found and name not in binding.rest_values)
    return {name: found[name] for name in usable if not found[name].mute and found[name].name not in spared}


def key_weights(face: Object, names: list[str], weights: Floats) -> dict[Channel, Floats]:
    """For these keys, and for their fellows on the teeth and the other parts. weights: (F, K)."""
    parts = keyed_parts(face)
    columns = {key.channel: key.columns for key in matched_keys(parts, names)}
    # Some tools put a word of their own before the name, as in "teeth.t_MouthOpen" for "face.MouthOpen".
    endings = {"_" + re.sub(r"^.*\.(?=\w{3})", "", name): column for column, name in enumerate(names)}
    for block in (block for part in parts if part != face for block in key_blocks(part)):
        if found := [ending for ending in endings if block.name.endswith(ending) and len(ending) > _SHORT]:
            columns.setdefault(value_channel(block), [endings[max(found, key=len)]])
    return {channel: weights[:, own].mean(1).clip(*channel.limits()) for channel, own in columns.items()}
