"""A shot's blood flow, as points that the tension modifier reads.

The first point is the first frame and the Time Stretching. Then comes one for each frame, whose X says where that
frame's flow begins. A flow is three sites to a point.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Floats
from ...core.cache.index import STALE, FrameIndex
from ...core.skin.blood import Blood, blood_sites, flows
from ..blender import storage
from ..blender.timeline import time_stretch
from ..playback.frame_store import CHUNK_POINTS, stored_vertices
from ..rig.rigged import Rigged


def new_blood(rigged: Rigged, index: FrameIndex, offsets: Sequence[Floats], scene: Scene) -> Object | None:
    """offsets: of each of the index's slots, as the frame store has them."""
    if not index.slots:
        return None
    rig, stored, sites = rigged.built.rig, stored_vertices(rigged), blood_sites(rigged.built.rig)
    blood, row_of = Blood(rig, sites), np.zeros(len(rig.survey.roles), int)
    row_of[rig.survey.welded[stored]] = np.arange(len(stored))
    rows = row_of[rig.moved[sites]]
    to_canonical = np.linalg.inv(rigged.from_canonical())[rigged.built.binding.parts_of(stored[rows]), :3, :3]

    @lru_cache(1)
    def causes(slot: int) -> Floats:
        if slot == STALE:
            return np.zeros((2, len(sites)))
        weights = index.slots[slot].signature.weights_of(rig.survey.face.key_names)
        return blood.causes(weights, np.einsum("pij,pj->pi", to_canonical, offsets[slot][rows]))

    slots, frames = index.slot_numbers(), range(index.frames[0], index.frames[-1] + 1)
    seconds = scene.render.fps_base / scene.render.fps / time_stretch(scene)
    header, kept, width = np.zeros((1 + len(frames), 3), np.float32), list[Floats](), -(-len(sites) // 3)
    header[0], last = (frames[0], time_stretch(scene), 0), None
    for number, flow in enumerate(flows((causes(slots.get(frame, STALE)) for frame in frames), seconds), 1):
        if flow is not last:
            kept.append(np.resize(last := flow, (width, 3)).astype(np.float32))
        header[number, 0] = len(header) + width * (len(kept) - 1)
        if header[number, 0] + width > CHUNK_POINTS:  # some 30,000 frames; the rest read beyond the end
            header[number:, 0] = 2 * CHUNK_POINTS
            break
    return storage.holder(storage.cloud("blood", np.concatenate([header, *kept])))
