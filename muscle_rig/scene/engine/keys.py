"""The shape keys of an export's copies: the correctives, and every key's values as plain keyframes."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.progress import Steps
from ..blender.channels import Channel
from ..blender.meshes import basis, mesh_of
from ..blender.timeline import visit_frames
from ..controls.dense_curves import check_keyframe_count, replace_curves
from ..face.lightening import lightened
from ..face.shape_keys import key_blocks
from ..playback import baked_keys, frame_store
from ..playback.baked_keys import value_channel
from ..rig.rigged import Rigged
from .copies import Copies
from .correctives import Exported


@dataclass(frozen=True)
class Performance:
    """At each of the frames; or as things are now, if there are none."""

    frames: range
    keys: dict[Object, dict[str, Floats]]  # the artist's, each (F,)
    inputs: Floats  # (F, I)


def read_performance(meshes: Sequence[Object], inputs: list[Channel], frames: range) -> Steps[Performance]:
    for part in filter(key_blocks, meshes):
        if not part.evaluated_get(bpy.context.evaluated_depsgraph_get()).is_evaluated:
            raise RigError(f'"{part.name}" is disabled, so Blender does not animate it. Enable it in the Outliner.')
    blocks = {part: [block for block in key_blocks(part) if not block.mute] for part in meshes}
    channels = [*inputs, *(value_channel(block) for own in blocks.values() for block in own)]
    check_keyframe_count(len(frames), len(channels))
    rows: list[list[float]] = []

    def read(_: int = 0) -> None:
        rows.append([channel.get() for channel in channels])

    if frames:
        with lightened(meshes):
            yield from visit_frames(bpy.context.scene, frames, read)
    else:
        read()
    columns = iter(np.transpose(rows)[len(inputs) :])
    keys = {part: {block.name: next(columns) for block in own} for part, own in blocks.items()}
    return Performance(frames, keys, np.array(rows)[:, : len(inputs)])


def give_correctives(copies: Copies, rigged: Rigged, exported: Exported) -> None:
    """In place of any other bake."""
    for copy in copies.of.values():
        for block in reversed(baked_keys.baked_blocks(copy)):
            block.mute = False
            if not (exported.is_baked and block.name in exported.names):
                copy.shape_key_remove(block)
    if exported.is_baked:
        return
    stored = frame_store.stored_vertices(rigged)
    shapes = frame_store.local_offsets(rigged, [shape.reshape(-1, 3) for shape in exported.correctives.shapes])
    for part, start in zip(rigged.parts, rigged.built.binding.starts):
        copy, rest = copies.of[part], basis(part)
        rows = (start <= stored) & (stored < start + len(rest))
        for name, shape in zip(exported.names, shapes):
            if shape[rows].any():
                if not mesh_of(copy).shape_keys:
                    copy.shape_key_add(name="Basis", from_mix=False)
                points = rest.copy()
                points[stored[rows] - start] += shape[rows]
                copy.shape_key_add(name=name, from_mix=False).points.foreach_set("co", points.ravel())


def perform(copies: Copies, performance: Performance, exported: Exported) -> None:
    """So that the file plays rightly even where nothing reads the rules."""
    correctives, curves = dict(zip(exported.names, exported.correctives.values(performance.inputs).T)), {}
    for part, copy in copies.of.items():
        values = performance.keys[part] | correctives
        for block in key_blocks(copy) + baked_keys.baked_blocks(copy):
            block.value = values[block.name][0]
            if np.ptp(values[block.name]):
                curves[value_channel(block)] = values[block.name]
    if curves:
        check_keyframe_count(len(performance.frames), len(curves))
        replace_curves(curves, performance.frames, "performance")
