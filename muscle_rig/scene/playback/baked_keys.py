"""The shape keys that a bake adds. Either they or the modifier show the correction, never both."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Driver, Object, ShapeKey

from ...core.arrays import Bools, Floats
from ...core.errors import RigError
from ..blender.channels import Channel
from ..blender.keyframes import is_played, remove_curves
from ..blender.meshes import basis, group_weights, is_display, mesh_of
from ..controls.actions import plays_plainly
from ..controls.dense_curves import fill_curve, replace_curves
from ..face.shape_keys import BAKED
from ..face.vetting import check_whole
from ..rig.rigged import Rigged, own_parts, properties
from .display import find_modifier, get_influence_group, get_states
from .frame_store import stored_vertices
from .player import CURRENT

CORRECTIVE, SHOT = f"{BAKED}corrective_", f"{BAKED}shot_"
_BASIS = f"{BAKED}basis"  # of a part that had no keys
_MARK = "muscle_rig_baked"
MAX_POINTS = 400_000_000  # keys times vertices: 4.8 GB


def baked_blocks(part: Object, prefix: str = BAKED) -> list[ShapeKey]:
    keys = mesh_of(part).shape_keys
    return [block for block in list(keys.key_blocks)[1:] if block.name.startswith(prefix)] if keys else []


def baked_parts(face: Object) -> list[Object]:
    """The face and its parts; once the rig is removed, those whose baked keys follow the face's."""
    keys, parts = mesh_of(face).shape_keys, own_parts(face) if face.is_property_set("muscle_rig") else [face]

    def follows(part: Object) -> bool:
        own = mesh_of(part).shape_keys
        drivers = own.animation_data.drivers if own and own.animation_data else ()
        ours = (curve.driver for curve in drivers if curve.data_path.startswith(f'key_blocks["{BAKED}'))
        return any(variable.targets[0].id == keys for driver in ours for variable in driver.variables[:1])

    others = (obj for scene in face.users_scene for obj in scene.objects if obj.type == "MESH" and obj != face)
    return list(dict.fromkeys([*parts, *filter(follows, others)])) if keys else parts


def value_channel(block: ShapeKey) -> Channel:
    return Channel(block.id_data, block.path_from_id("value"))


def check_writable(parts: Sequence[Object]) -> None:
    for part in parts:
        mesh = mesh_of(part)
        if mesh.library or part.override_library:
            raise RigError(f'"{part.name}" comes from a library. Do this in that file, or make it local with its mesh.')
        if mesh.is_editmode:
            raise RigError(f'"{part.name}" is in Edit Mode. Go to Object Mode.')


def check_bakeable(rigged: Rigged, key_count: int) -> None:
    parts = [part for part, _ in _moved_parts(rigged)]
    check_whole(parts)
    check_writable(parts)
    for part in parts:
        if any(is_display(child) and child.data == part.data for child in rigged.face.children):
            raise RigError("The plain keys are shown with the simulation. Turn off Side by Side or Wipe first.")
        if mesh_of(part).users - mesh_of(part).use_fake_user > 1:
            raise RigError(f'"{part.name}" shares its mesh. Use Object > Relations > Make Single User first.')
        if part.show_only_shape_key:
            raise RigError(f'"{part.name}" is pinned to one shape key. Turn off the pin under its list of shape keys.')
    most = MAX_POINTS // sum(len(mesh_of(part).vertices) for part in parts)
    if key_count > most:
        raise RigError(f"A mesh of this size takes at most {most:,} baked keys, not {key_count:,}. Bake fewer.")


def write_shot(rigged: Rigged, shapes: Sequence[Floats], weights: Floats, times: Floats, is_held: Bools) -> None:
    """`write_keys`, with their weights at the times, (F, K), in a new Action. is_held: each until the next, (F,).

    Where the NLA would not play that as it is, the keyframes go on drivers of the frame, which it does not touch.
    """
    if not (blocks := write_keys(rigged, SHOT, shapes)):
        return
    if not plays_plainly(blocks[0].id_data):
        for block, values in zip(blocks, weights.T):
            curve = block.driver_add("value")
            curve.driver.expression = "frame"
            fill_curve(curve, times, values, is_held)
        return
    animation = blocks[0].id_data.animation_data_create()
    earlier = animation.action
    is_spare = earlier and not earlier.use_fake_user and earlier.users == 1 and _MARK in earlier
    replace_curves(dict(zip(map(value_channel, blocks), weights.T)), times, "baked", is_held)
    animation.action[_MARK] = True
    if is_spare:  # an earlier bake made it, and all else that it held was copied
        name = earlier.name
        bpy.data.actions.remove(earlier)
        animation.action.name = name


def write_keys(rigged: Rigged, prefix: str, shapes: Sequence[Floats]) -> list[ShapeKey]:
    """Replace any earlier bake. shapes: each (R, 3), as `local_offsets` gives them. Returns the face's new keys.

    Other parts get the keys that move them, driven by the face's.
    """
    clear_bake(rigged.face)
    stored, leaders = stored_vertices(rigged), dict[int, ShapeKey]()
    for part, start in _moved_parts(rigged):
        rest = basis(part)
        rows = (start <= stored) & (stored < start + len(rest))
        group = get_influence_group(rigged.face)
        painted = group_weights(part, [group]).toarray() if group in part.vertex_groups else np.ones((len(rest), 1))
        for number, shape in enumerate(shapes, 1):
            if part == rigged.face or shape[rows].any():
                points = rest.copy()
                points[stored[rows] - start] += shape[rows] * painted[stored[rows] - start]
                block = _add_key(part, f"{prefix}{number:03}", points)
                if leaders.setdefault(number, block) != block:
                    add_driver(block, {"value": value_channel(leaders[number])}).type = "SUM"
    show_bake(rigged.face, bool(leaders))
    return list(leaders.values())


def add_driver(block: ShapeKey, variables: dict[str, Channel]) -> Driver:
    curve = block.driver_add("value")
    for name, channel in variables.items():
        variable = curve.driver.variables.new()
        variable.name, target = name, variable.targets[0]
        target.id_type, target.id = channel.owner.id_type, channel.owner
        target.data_path = channel.path + (f"[{channel.index}]" if channel.index >= 0 else "")
    return curve.driver


def clear_bake(face: Object) -> None:
    for part in baked_parts(face):
        if not (blocks := baked_blocks(part)):
            continue
        keys, active = mesh_of(part).shape_keys, part.active_shape_key_index
        remove_curves(keys, f'key_blocks["{BAKED}')
        for block in reversed(blocks):
            part.shape_key_remove(block)
        part.active_shape_key_index = min(active, len(keys.key_blocks) - 1)
        if keys.key_blocks.keys() == [_BASIS]:
            part.shape_key_clear()
        mesh_of(part).update()
    show_bake(face, False)


def is_bake_shown(face: Object) -> bool:
    return any(not block.mute for block in baked_blocks(face))


def is_animated(face: Object) -> bool:
    """A baked animation freezes without its keyframes, as when the artist goes back to an earlier Action."""
    return all(is_played(block.id_data, block.path_from_id("value")) for block in baked_blocks(face, SHOT)[:1])


def show_bake(face: Object, shown: bool) -> None:
    """Or else the simulation. Writes nothing if nothing changes."""
    if face.is_property_set("muscle_rig") and properties(face).bake_is_withheld:
        properties(face).bake_is_withheld = False
    for part in baked_parts(face):
        for block in baked_blocks(part):
            if block.mute == shown:
                block.mute = not shown
        modifier = find_modifier(part)
        if modifier and shown in (modifier.show_viewport, modifier.show_render):
            modifier.show_viewport = modifier.show_render = not shown


def give_way(face: Object) -> None:
    """Mute the bake if the modifier has been turned on and has frames to show."""
    modifier = find_modifier(face)
    is_on = modifier and (modifier.show_viewport or modifier.show_render)
    if is_on and CURRENT in get_states(face) and is_bake_shown(face):
        show_bake(face, False)


def _moved_parts(rigged: Rigged) -> list[tuple[Object, int]]:
    """The face first; each with the number of its first vertex."""
    starts = rigged.built.binding.starts
    counts = np.diff(np.searchsorted(stored_vertices(rigged), starts))
    return [(p, int(start)) for p, start, count in zip(rigged.parts, starts, counts) if count or p == rigged.face]


def _add_key(part: Object, name: str, points: Floats) -> ShapeKey:
    if not mesh_of(part).shape_keys:
        part.shape_key_add(name=_BASIS, from_mix=False)
    block = part.shape_key_add(name=name, from_mix=False)
    block.points.foreach_set("co", points.ravel())
    block.value = 0
    return block
