"""New frame stores: for a whole shot, or from another with a few frames replaced."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Mesh, NodeTree, Scene

from ...core.arrays import Ints
from ...core.cache.formats import FRAMES
from ...core.cache.index import Conditions, FrameIndex
from ...core.cache.rounding import Offsets, Rounded, rounded
from ..blender import reel, storage
from ..blender.meshes import multires_of
from ..blender.reel import FRAMES_A_PAGE
from ..rig.rigged import Rigged, properties
from . import checked_vertices, frame_store, pages
from .player import FIRST_FRAME, TABLE, Layout, new_player

_CHECK_STEP = 1 / 64  # of a tolerance


def new_store(rigged: Rigged, index: FrameIndex, offsets: Sequence[Offsets], stretch: float) -> NodeTree:
    """offsets: of each of the index's slots."""
    stored, checked = frame_store.stored_vertices(rigged), checked_vertices.choose(rigged)
    layout = Layout(_table(rigged, checked), len(stored), len(checked), stretch, any(map(multires_of, rigged.parts)))
    empty = new_player(layout)
    storage.stamp(empty, FRAMES)
    empty["build_id"], empty["rows"], empty["time_stretch"] = rigged.built.build_id, len(stored), stretch
    try:
        return _written(rigged, empty, FrameIndex(), index, offsets)
    finally:
        storage.release(empty)


def can_patch(rigged: Rigged, conditions: Conditions, scene: Scene) -> bool:
    """Whether frames that were solved under these conditions leave all others as they are."""
    player = properties(rigged.face).frame_store
    is_ours = player and storage.version(player) == FRAMES.version and player.get(TABLE) and reel.reel_in(player)
    if not is_ours or player["build_id"] != rigged.built.build_id:
        return False
    return (
        frame_store.counts_frames_like(rigged.face, scene)
        and frame_store.load_index(rigged.face).conditions == conditions
    )


def patched_store(rigged: Rigged, patch: FrameIndex, offsets: Sequence[Offsets]) -> NodeTree:
    """It shares all other pages with the face's own store."""
    return _written(rigged, properties(rigged.face).frame_store, frame_store.load_index(rigged.face), patch, offsets)


def _written(
    rigged: Rigged, earlier: Any, index: FrameIndex, patch: FrameIndex, offsets: Sequence[Offsets]
) -> NodeTree:
    lines, pictures = _lines(rigged, earlier[TABLE], patch, offsets), reel.pictures(earlier)
    indexes, new_pages = dict[int, FrameIndex](), dict[int, reel.Page | None]()
    for number in np.unique(patch.frames // FRAMES_A_PAGE).tolist():
        new, slots = patch.part(FRAMES_A_PAGE * number, FRAMES_A_PAGE * (number + 1))
        old_lines = (reel.lines_of(pictures[number]) if number in pictures else None) or []
        old = pages.index_of(pictures[number], FRAMES.version) if old_lines else FrameIndex()
        (indexes[number], kept), every = old.patched(new), old_lines + [lines[slot] for slot in slots]
        new_pages[number] = pages.new_page(indexes[number], [every[slot] for slot in kept]) if kept else None
    player: Any = reel.with_pages(earlier, new_pages)
    for number, picture in reel.pictures(player).items():
        if number in indexes:
            pages.remember(picture["content_id"], indexes[number])
    frames = np.union1d(index.frames, patch.frames)
    if "index" not in player or (len(frames), patch.span) != (len(index.frames), index.span):
        bare = replace(FrameIndex(frames=frames).all_stale(), conditions=patch.conditions, span=patch.span)
        player["index"] = storage.store(bare, FRAMES)
    player.nodes[FIRST_FRAME].outputs[0].default_value = frames[0] if len(frames) else 0
    player["content_id"] = uuid.uuid4().hex
    return player


def _lines(rigged: Rigged, table: Mesh, index: FrameIndex, offsets: Sequence[Offsets]) -> list[list[Rounded]]:
    moves = checked_vertices.moves(rigged, np.array(table["checked"], int), index.slots)
    stored = frame_store.as_stored(rigged, offsets)
    return [[rounded(moved, _CHECK_STEP), own] for moved, own in zip(moves, stored, strict=True)]


def _table(rigged: Rigged, checked: Ints) -> Mesh:
    """Rows are counted from 1, since nodes read 0 beyond a mesh's end."""
    stored, starts = frame_store.stored_vertices(rigged), rigged.built.binding.starts
    points = np.r_[checked_vertices.at_rest(rigged, checked), rigged.from_canonical()[:, :3, :3].reshape(-1, 3)]
    size = max(len(points), stored[-1] + 1, starts[-2] + 1)
    mesh = storage.cloud("table", np.pad(points, ((0, size - len(points)), (0, 0))))
    for name, at, values in (
        ("row", stored, np.arange(len(stored)) + 1),
        ("rank", stored, frame_store.ranks(rigged)),
        ("checked", np.arange(len(checked)), checked),
        ("count", starts[:-1], np.diff(starts)),
        ("scale", starts[:-1], 1 / checked_vertices.tolerances(rigged)),
        ("matrix", starts[:-1], len(checked) + 3 * np.arange(len(starts) - 1)),
    ):
        column = np.zeros(size, np.float32 if name == "scale" else np.int32)
        column[at] = values
        storage.add_attribute(mesh, name, column)
    mesh["checked"] = checked.tolist()
    return mesh
