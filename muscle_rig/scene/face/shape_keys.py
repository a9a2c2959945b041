"""Shape keys as Blender evaluates them: masks, Relative To, mute and the pin."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np
from bpy.types import Depsgraph, Key, Object, ShapeKey
from scipy.sparse import csr_array

from ...core.arrays import Floats, Ints, Sparse
from ...core.errors import RigError
from ...core.face.face_bones import face_bones
from ...core.face.key_names import plain_name
from ..blender.meshes import basis, gather, has_weights, mesh_of, own_basis, own_weights, reflections_of
from .skinning import read_skin

BAKED = "MuscleRig_"  # a baked key is known by its name, which is all that survives an export
MAX_KEYS = 1_000
MAX_MOVES = 50_000_000  # vertices moved, summed over the keys: 1.2 GB
_NOISE = 1e-6  # of a mesh's extent: what exporters' rounding leaves on vertices that a key does not move

FormerNames = Mapping[int, Mapping[str, str]]  # as `Binding` holds them


class Shape(NamedTuple):
    name: str
    moved: Ints  # (N,)
    displacements: Floats  # (N, 3), local


class Keys(NamedTuple):
    """The keys of a face; `Binding` explains the fields."""

    matrix: Sparse
    names: tuple[str, ...]
    source_keys: Ints
    source_parts: Ints
    source_names: tuple[str, ...]


def key_blocks(part: Object) -> list[ShapeKey]:
    """The artist's: all but the basis and what was baked."""
    keys = mesh_of(part).shape_keys
    return [block for block in list(keys.key_blocks)[1:] if not block.name.startswith(BAKED)] if keys else []


def masks(part: Object) -> dict[str, Sparse]:
    """The vertex groups that mask keys, each (V, 1)."""
    names = sorted({block.vertex_group for block in key_blocks(part)} & set(part.vertex_groups.keys()))
    if not names or not has_weights(part):
        return {}
    weights = own_weights(part, names).tocsc()
    return {name: weights[:, [column]] for column, name in enumerate(names)}


def shapes(
    part: Object, only: Collection[str] | None = None, names: Mapping[str, str] | None = None
) -> Iterator[Shape]:
    """What each key does at a value of 1. only: the keys wanted, in any spelling. names: in place of their own."""
    blocks, names = key_blocks(part), names or {}
    if only is not None:
        wanted = set(map(plain_name, only))
        blocks = [block for block in blocks if plain_name(names.get(block.name, block.name)) in wanted]
    if not blocks:
        return
    rest, part_masks, reflections = own_basis(part), masks(part), reflections_of(part)
    noise = _NOISE * np.ptp(rest, axis=0).max()
    for block in blocks:
        relative = block.relative_key
        start = rest if relative == cast(Key, block.id_data).reference_key else _points(relative)
        delta = _points(block) - start
        if not np.isfinite(delta).all():
            raise RigError(
                f'The shape key "{block.name}" of "{part.name}" has coordinates that are not numbers. '
                "Delete the key, or reset those vertices with Blend from Shape."
            )
        if block.vertex_group in part_masks:
            delta *= part_masks[block.vertex_group].toarray()
        for reflection in reflections:
            delta = reflection.vectors(delta)
        large = np.abs(delta) > noise
        moved = np.flatnonzero(large[:, 0] | large[:, 1] | large[:, 2])
        yield Shape(names.get(block.name, block.name), moved, delta[moved])


def keyed_region(part: Object) -> Ints:
    """The vertices that the face's keys move, leaving out keys that shape the body. Empty if every key is."""
    return _sort_keys(part)[0]


def face_region(part: Object) -> Ints:
    """Those; else the vertices of the face's bones; else all."""
    if len(region := keyed_region(part)):
        return region
    points, weights = basis(part), read_skin(part).weights
    region = np.flatnonzero(weights @ face_bones(points, weights).astype(float))
    return region if len(region) > 3 else np.arange(len(points))


def rest_values(face: Object, depsgraph: Depsgraph) -> dict[str, float]:
    """The keys in use that give the whole character its build, such as height and age, with their values now.

    They carry the face along and are no expression, so the neutral is the face with these keys applied.
    """
    values = {name: value for name, value in key_values(face, depsgraph).items() if value and np.isfinite(value)}
    return {name: values[name] for name in _sort_keys(face)[1] if name in values} if values else {}


def shaped_basis(part: Object, values: Mapping[str, float]) -> Floats:
    """The basis with those keys applied, in whatever spelling the part has them; (V, 3), local."""
    points, plain_values = basis(part), {plain_name(name): value for name, value in values.items()}
    for shape in shapes(part, values):
        points[shape.moved] += plain_values[plain_name(shape.name)] * shape.displacements
    return points


def _sort_keys(part: Object) -> tuple[Ints, list[str]]:
    """The region of the face's own keys, and the keys that move the face and reach far beyond it."""
    rest = basis(part)
    moved, regions = {}, {}
    for shape in shapes(part):
        if len(shape.moved):
            lengths = np.linalg.norm(shape.displacements, axis=1)
            moved[shape.name] = shape.moved.astype(np.int32)
            regions[shape.name] = moved[shape.name][lengths > 0.05 * lengths.max()]
    if not regions:
        return np.empty(0, int), []
    # No spot of a character has as many keys as the face.
    busiest = np.bincount(np.concatenate(list(regions.values()))).argmax()
    reaches = {name: np.linalg.norm(rest[region] - rest[busiest], axis=1).max() for name, region in regions.items()}
    limit = 4 * np.median([reaches[name] for name, region in regions.items() if busiest in region])
    region = np.unique(np.concatenate([regions[name] for name in regions if reaches[name] <= limit]))
    return region, [name for name in regions if reaches[name] > limit and busiest in moved[name]]


def read_keys(parts: Sequence[Object], starts: Ints, to_face: Floats, former: FormerNames) -> Keys:
    """The first part's keys in order, then those that only other parts have.

    Keys of different parts are one key of the face if their names agree in any of the usual spellings.
    """
    pieces: dict[str, list[tuple[int, Shape]]] = {}
    moves = 0
    for index, part in enumerate(parts):
        names = former.get(index, {})
        partners = _partners([names.get(block.name, block.name) for block in key_blocks(part)], list(pieces))
        for shape in shapes(part, names=names):
            moves += len(shape.moved)
            if moves > MAX_MOVES:
                raise RigError(
                    f"The shape keys move more than {MAX_MOVES:,} vertices in all, which is the limit. "
                    "Delete the keys that are not the face's, or separate the head from the body."
                )
            if index == 0 or len(shape.moved):
                displacements = (shape.displacements @ to_face[index, :3, :3].T).astype(np.float32)
                placed = Shape(shape.name, (shape.moved + starts[index]).astype(np.int32), displacements)
                pieces.setdefault(partners.get(shape.name, shape.name), []).append((index, placed))
    check_key_count(len(pieces), parts[0])

    # An empty key's value does not matter, so it need not agree with its namesakes'.
    rows = [[piece for piece in row if len(piece[1].moved)] or row for row in pieces.values()]
    sources = [(key, part, shape) for key, row in enumerate(rows) for part, shape in row]
    data = np.concatenate([np.zeros(0, np.float32), *(shape.displacements.ravel() for *_, shape in sources)])
    moved = np.concatenate([np.zeros(0, np.int32), *(shape.moved for *_, shape in sources)])
    columns = (3 * moved[:, None] + np.arange(3, dtype=np.int32)).ravel()
    ends = np.cumsum([0] + [sum(3 * len(shape.moved) for _, shape in row) for row in rows], dtype=np.int32)
    return Keys(
        csr_array((data, columns, ends), (len(rows), 3 * int(starts[-1]))),
        tuple(pieces),
        np.array([key for key, _, _ in sources], int),
        np.array([part for _, part, _ in sources], int),
        tuple(shape.name for *_, shape in sources),
    )


def check_key_count(count: int, face: Object) -> None:
    if count > MAX_KEYS:
        raise RigError(
            f'"{face.name}" has {count:,} shape keys, and the limit is {MAX_KEYS:,}. '
            "Delete the keys that are not the face's."
        )


def key_values(part: Object, depsgraph: Depsgraph) -> dict[str, float]:
    """The weight that Blender gives each key now."""
    keys = mesh_of(part).shape_keys
    if not keys:
        return {}
    blocks = keys.evaluated_get(depsgraph).key_blocks
    if part.show_only_shape_key:
        return dict.fromkeys(blocks.keys(), 0.0) | dict.fromkeys(_pinned(part, list(blocks)), 1.0)
    values = gather(blocks, "value", np.float32) * ~gather(blocks, "mute", np.bool_)
    return dict(zip(blocks.keys(), values.tolist(), strict=True))


def _partners(names: list[str], known: list[str]) -> dict[str, str]:
    """For each name that is another spelling of a known one, that one. No two names share a partner."""
    free = {plain_name(name): name for name in reversed(known) if name not in names}
    return {name: free.pop(plain_name(name)) for name in names if name not in known and plain_name(name) in free}


def _pinned(part: Object, blocks: list[ShapeKey]) -> list[str]:
    """The keys that add up to the pinned one, which Blender shows whole, whatever it is relative to."""
    block = blocks[min(part.active_shape_key_index or 0, len(blocks) - 1)]
    if block.mute:
        return []
    mask, chain = block.vertex_group, []
    while block != blocks[0]:
        if block.name in chain or block.vertex_group != mask:
            raise RigError(
                f'"{part.name}" is pinned to a shape that no mix of its keys gives. '
                "Turn off the pin under its list of shape keys."
            )
        chain.append(block.name)
        block = block.relative_key
    return chain


def _points(block: ShapeKey) -> Floats:
    return gather(block.points, "co", np.float32, 3)
