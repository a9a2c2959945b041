"""The simulated frames: a node group that plays them, which holds their offsets and their index."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Image, NodeTree, Object, Scene

from ...core.arrays import Floats, Ints
from ...core.cache.formats import FRAMES
from ...core.cache.index import FrameIndex
from ...core.cache.rounding import FINE_STEP, Offsets, Rounded, Unrounded, ranks_along_skin, rounded, rounded_offsets
from ...core.errors import RigError
from ..blender import reel, storage
from ..blender.timeline import time_stretch
from ..rig.rigged import Rigged, load_rigged, properties
from ..session import session
from . import earlier_stores, pages
from .player import TABLE

MAX_POINTS = 400_000_000  # without the add-on, Blender keeps each that it has played in 20 to 40 bytes of memory


@dataclass(frozen=True)
class _Placement:
    """Of the stored vertices, each (R,)."""

    vertices: Ints
    rows: Ints  # in `rig.moved`
    parts: list[tuple[slice, Floats]]  # those of each part, and what takes a row vector to its local space


def load_index(face: Object) -> FrameIndex:
    player = properties(face).frame_store
    storage.check_version(player, FRAMES, face.name)
    if not (player and player.get("index")):
        return FrameIndex()
    index = storage.load(player["index"], FRAMES)
    if earlier_stores.is_earlier(player):
        return index if not index.slots or earlier_stores.is_whole(player) else index.all_stale()
    made_from = player["content_id"], len(bpy.data.images), len(bpy.data.meshes)  # which can be deleted
    return session.of(face).remember("index", lambda: _filled(index, player), made_from)


def counts_frames_like(face: Object, scene: Scene) -> bool:
    """Under another Time Stretching, the nodes' frames are not the scene's."""
    return (properties(face).frame_store or {}).get("time_stretch") in (None, time_stretch(scene))


def load_offsets(face: Object) -> list[Offsets]:
    """Each slot's offsets, as they are stored."""
    player = properties(face).frame_store
    if player is None or earlier_stores.is_earlier(player):
        return [*earlier_stores.load_offsets(player)] if player else []
    lines = [line for picture in _pictures(player) for line in reel.lines_of(picture) or ()]
    if len(lines) != len(load_index(face).slots):
        session.of(face).forget("index")
        raise storage.DamagedError
    return [line[-1] for line in lines]


def stored_at(face: Object, frames: Iterable[int]) -> list[Offsets]:
    """Likewise those of some frames that have a slot. Only their pages are read."""
    player = properties(face).frame_store
    if earlier_stores.is_earlier(player):
        every, slots = load_offsets(face), load_index(face).slot_numbers()
        return [every[slots[frame]] for frame in frames]
    found, offsets = dict[int, Rounded](), list[Offsets]()
    for frame in frames:
        if frame not in found:
            picture = reel.picture_of(player, frame // reel.FRAMES_A_PAGE)
            if not (picture and (lines := reel.lines_of(picture))):
                raise storage.DamagedError
            slots = pages.index_of(picture, storage.version(player)).slot_numbers()
            found |= {own: lines[slot][-1] for own, slot in slots.items() if slot >= 0}
        offsets.append(found[frame])
    return offsets


def offsets_at(face: Object, frame: int) -> Floats:
    """Those of one frame that has a slot, (R, 3), as `local_offsets` gives them."""
    rigged = load_rigged(face)
    return localiser(rigged)(canonical_offsets(rigged, stored_at(face, [frame]))[0])


def stored_vertices(rigged: Rigged) -> Ints:
    """The artist's vertices that a correction can move, (R,), numbered through all parts."""
    return _placement(rigged).vertices


def ranks(rigged: Rigged) -> Ints:
    """Where each of those comes in a stored pose, (R,)."""

    def find() -> Ints:
        face, moved = rigged.built.rig.survey.face, rigged.built.rig.moved
        triangles = np.searchsorted(moved, face.triangles[np.isin(face.triangles, moved).all(axis=1)])
        along = ranks_along_skin(face.neutral[moved], triangles)[_placement(rigged).rows]
        return np.argsort(np.argsort(along, kind="stable"))

    return session.of(rigged.face).remember("ranks", find, rigged.built.build_id)


def local_offsets(rigged: Rigged, canonical: Sequence[Floats]) -> list[Floats]:
    """Offsets of `rig.moved` as offsets of the stored vertices, each in its part's local space."""
    return [*map(localiser(rigged), canonical)]


def localiser(rigged: Rigged) -> Callable[[Floats], Floats]:
    """`local_offsets`, one at a time."""
    placement = _placement(rigged)
    return lambda offsets: np.concatenate(
        [offsets.take(placement.rows[own], axis=0) @ to_local for own, to_local in placement.parts]
    )


def packer(rigged: Rigged) -> Callable[[Floats], Rounded]:
    """From offsets of `rig.moved` to what is stored."""
    rows = _rows_by_rank(rigged)
    return lambda offsets: rounded_offsets(offsets.take(rows, axis=0))


def as_stored(rigged: Rigged, offsets: Sequence[Offsets]) -> list[Rounded]:
    rows = _rows_by_rank(rigged)

    def stored(given: Offsets) -> Rounded:
        if isinstance(given, Rounded):
            return given
        ranked = canonical_offsets(rigged, [given])[0].take(rows, axis=0)
        return rounded(np.nan_to_num(ranked), FINE_STEP) if isinstance(given, Unrounded) else rounded_offsets(ranked)

    return [*map(stored, offsets)]


def canonical_offsets(rigged: Rigged, offsets: Sequence[Offsets], rows: Ints | None = None) -> Floats:
    """The inverse of `local_offsets` and of `packer`, (F, len(rig.moved), 3); or only some rows of that."""
    placement, sources = _placement(rigged), np.empty(len(rigged.built.rig.moved), int)
    sources[placement.rows] = np.arange(len(placement.rows))
    sources = sources if rows is None else sources[rows]
    canonical = np.empty((len(offsets), len(sources), 3), np.float32)
    for result, given in zip(canonical, offsets):
        if isinstance(given, Rounded):
            result[:] = given.values().take(ranks(rigged)[sources], axis=0)
        else:
            local = given.local if isinstance(given, Unrounded) else given
            parts = [local[own] @ np.linalg.inv(to_local) for own, to_local in placement.parts]
            result[:] = np.concatenate(parts).take(sources, axis=0)
    return canonical


def check_size(rigged: Rigged, slot_count: int) -> None:
    rows = len(stored_vertices(rigged))
    if rows > reel.MOST_NUMBERS:
        raise RigError(f"The flesh moves over {reel.MOST_NUMBERS:,} vertices. Use a coarser mesh, and a Subdivision.")
    if slot_count > (most := MAX_POINTS // rows):
        raise RigError(f"A file holds at most {most:,} simulated poses of this face. Split the shot into several.")


def _filled(bare: FrameIndex, player: NodeTree) -> FrameIndex:
    version = storage.version(player)
    return bare.filled([pages.index_of(picture, version) for picture in _pictures(player)])


def _pictures(player: NodeTree) -> Iterable[Image]:
    return reel.pictures(player).values() if player.get(TABLE) else ()


def _rows_by_rank(rigged: Rigged) -> Ints:
    rows = np.empty_like(_placement(rigged).rows)
    rows[ranks(rigged)] = _placement(rigged).rows
    return rows


def _placement(rigged: Rigged) -> _Placement:
    def find() -> _Placement:
        rig, to_local = rigged.built.rig, rigged.from_canonical()[:, :3, :3].transpose(0, 2, 1).astype(np.float32)
        vertices = np.flatnonzero(np.isin(rig.survey.welded, rig.moved))
        starts = np.searchsorted(vertices, rigged.built.binding.starts)
        parts = [(slice(start, end), matrix) for start, end, matrix in zip(starts, starts[1:], to_local)]
        return _Placement(vertices, np.searchsorted(rig.moved, rig.survey.welded[vertices]), parts)

    return session.of(rigged.face).remember("placement", find, rigged.built.build_id)
