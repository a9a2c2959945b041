"""The keys that a video may set."""

from bpy.types import Object, ShapeKey

from ..face.binding import Binding
from ..face.shape_keys import key_blocks
from ..sample.acting import correctives


def expression_keys(face: Object, parts: list[Object], binding: Binding) -> dict[str, ShapeKey]:
    """By their names in the survey. Left out: what gives the character its build, correctives, and muted keys."""
    spared, blocks = correctives(face), [{block.name: block for block in key_blocks(part)} for part in parts]
    found = {binding.key_names[key]: blocks[part][name] for key, part, name in binding.sources()[::-1]}
    usable = (name for name in binding.key_names if name in found and name not in binding.rest_values)
    return {name: found[name] for name in usable if not found[name].mute and found[name].name not in spared}
