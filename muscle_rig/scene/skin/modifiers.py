"""The two modifiers of a part that wrinkles: one measures it before its Subdivision, and one displaces it last."""

from collections.abc import Iterable
from typing import Any

from bpy.types import NodeTree, Object

from ..blender import storage
from ..blender.keyframes import remove_curves
from ..blender.meshes import vertex_count
from ..blender.mirroring import mirror_of
from ..data.rig_formats import WRINKLES
from ..face.deformations import CHANGE_VERTICES, SKIN_STAGE, skin_stage
from ..playback import display
from .relief_nodes import OWN_VERTICES
from .tension_nodes import BLOOD

TENSION, DISPLACEMENT = "Tension", "Wrinkles"
_RENUMBER = {*CHANGE_VERTICES, "MIRROR", "REMESH", "BOOLEAN", "BUILD", "SCREW", "SKIN", "WIREFRAME"}


def find(part: Object, stage: str) -> Any:
    return next((modifier for modifier in part.modifiers if skin_stage(modifier) == stage), None)


def made_from(part: Object, stage: str) -> str:
    modifier = find(part, stage)
    return modifier.node_group["made_from"] if modifier else ""


def stamped(tree: NodeTree, stage: str, source: str) -> NodeTree:
    tree[SKIN_STAGE], tree["made_from"] = stage, source
    storage.stamp(tree, WRINKLES)
    return tree


def attach(part: Object, face: Object, tree: NodeTree) -> None:
    stage = tree[SKIN_STAGE]
    modifier = find(part, stage)
    if is_new := modifier is None:
        active = part.modifiers.active
        modifier = part.modifiers.new(f"Muscle Rig {stage}", "NODES")
        modifier.show_in_editmode = modifier.show_group_selector = modifier.show_expanded = False
        part.modifiers.active = active or modifier
    earlier, modifier.node_group = modifier.node_group, tree
    storage.release(earlier)
    if stage == DISPLACEMENT:
        display.set_input(modifier, OWN_VERTICES, vertex_count(part))
        if is_new:
            modifier.use_pin_to_last = True  # so that a Subdivision that is added later comes before it
    elif is_new:
        display.follow(modifier, face)


def obstruction(part: Object) -> Any:
    """A modifier that changes the vertices before the tension is measured, or None."""
    tension = find(part, TENSION)
    before = part.modifiers[: part.modifiers.find(tension.name)] if tension else ()
    return next((modifier for modifier in before if modifier.type in _RENUMBER and modifier != mirror_of(part)), None)


def put_in_order(part: Object) -> None:
    """The tension comes as late as it can, so that it sees what bones do."""
    if (other := obstruction(part)) and not part.override_library:
        part.modifiers.move(part.modifiers.find(find(part, TENSION).name), part.modifiers.find(other.name))


def mend(part: Object) -> None:
    if (tension := find(part, TENSION)) and not tension.node_group.library:
        storage.restore_holders(tension.node_group)


def set_blood(parts: Iterable[Object], blood: Object | None) -> None:
    for modifier in filter(None, (find(part, TENSION) for part in parts)):
        earlier = display.get_input(modifier, BLOOD)
        display.set_input(modifier, BLOOD, blood)
        modifier.node_group = modifier.node_group  # or Blender does not notice the new dependency
        storage.release(earlier)


def detach(part: Object) -> None:
    set_blood([part], None)
    for modifier in filter(None, (find(part, stage) for stage in (TENSION, DISPLACEMENT))):
        tree = modifier.node_group
        remove_curves(part, modifier.path_from_id())
        part.modifiers.remove(modifier)
        storage.release(tree)
