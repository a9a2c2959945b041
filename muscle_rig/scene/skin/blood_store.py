"""A shot's blood flow: an object whose own modifier reads a reel, and gives the tension modifier points.

The first point is the first frame and the Time Stretching. Then comes one for each frame up to the present, whose X
says where the flow begins. A flow is three sites to a point. Earlier releases stored such points for the whole shot.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from bpy.types import Image, NodeTree, Object, Scene

from ...core.arrays import Floats, Ints
from ...core.cache.index import STALE, FrameIndex
from ...core.cache.rounding import rounded
from ...core.skin.blood import NOTICED, Blood, blood_sites, faded, flows
from ..blender import reel, storage
from ..blender.nodes import new_modifier_tree
from ..blender.reel import FRAMES_A_PAGE, Page, ReelNodes
from ..blender.timeline import time_stretch
from ..playback import frame_store
from ..playback.player import FIRST_FRAME
from ..rig.rigged import Rigged
from ..session import session

_STEP = NOTICED / 2
_FULL = 255  # a page's notes are the flush at its end, a byte a site


def new_blood(
    rigged: Rigged, scene: Scene, earlier: Object | None = None, changed: Sequence[int] = ()
) -> Object | None:
    """For the stored frames. earlier: the blood as it was before some frames changed."""
    index = frame_store.load_index(rigged.face)
    if not index.slots:
        return None
    tree: Any = next((modifier.node_group for modifier in getattr(earlier, "modifiers", ())), None)
    if not (tree and reel.reel_in(tree)):
        tree, changed = _new_tree(-(-len(_sites(rigged)[0]) // 3), time_stretch(scene)), index.frames.tolist()
    seconds = scene.render.fps_base / scene.render.fps / time_stretch(scene)
    try:
        written: Any = reel.with_pages(tree, dict(_pages(rigged, index, tree, changed, seconds)))
    finally:
        storage.release(tree)
    written.nodes[FIRST_FRAME].outputs[0].default_value = index.frames[0]
    holder: Any = storage.holder(storage.cloud("blood", np.zeros((1, 3))))
    holder.modifiers.new("Blood", "NODES").node_group = written
    return holder


def _pages(
    rigged: Rigged, index: FrameIndex, tree: NodeTree, changed: Iterable[int], seconds: float
) -> Iterator[tuple[int, Page]]:
    """Those of the changed frames; and those after them, for as long as the flush that they start from is another."""
    touched, solved = {frame // FRAMES_A_PAGE for frame in changed}, index.frames[index.frame_slots != STALE]
    numbers, count = np.unique(solved // FRAMES_A_PAGE).tolist(), len(_sites(rigged)[0])
    flush = None  # where it differs from what is stored
    for before, number in zip([None, *numbers], numbers):
        if flush is None and number not in touched:
            continue
        if flush is None:
            flush = _flush_after(None if before is None else reel.picture_of(tree, before), count)
        flush = faded(flush, 0 if before is None else (number - before - 1) * FRAMES_A_PAGE * seconds)
        frames = FRAMES_A_PAGE * number + np.arange(FRAMES_A_PAGE)
        shown = list(flows(_causes(rigged, index, frames), seconds, flush))
        is_new = [True, *(flow is not last for last, flow in pairwise(shown))]
        lines = [[rounded(np.resize(flow, (-(-count // 3), 3)), _STEP)] for flow, new in zip(shown, is_new) if new]
        yield number, Page(lines, frames, np.cumsum(is_new) - 1, np.rint(flush * _FULL).astype(np.uint8).tobytes())
        if np.abs(flush - _flush_after(reel.picture_of(tree, number), count)).max() <= NOTICED:
            flush = None if reel.picture_of(tree, number) else flush


def _flush_after(picture: Image | None, count: int) -> Floats:
    return np.frombuffer(picture["notes"], np.uint8) / _FULL if picture else np.zeros(count)


def _causes(rigged: Rigged, index: FrameIndex, frames: Ints) -> Iterator[Floats]:
    (sites, blood), names = _sites(rigged), rigged.built.rig.survey.face.key_names
    slots = {frame: index.slot(frame) for frame in frames.tolist()}
    stored = frame_store.stored_at(rigged.face, (frame for frame, slot in slots.items() if slot))
    offsets = iter(frame_store.canonical_offsets(rigged, stored, sites))
    for slot in slots.values():
        yield blood.causes(slot.signature.weights_of(names), next(offsets)) if slot else np.zeros((2, len(sites)))


def _sites(rigged: Rigged) -> tuple[Ints, Blood]:
    def find() -> tuple[Ints, Blood]:
        return (sites := blood_sites(rigged.built.rig)), Blood(rigged.built.rig, sites)

    return session.of(rigged.face).remember("blood", find, (rigged.built.build_id, rigged.built.keys_hash))


def _new_tree(width: int, stretch: float) -> NodeTree:
    nodes = ReelNodes(new_modifier_tree(f"{storage.PREFIX} blood", {}))
    first, index = nodes.constant(0, FIRST_FRAME), nodes.node("GeometryNodeInputIndex", {})
    time = nodes.math("MULTIPLY", nodes.node("GeometryNodeInputSceneTime", {}, "Frame"), stretch)
    frame = nodes.math("ROUND", nodes.math("SUBTRACT", time, first))
    line = nodes.line(reel.new_reel(), nodes.math("ADD", frame, first))
    is_sound = nodes.is_sound(line)
    start = nodes.math("MULTIPLY_ADD", frame, is_sound, 2)
    flow = nodes.listed(line, [width], 0, nodes.math("SUBTRACT", index, start))
    points = nodes.switch(nodes.math("LESS_THAN", index, start), flow, nodes.combined(start, 0, 0), "VECTOR")
    points = nodes.switch(index, nodes.combined(first, stretch, 0), points, "VECTOR")
    count = nodes.math("MULTIPLY", nodes.math("ADD", start, width), is_sound)
    nodes.finish(nodes.node("GeometryNodePoints", {"Count": count, "Position": points}))
    return nodes.tree
