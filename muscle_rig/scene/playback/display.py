"""The modifier that shows the correction. It comes early in each part's stack, so bones move the correction too."""

from typing import Any

import numpy as np
from bpy.types import NodeTree, Object

from ..blender import storage
from ..blender.keyframes import remove_curves
from ..blender.meshes import mesh_of, multires_of
from ..blender.mirroring import mirror_of
from ..face.deformations import skin_stage
from ..rig.overrides import make_editable
from ..rig.rigged import Rigged, own_parts, properties
from .cages import CAGE, fits, new_cage
from .frame_store import stored_vertices
from .player import FIRST_VERTEX, FRAME_STATES, GAP_STATES, INFLUENCE, INFLUENCE_GROUP

_NAME = "Muscle Rig"
_MOVE_NO_VERTEX = (
    "UV_",
    "VERTEX_WEIGHT_",
    "NORMAL_EDIT",
    "WEIGHTED_NORMAL",
    "DATA_TRANSFER",
    "TRIANGULATE",
    "COLLISION",
)


def find_modifier(part: Object) -> Any:
    """Known by its node group, because the artist may rename it."""
    return next((m for m in part.modifiers if "rows" in (getattr(m, "node_group", None) or {})), None)


def show_store(rigged: Rigged, player: NodeTree) -> None:
    """Make it the face's frame store, and play it on every part that it moves."""
    face, starts = rigged.face, rigged.built.binding.starts
    counts = np.diff(np.searchsorted(stored_vertices(rigged), starts))
    for part, start, count in zip(rigged.parts, starts, counts):
        if count or part == face or find_modifier(part):
            _attach(part, face, player, int(start))
    swap_store(face, player)
    set_states(face, "", GAP_STATES)


def swap_store(face: Object, player: NodeTree) -> None:
    """Another form of the same frames: the modifiers stay as the artist has them."""
    for part in own_parts(face):
        if modifier := find_modifier(part):
            modifier.node_group = player
            make_editable(part)
    old, properties(face).frame_store = properties(face).frame_store, player
    storage.release(old)


def remove_modifier(part: Object) -> None:
    """With the keyframes and the driver of its Influence."""
    modifier = find_modifier(part)
    if modifier:
        cage = get_input(modifier, CAGE) if _has_input(modifier, CAGE) else None
        remove_curves(part, modifier.path_from_id())
        part.modifiers.remove(modifier)
        storage.release(cage)


def get_states(face: Object, name: str = FRAME_STATES) -> str:
    """Of the frames, or of the gaps between them."""
    modifier = find_modifier(face)
    return get_input(modifier, name) if _has_input(modifier, name) else ""


def set_states(face: Object, states: str, name: str = FRAME_STATES) -> bool:
    """Writes nothing if nothing changes. Returns whether anything did."""
    modifiers = [modifier for modifier in _with_input(face, name) if get_input(modifier, name) != states]
    for modifier in modifiers:
        set_input(modifier, name, states)
    return bool(modifiers)


def obstruction(face: Object, in_render: bool = False) -> str:
    """What to say of a modifier that comes before ours, which adds nothing to a mesh that it does not know."""
    for part in own_parts(face):
        ours, keys = find_modifier(part), mesh_of(part).shape_keys
        if keys and not keys.use_relative:
            return f'The shape keys of "{part.name}" are absolute, and are not corrected. Turn on Relative.'
        for other in part.modifiers[_place(part, ours) : part.modifiers.find(ours.name)] if ours else ():
            if (other.show_render or (other.show_viewport and not in_render)) and not other.type.startswith(
                _MOVE_NO_VERTEX
            ):
                return (
                    f'"{other.name}" comes before "{ours.name}" on "{part.name}", so the plain keys are shown wherever '
                    f'it changes the mesh. Move "{ours.name}" to the top of the modifiers, or press Simulate.'
                )
    return ""


def influence_property(modifier: Any) -> tuple[Any, str]:
    """The owner and the path, for `layout.prop` and `keyframe_insert`."""
    return _input(modifier, INFLUENCE)


def get_influence(face: Object) -> float:
    modifier = find_modifier(face)
    return get_input(modifier, INFLUENCE) if modifier else 1.0


def set_influence(face: Object, value: float) -> None:
    if modifier := find_modifier(face):
        set_input(modifier, INFLUENCE, value)


def get_influence_group(face: Object) -> str:
    modifier = find_modifier(face)
    return get_input(modifier, INFLUENCE_GROUP) if modifier else ""


def set_influence_group(face: Object, name: str) -> None:
    for modifier in _with_input(face, INFLUENCE_GROUP):
        set_input(modifier, INFLUENCE_GROUP, name)


def follow(modifier: Any, face: Object) -> None:
    """Give another modifier the Influence and the current frames of the face's."""
    set_input(modifier, INFLUENCE_GROUP, get_influence_group(face))
    set_input(modifier, FRAME_STATES, get_states(face))
    set_input(modifier, INFLUENCE, get_influence(face))
    if find_modifier(face):
        _drive_influence(modifier, face)


def _with_input(face: Object, name: str) -> list[Any]:
    ours = (m for part in own_parts(face) for m in part.modifiers if m == find_modifier(part) or skin_stage(m))
    return [modifier for modifier in ours if _has_input(modifier, name)]


def _attach(part: Object, face: Object, player: NodeTree, first_vertex: int) -> None:
    modifier = find_modifier(part)
    is_new = modifier is None
    if is_new:
        active = part.modifiers.active
        modifier = part.modifiers.new(_NAME, "NODES")
        modifier.show_in_editmode = modifier.show_group_selector = False
        part.modifiers.active = active or modifier
    earlier = get_input(modifier, CAGE) if modifier.node_group and _has_input(modifier, CAGE) else None
    modifier.node_group = player
    set_input(modifier, FIRST_VERTEX, first_vertex)
    if _has_input(modifier, CAGE) and not (multires_of(part) and fits(earlier, part, player["build_id"])):
        set_input(modifier, CAGE, new_cage(part, player["build_id"]) if multires_of(part) else None)
        modifier.node_group = player  # or Blender does not notice the new dependency
    storage.release(earlier)
    position, place = part.modifiers.find(modifier.name), _place(part, modifier)
    if position != place and not part.override_library:
        part.modifiers.move(position, place)
    if is_new and part != face:
        _drive_influence(modifier, face)


def _place(part: Object, ours: Any) -> int:
    """First in the stack, or just after what makes the mesh whole or must come first."""
    leader = multires_of(part) if _has_input(ours, CAGE) and multires_of(part) else mirror_of(part)
    return [modifier for modifier in part.modifiers if modifier != ours].index(leader) + 1 if leader else 0


def _drive_influence(modifier: Any, face: Object) -> None:
    driver = modifier.id_data.driver_add(_influence_path(modifier)).driver
    driver.type = "SUM"
    target = driver.variables.new().targets[0]
    target.id, target.data_path = face, _influence_path(find_modifier(face))


def _influence_path(modifier: Any) -> str:
    owner, path = influence_property(modifier)
    return owner.path_from_id() + (path if path.startswith("[") else f".{path}")


def _has_input(modifier: Any, name: str) -> bool:
    """A linked player stays in the format that its library has."""
    return bool(modifier) and name in modifier.node_group.interface.items_tree


def _input(modifier: Any, name: str) -> tuple[Any, str]:
    identifier = modifier.node_group.interface.items_tree[name].identifier
    if hasattr(modifier, "properties"):  # Blender 5.2
        return getattr(modifier.properties.inputs, identifier), "value"
    return modifier, f'["{identifier}"]'


def get_input(modifier: Any, name: str) -> Any:
    owner, path = _input(modifier, name)
    return owner.value if path == "value" else owner.get(path[2:-2])


def set_input(modifier: Any, name: str, value: Any) -> None:
    owner, path = _input(modifier, name)
    if path == "value":
        owner.value = value
    else:
        owner[path[2:-2]] = value
    modifier.id_data.update_tag(refresh={"DATA"})
