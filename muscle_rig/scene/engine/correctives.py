"""The correctives that go into an export: the face's bake if that is current, or else new ones for the export alone."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ...core.anatomy.morphs import Morphs
from ...core.arrays import Floats
from ...core.bake.correctives import Correctives
from ...core.errors import RigError
from ...core.progress import Steps
from ...core.worker.process import Runner
from ..bake import driver_rules
from ..bake.correctives import has_current_correctives, learn_correctives
from ..blender.channels import Channel
from ..blender.meshes import basis, gather
from ..playback import baked_keys, frame_store
from ..playback.display import get_influence_group
from ..rig.rigged import Rigged, properties
from ..rig.settings import painted


@dataclass(frozen=True)
class Exported:
    correctives: Correctives  # as the keys are shown: times the painted Influence
    names: list[str]
    is_baked: bool  # the parts have these keys already
    summary: str
    warnings: list[str]


def correctives_for_export(
    rigged: Rigged, morphs: Morphs, inputs: list[Channel], frames: range, run: Runner
) -> Steps[Exported]:
    if has_current_correctives(rigged):
        with suppress(RigError):  # a driver was changed
            return _from_bake(rigged, inputs)
    settings = properties(rigged.face).bake
    learnt = yield from learn_correctives(rigged, morphs, frames, settings.most_keys, settings.samples, run)
    rules, shapes = learnt.correctives.rules, learnt.correctives.shapes * _influences(rigged).repeat(3)
    names = [f"{baked_keys.CORRECTIVE}{number + 1:03}" for number in range(len(rules))]
    summary = f"{learnt.summary} They are in the export only; Bake first to keep them for the next."
    return Exported(Correctives(rules, shapes), names, False, summary, learnt.warnings)


def _from_bake(rigged: Rigged, inputs: list[Channel]) -> Exported:
    blocks = baked_keys.baked_blocks(rigged.face, baked_keys.CORRECTIVE)
    rules, names = [driver_rules.read_rule(block, inputs) for block in blocks], [block.name for block in blocks]
    stored = frame_store.stored_vertices(rigged)
    local = np.zeros((len(names), len(stored), 3), np.float32)
    for part, start in zip(rigged.parts, rigged.built.binding.starts):
        rest = basis(part)
        rows = (start <= stored) & (stored < start + len(rest))
        for block in (block for block in baked_keys.baked_blocks(part) if block.name in names):
            offsets = gather(block.points, "co", np.float32, 3) - rest
            local[names.index(block.name), rows] = offsets[stored[rows] - start]
    shapes = frame_store.canonical_offsets(rigged, list(local)).reshape(len(names), -1)
    return Exported(Correctives(rules, shapes), names, True, f"It has the {len(names)} baked correctives.", [])


def _influences(rigged: Rigged) -> Floats:
    """On the vertices that the flesh moves, (P,)."""
    group, moved = get_influence_group(rigged.face), rigged.built.rig.moved
    weights = painted(rigged, group) if group in rigged.face.vertex_groups else None
    return (np.ones(len(moved)) if weights is None else weights[moved]).astype(np.float32)
