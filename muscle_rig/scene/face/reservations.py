"""What the artist should know about how their face was read."""

from collections.abc import Iterator, Sequence

import bpy
from bpy.types import Object

from .parts import neighbours, objection
from .shape_keys import key_blocks, rest_values, shapes
from .skinning import armature_modifiers

# These refine the surface or leave it alone, so what we read is still what the artist sees.
_HARMLESS = {
    *("ARMATURE", "SUBSURF", "SOLIDIFY", "MASK", "CORRECTIVE_SMOOTH", "TRIANGULATE", "EDGE_SPLIT", "WELD", "BEVEL"),
    *("DECIMATE", "WEIGHTED_NORMAL", "NORMAL_EDIT", "DATA_TRANSFER", "UV_PROJECT", "UV_WARP", "PARTICLE_SYSTEM"),
    *("COLLISION", "NODES"),
}
_APPROXIMATE = "The correction is added as usual, but contact there is only approximate."


def reservations(parts: Sequence[Object]) -> list[str]:
    """Sentences for the report on a face: objects left out, keys that do nothing, and motion that we do not see."""
    notes = [f"Left out: {reason}" for other in neighbours(parts[0]) if (reason := objection(other))]
    empty = [shape.name for shape in shapes(parts[0]) if not len(shape.moved)]
    muted = [block.name for block in key_blocks(parts[0]) if block.mute]
    for state, names in (("empty", empty), ("muted", muted)):
        if names:
            notes.append(f'These keys of "{parts[0].name}" are {state}, and do nothing to it: {", ".join(names)}.')
    if build := rest_values(parts[0], bpy.context.evaluated_depsgraph_get()):
        notes.append(f"These keys shape the body, and are taken as part of the neutral: {', '.join(build)}.")
    return notes + [note for part in parts for note in _unseen_motion(part)]


def _unseen_motion(part: Object) -> Iterator[str]:
    for modifier in part.modifiers:
        if modifier.show_viewport and modifier.type not in _HARMLESS:
            yield f'The simulation does not see what "{modifier.name}" does to "{part.name}". {_APPROXIMATE}'
    if any(m.type == "ARMATURE" and m.show_viewport and m.use_deform_preserve_volume for m in part.modifiers):
        yield f'"{part.name}" is skinned with Preserve Volume, which differs where bones blend. {_APPROXIMATE}'
    for skinning in armature_modifiers(part):
        bones = skinning.object.pose.bones if skinning.object and skinning.object.pose else ()
        if any(b.bone.bbone_segments > 1 and b.bone.use_deform and b.name in part.vertex_groups for b in bones):
            yield f'"{part.name}" has bendy bones, which the simulation takes as straight. {_APPROXIMATE}'
