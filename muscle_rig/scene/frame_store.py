"""The simulated frames: a node group that plays them, which holds their offsets and their index."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, NodeTree, Object, Scene

from ..core.arrays import Floats, Ints
from ..core.errors import RigError
from . import storage
from .frame_index import FrameIndex
from .meshes import mesh_of, vertices
from .player import Layout, chunk_objects, new_player
from .rigged import Rigged, properties

CHUNK_POINTS = 2**24  # nodes count in single precision, which is exact up to here
MAX_POINTS = 400_000_000  # 4.8 GB


def load_index(face: Object) -> FrameIndex:
    player = properties(face).frame_store
    storage.check_version(player)
    return storage.load(player["index"], FrameIndex) if player and player.get("index") else FrameIndex()


def load_offsets(face: Object) -> list[Floats]:
    """Each slot's offsets, (R, 3), as `local_offsets` gave them."""
    player = properties(face).frame_store
    if player is None:
        return []
    chunks = [vertices(mesh_of(chunk)).reshape(-1, player["rows"], 3) for chunk in chunk_objects(player)]
    return [offsets for chunk in chunks for offsets in chunk]


def offsets_at(face: Object, frame: int) -> Floats:
    """Those of one frame that has a slot."""
    player = properties(face).frame_store
    chunk, within = divmod(load_index(face).slot_numbers()[frame], CHUNK_POINTS // player["rows"])
    return vertices(mesh_of(chunk_objects(player)[chunk])).reshape(-1, player["rows"], 3)[within]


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
    parts = np.searchsorted(rigged.built.binding.starts, stored, "right") - 1
    rows = np.searchsorted(rig.moved, rig.survey.welded[stored])
    return rows, rigged.from_canonical()[parts, :3, :3].astype(np.float32)


def check_size(rigged: Rigged, slot_count: int) -> None:
    most = MAX_POINTS // len(stored_vertices(rigged))
    if slot_count > most:
        raise RigError(f"A file holds at most {most:,} simulated poses of this face. Split the shot into several.")


def time_stretch(scene: Scene) -> float:
    """Scene frames for each frame of the animation."""
    return scene.render.frame_map_new / scene.render.frame_map_old


def new_store(rigged: Rigged, index: FrameIndex, offsets: Sequence[Floats], stretch: float) -> NodeTree:
    stored = stored_vertices(rigged)
    per_chunk = CHUNK_POINTS // len(stored)
    chunks = [offsets_holder(offsets[start : start + per_chunk]) for start in range(0, len(offsets), per_chunk)]
    first = int(index.frames[0]) if len(index.frames) else 0
    player = new_player(Layout(_table(stored, index, first), chunks, len(stored), per_chunk, first, stretch))
    player["format_version"] = storage.FORMAT_VERSION
    player["build_id"], player["rows"] = rigged.built.build_id, len(stored)
    player["index"] = storage.store("frame index", index, FrameIndex)
    return player


def _table(stored: Ints, index: FrameIndex, first: int) -> Object:
    """Each vertex's row and each frame's slot, counted from 1: nodes read 0 beyond a mesh's end."""
    rows = np.zeros(stored[-1] + 1, int)
    rows[stored] = np.arange(len(stored)) + 1
    slots = np.zeros(index.frames.max(initial=first) - first + 1, int)
    slots[index.frames - first] = index.frame_slots + 1
    mesh = bpy.data.meshes.new(".Muscle Rig table")
    mesh.vertices.add(max(len(rows), len(slots)))
    storage.add_integers(mesh, "row", rows)
    storage.add_integers(mesh, "slot", slots)
    return _holder(mesh)


def offsets_holder(offsets: Sequence[Floats]) -> Object:
    points = np.concatenate(offsets, dtype=np.float32)
    mesh = bpy.data.meshes.new(".Muscle Rig offsets")
    mesh.vertices.add(len(points))
    positions: Any = mesh.attributes["position"]
    positions.data.foreach_set("vector", points.ravel())
    return _holder(mesh)


def _holder(mesh: Mesh) -> Object:
    """Nodes can read a mesh only through an object."""
    return bpy.data.objects.new(mesh.name, mesh)
