"""Giving the target its new shape keys, with the source's sliders and drivers."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from bpy.types import DriverVariable, FCurve, Object, ShapeKey

from ...core.arrays import Floats, Sparse
from ..blender.channels import Channel, channel_at
from ..blender.meshes import basis, gather, mesh_of
from ..controls.dense_curves import replace_curves
from ..face.shape_keys import key_blocks
from .target import TargetObjects


def write_keys(
    target: TargetObjects, names: Sequence[str], keys: Sparse, models: Mapping[str, ShapeKey]
) -> list[Object]:
    """Returns the parts that got keys. keys: (K, 3 V). models: the source's keys.

    Other parts get only the keys that move them, driven by the face's.
    """
    face, keyed = target.parts[0], dict[Object, None]()
    for part, matrix, start, end in zip(target.parts, target.to_frame, target.starts, target.starts[1:]):
        own, rest, to_local = keys[:, 3 * start : 3 * end], basis(part), np.linalg.inv(matrix[:3, :3])
        for index, name in enumerate(names):
            moves = own[[index]].toarray().reshape(-1, 3)
            if part != face and not moves.any() and name not in _blocks(part):
                continue
            if not mesh_of(part).shape_keys:
                part.shape_key_add(name="Basis", from_mix=False)
            block = _blocks(part).get(name) or _new_key(part, name)
            _reshape(part, block, rest + moves @ to_local.T)
            if name in models:
                # Each end of a slider is held back by the other.
                block.slider_min, block.slider_max = -10, models[name].slider_max
                block.slider_min = models[name].slider_min
            if part != face and _driver(block) is None:
                _follow(block, _blocks(face)[name])
            keyed[part] = None
    for part in keyed:
        mesh_of(part).update()
    return list(keyed)


def link_keys(face: Object, models: Mapping[str, ShapeKey]) -> None:
    for name, model in models.items():
        _follow(_blocks(face)[name], model)


def copy_correctives(face: Object, models: Mapping[str, ShapeKey], sources: Collection[Object]) -> list[str]:
    """Copy the drivers that read nothing but the source's own keys. Returns the keys that lack one to read."""
    owners, keys, blocks = {mesh_of(part).shape_keys for part in sources}, mesh_of(face).shape_keys, _blocks(face)
    undriven = []
    for name, model in models.items():
        curve = _driver(model)
        inputs = [_key_read(variable) for variable in curve.driver.variables] if curve else []
        read = [block.name for block in inputs if block and block.id_data in owners]
        if curve is None or not read or len(read) < len(inputs) or name in read:
            continue
        if not set(read) <= blocks.keys():
            undriven.append(name)
            continue
        blocks[name].driver_remove("value")
        copy = keys.animation_data_create().drivers.from_existing(src_driver=curve)
        for variable, other in zip(copy.driver.variables, read):
            _read(variable, blocks[other])
    return undriven


def play_in_turn(face: Object, frames: Mapping[int, str], label: str) -> None:
    """Keyframe each key to be the only one at its frame. frames: the key of each."""
    span, blocks = range(min(frames), max(frames) + 1), _blocks(face)
    curves = {
        Channel(blocks[name].id_data, blocks[name].path_from_id("value")): np.equal(span, frame).astype(float)
        for frame, name in frames.items()
    }
    replace_curves(curves, span, label)


def _blocks(part: Object) -> dict[str, ShapeKey]:
    return {block.name: block for block in key_blocks(part)}


def _new_key(part: Object, name: str) -> ShapeKey:
    block = part.shape_key_add(name=name, from_mix=False)
    block.value = 0
    return block


def _reshape(part: Object, block: ShapeKey, points: Floats) -> None:
    """Keys that are relative to it go on doing what they did."""
    block.relative_key, block.vertex_group = block.id_data.reference_key, ""
    change, moving = points - gather(block.points, "co", np.float32, 3), [block]
    for each in moving:
        moving += [other for other in key_blocks(part) if other.relative_key == each and other not in moving]
    for other in moving[1:]:
        other.points.foreach_set("co", (gather(other.points, "co", np.float32, 3) + change).astype(np.float32).ravel())
    block.points.foreach_set("co", points.astype(np.float32).ravel())


def _driver(block: ShapeKey) -> FCurve | None:
    animation = block.id_data.animation_data
    return animation.drivers.find(block.path_from_id("value")) if animation else None


def _key_read(variable: DriverVariable) -> ShapeKey | None:
    channel = (
        channel_at(variable.targets[0].id, variable.targets[0].data_path) if variable.type == "SINGLE_PROP" else None
    )
    holder, field, _ = channel.locate() if channel else (None, "", False)
    return holder if isinstance(holder, ShapeKey) and field == "value" else None


def _follow(block: ShapeKey, leader: ShapeKey) -> None:
    """Without an expression, so that it plays where scripts may not run."""
    block.driver_remove("value")
    driver = block.driver_add("value").driver
    driver.type = "AVERAGE"
    _read(driver.variables.new(), leader)


def _read(variable: DriverVariable, block: ShapeKey) -> None:
    target = variable.targets[0]
    target.id_type = "KEY"
    target.id, target.data_path = block.id_data, block.path_from_id("value")
