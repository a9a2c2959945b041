"""What keeps a face's wrinkles from showing. It is quick enough for a panel."""

from enum import Enum, auto
from math import ceil, log2
from statistics import mean

from bpy.types import Object

from ..blender.meshes import multires_of
from ..rig.rigged import own_parts, properties
from . import modifiers, shading
from .modifiers import DISPLACEMENT, TENSION
from .relief_nodes import SOFT_BETWEEN

SCULPTED = "A face with a Multiresolution keeps its sculpted wrinkles, and gets no others."


class Lack(Enum):
    NOTHING = auto()
    BUMP = auto()  # the mesh shows the main lines, and bump would add the fine ones
    RESOLUTION = auto()  # it shows none
    MODIFIERS = auto()
    GROUP = auto()


def lack_of(face: Object) -> tuple[Lack, str]:
    """And what to say of it."""
    data, parts = properties(face), [part for part in own_parts(face) if modifiers.find(part, TENSION)]
    for group in data.wrinkle_strength_group, data.wrinkle_spacing_group:
        if group and group not in face.vertex_groups:
            return Lack.GROUP, f'There is no vertex group "{group}". Choose another.'
    if not parts and multires_of(face):
        return Lack.NOTHING, SCULPTED
    if not parts and face.override_library:
        return Lack.MODIFIERS, "Turn Wrinkles on in the file that this face is linked from."
    if not parts or not all(modifiers.find(part, DISPLACEMENT) for part in parts):
        return Lack.MODIFIERS, "A modifier of the wrinkles is missing. Press Redraw Wrinkles."
    for other in filter(None, map(modifiers.obstruction, parts)):
        return Lack.MODIFIERS, f'"{other.name}" comes before the skin\'s Tension. Press Redraw Wrinkles.'
    if any(any(shading.groups_of(part)) for part in parts):
        return Lack.NOTHING, "Material Preview and renders show the finest lines."
    if (levels := max(map(_levels_lacking, parts))) > 0:
        return Lack.RESOLUTION, (
            f"This mesh is too light to fold. Press Add to Material, or subdivide it {levels} more "
            f"{'time' if levels == 1 else 'times'} with a modifier."
        )
    return Lack.BUMP, "Add to Material brings the finer lines, and blood flow."


def _levels_lacking(part: Object) -> int:
    needed = ceil(log2(mean(SOFT_BETWEEN) / modifiers.find(part, TENSION).node_group["Skin"]["fineness"]))
    return needed - sum(m.levels for m in part.modifiers if m.type == "SUBSURF" and m.show_viewport)
