"""A shape key that is renamed after Build is known by its shape, and keeps its old name inside the rig."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ..blender.meshes import vertex_count
from .binding import Built
from .shape_keys import key_blocks, shapes

_ALIKE = 0.9  # a cosine: it may have been touched up as well


def former_names(parts: Sequence[Object], built: Built) -> dict[int, dict[str, str]]:
    """As `Binding` holds them."""
    return {number: names for number, part in enumerate(parts) if (names := _paired(part, number, built))}


def _paired(part: Object, number: int, built: Built) -> dict[str, str]:
    binding, survey = built.binding, built.rig.survey
    known = {name: key for key, own, name in binding.sources() if own == number}
    present = {block.name for block in key_blocks(part)}
    gone, new = [name for name in known if name not in present], present.difference(known)
    welded, to_canonical = (
        survey.welded[slice(*binding.starts[number : number + 2])],
        survey.to_canonical @ binding.to_face[number],
    )
    if not gone or not new or len(welded) != vertex_count(part):
        return {}
    keys, pairs = survey.face.keys_of(welded)[[known[name] for name in gone]], []
    lengths = np.sqrt(keys.power(2).sum(axis=1))
    for shape in (shape for shape in shapes(part, new) if shape.name in new):
        moves = np.zeros((len(welded), 3))
        moves[shape.moved] = shape.displacements @ to_canonical[:3, :3].T
        pairs += [
            (-likeness, shape.name, old) for likeness, old in zip(_likeness(keys @ moves.ravel(), lengths, moves), gone)
        ]
    names: dict[str, str] = {}
    for unlikeness, name, old in sorted(pairs, key=lambda pair: pair[0]):
        if -unlikeness > _ALIKE and name not in names and old not in names.values():
            names[name] = old
    return names


def _likeness(products: Floats, lengths: Floats, moves: Floats) -> Floats:
    """One empty key is like another."""
    return products / (lengths * np.linalg.norm(moves)).clip(1e-30) if moves.any() else (lengths == 0).astype(float)
