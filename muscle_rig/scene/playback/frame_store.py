"""The simulated frames: a node group that plays them, which holds their offsets and their index."""

from collections.abc import Callable, Sequence
from itertools import chain, count, takewhile

import numpy as np
from bpy.types import Mesh, NodeTree, Object, Scene

from ...core.arrays import Floats, Ints
from ...core.cache.formats import FRAMES
from ...core.cache.index import FrameIndex
from ...core.errors import RigError
from ..blender import storage
from ..blender.meshes import vertices
from ..blender.timeline import time_stretch
from ..rig.rigged import Rigged, properties
from . import checked_vertices
from .player import Layout, new_player

CHUNK_POINTS = _EXACT = 2**24  # nodes count in single precision, which is exact up to here
MAX_POINTS = 400_000_000  # 4.8 GB


def load_index(face: Object) -> FrameIndex:
    player = properties(face).frame_store
    storage.check_version(player, FRAMES, face.name)
    index = storage.load(player["index"], FRAMES) if player and player.get("index") else FrameIndex()
    return index.all_stale() if index.slots and None in _held(player).values() else index


def counts_frames_like(face: Object, scene: Scene) -> bool:
    """Under another Time Stretching, the nodes' frames are not the scene's."""
    return (properties(face).frame_store or {}).get("time_stretch") in (None, time_stretch(scene))


def load_offsets(face: Object) -> list[Floats]:
    """Each slot's offsets, (R, 3), as `local_offsets` gave them."""
    player = properties(face).frame_store
    if player is None:
        return []
    chunks = [vertices(chunk).reshape(-1, player["rows"], 3) for chunk in _chunks(player)]
    return [offsets for chunk in chunks for offsets in chunk]


def offsets_at(face: Object, frame: int) -> Floats:
    """Those of one frame that has a slot."""
    player = properties(face).frame_store
    chunk, within = divmod(load_index(face).slot_numbers()[frame], CHUNK_POINTS // player["rows"])
    return vertices(_chunks(player)[chunk]).reshape(-1, player["rows"], 3)[within]


def stored_vertices(rigged: Rigged) -> Ints:
    """The artist's vertices that a correction can move, (R,), numbered through all parts."""
    rig = rigged.built.rig
    return np.flatnonzero(np.isin(rig.survey.welded, rig.moved))


def local_offsets(rigged: Rigged, canonical: Sequence[Floats]) -> list[Floats]:
    """Offsets of `rig.moved` as offsets of the stored vertices, each in its part's local space."""
    return [*map(localiser(rigged), canonical)]


def localiser(rigged: Rigged) -> Callable[[Floats], Floats]:
    """`local_offsets`, one at a time."""
    rows, to_local = _placement(rigged)
    return lambda offsets: np.einsum("rij,rj->ri", to_local, offsets[rows])


def canonical_offsets(rigged: Rigged, local: Sequence[Floats]) -> Floats:
    """The inverse of `local_offsets`, (F, len(rig.moved), 3)."""
    rows, to_local = _placement(rigged)
    to_canonical, offsets = np.linalg.inv(to_local), np.zeros((len(local), len(rigged.built.rig.moved), 3), np.float32)
    for own, given in zip(offsets, local):
        own[rows] = np.einsum("rij,rj->ri", to_canonical, given)
    return offsets


def _placement(rigged: Rigged) -> tuple[Ints, Floats]:
    """For each stored vertex: its place in `rig.moved`, and the map to its part's local space, (3, 3)."""
    rig, stored = rigged.built.rig, stored_vertices(rigged)
    parts = rigged.built.binding.parts_of(stored)
    rows = np.searchsorted(rig.moved, rig.survey.welded[stored])
    return rows, rigged.from_canonical()[parts, :3, :3].astype(np.float32)


def check_size(rigged: Rigged, slot_count: int) -> None:
    most = MAX_POINTS // len(stored_vertices(rigged))
    if slot_count > most:
        raise RigError(f"A file holds at most {most:,} simulated poses of this face. Split the shot into several.")


def new_store(rigged: Rigged, index: FrameIndex, offsets: Sequence[Floats], stretch: float) -> NodeTree:
    stored = stored_vertices(rigged)
    per_chunk = CHUNK_POINTS // len(stored)
    chunks = [offsets_holder(offsets[start : start + per_chunk]) for start in range(0, len(offsets), per_chunk)]
    first = int(index.frames[0]) if len(index.frames) else 0
    checked = checked_vertices.choose(rigged)
    checked = checked[:: 1 + len(checked) * len(offsets) // _EXACT]
    table = _table(rigged, index, first, checked)
    player = new_player(Layout(table, chunks, len(stored), per_chunk, len(checked), first, stretch))
    storage.stamp(player, FRAMES)
    player["build_id"], player["rows"] = rigged.built.build_id, len(stored)
    player["time_stretch"] = stretch
    player["index"] = storage.store(index, FRAMES)
    player.id_properties_ensure().update(_held(player))
    return player


def offsets_holder(offsets: Sequence[Floats]) -> Object:
    return storage.holder(storage.cloud("offsets", np.concatenate(offsets)))


def _held(player: NodeTree) -> dict[str, Mesh | None]:
    """The meshes that the nodes read, by the node's name. A player of format 1 has them through their objects alone."""
    names = takewhile(player.nodes.__contains__, chain(["Table"], (f"Chunk {number}" for number in count())))
    holders = {name: player.nodes[name].inputs["Object"].default_value for name in names}
    return {name: player.get(name) or (holder and holder.data) for name, holder in holders.items()}


def _chunks(player: NodeTree) -> list[Mesh]:
    meshes = list(_held(player).values())
    return [] if None in meshes else meshes[1:]


def _table(rigged: Rigged, index: FrameIndex, first: int, checked: Ints) -> Object:
    """Rows and slots are counted from 1, since nodes read 0 beyond a mesh's end."""
    stored, starts = stored_vertices(rigged), rigged.built.binding.starts
    places = checked_vertices.positions(rigged, checked, index.slots).reshape(-1, 3)
    size = max(len(places), len(checked), stored[-1] + 1, starts[-2] + 1, index.frames.max(initial=first) - first + 1)
    mesh = storage.cloud("table", np.pad(places, ((0, size - len(places)), (0, 0))))
    for name, at, values in (
        ("row", stored, np.arange(len(stored)) + 1),
        ("slot", index.frames - first, index.frame_slots + 1),
        ("checked", np.arange(len(checked)), checked),
        ("count", starts[:-1], np.diff(starts)),
        ("scale", starts[:-1], 1 / checked_vertices.tolerances(rigged)),
    ):
        column = np.zeros(size, np.float32 if name == "scale" else np.int32)
        column[at] = values
        storage.add_attribute(mesh, name, column)
    return storage.holder(mesh)
