"""What the artist should know about how their face was read."""

from collections.abc import Iterator, Sequence

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ..blender.meshes import gather, multires_of, own_basis
from ..blender.mirroring import mirror_of, reflections
from .parts import neighbours, objection
from .shape_keys import key_blocks, rest_values, shapes

# These refine the surface or leave it alone, so what we read is still what the artist sees.
_HARMLESS = {
    *("ARMATURE", "SUBSURF", "SOLIDIFY", "MASK", "CORRECTIVE_SMOOTH", "TRIANGULATE", "EDGE_SPLIT", "WELD", "BEVEL"),
    *("DECIMATE", "WEIGHTED_NORMAL", "NORMAL_EDIT", "DATA_TRANSFER", "UV_PROJECT", "UV_WARP", "PARTICLE_SYSTEM"),
    *("COLLISION", "NODES", "MIRROR", "MULTIRES", "LATTICE"),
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


def split_seams(parts: Sequence[Object]) -> Iterator[str]:
    """A Mirror merges what lies on its plane in each pose, so a key can change the number of vertices."""
    for part in filter(mirror_of, parts):
        rest, names = own_basis(part), []
        merged = [own.is_merged for own in reflections(part, rest)]
        for block in key_blocks(part):
            keyed: Floats = (
                rest
                + gather(block.points, "co", np.float32, 3)
                - gather(block.relative_key.points, "co", np.float32, 3)
            )
            if not all(np.array_equal(own.is_merged, other) for own, other in zip(reflections(part, keyed), merged)):
                names += [block.name] * (not block.vertex_group)
        if names:
            yield (
                f'These keys of "{part.name}" split or join its Mirror\'s seam, and no correction is shown while they '
                f"do: {', '.join(names)}. Keep the seam on the plane in each, or raise the Mirror's Merge distance."
            )


def _unseen_motion(part: Object) -> Iterator[str]:
    for modifier in part.modifiers:
        if modifier.show_viewport and modifier.type not in _HARMLESS:
            yield f'The simulation does not see what "{modifier.name}" does to "{part.name}". {_APPROXIMATE}'
    if multires_of(part):
        yield f'"{part.name}" has a Multiresolution, whose sculpt takes the place of wrinkles.'
    for hair in (obj for obj in bpy.context.view_layer.objects if obj.type == "CURVES" and obj.data.surface == part):
        if _deforms_on_surface(hair):
            yield f'The hair "{hair.name}" rides on the corrected skin.'
        else:
            yield f'The hair "{hair.name}" follows neither keys nor flesh. Give it a Deform Curves on Surface node.'


def _deforms_on_surface(hair: Object) -> bool:
    trees = [modifier.node_group for modifier in hair.modifiers if getattr(modifier, "node_group", None)]
    for tree in trees:
        trees += [
            node.node_tree for node in tree.nodes if node.type == "GROUP" and node.node_tree not in (None, *trees)
        ]
    return any(node.type == "DEFORM_CURVES_ON_SURFACE" for tree in trees for node in tree.nodes)
