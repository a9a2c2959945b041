"""Bake, as an animation: simulate the shot, and compress it to keyframed keys."""

import bpy
import numpy as np
from bpy.types import Object

from ..core.anatomy.morphs import Morphs
from ..core.arrays import Floats
from ..core.baking.compression import compress
from ..core.baking.sampling import check_sample_count
from ..core.progress import Steps
from ..scene import baked_keys, display, frame_store
from ..scene.dense_curves import check_keyframe_count
from ..scene.frame_index import describe_frames
from ..scene.rigged import Rigged
from .base import LongOperator, Runner, within
from .simulate import keep_shot, simulated, visit_frames


def bake_animation(
    operator: LongOperator, rigged: Rigged, morphs: Morphs, frames: range, tolerance: float, run: Runner
) -> Steps[str]:
    scene, stored = bpy.context.scene, frame_store.stored_vertices(rigged)
    baked_keys.check_unstretched(scene)
    check_sample_count(len(frames), len(stored))
    shot = yield from within(0, 0.85, simulated(rigged, morphs, scene, frames, run))
    influences = yield from within(0.85, 0.9, _influences(rigged.face, frames))

    numbers = shot.index.slot_numbers()
    slots, frame_slots = np.unique([numbers[frame] for frame in frames], return_inverse=True)
    corrections = frame_store.canonical_offsets(rigged, [shot.offsets[slot] for slot in slots]).reshape(len(slots), -1)
    result = yield from within(0.9, 1, run(compress, corrections, tolerance))
    baked_keys.check_bakeable(rigged, len(result.shapes))
    check_keyframe_count(len(frames), len(result.shapes))

    keep_shot(operator, rigged, shot, scene)
    shapes = frame_store.local_offsets(rigged, [shape.reshape(-1, 3) for shape in result.shapes])
    # Outside the range nothing was simulated, so there the keys are 0.
    weights = np.pad(result.weights[frame_slots] * influences[:, None], ((1, 1), (0, 0)))
    baked_keys.write_shot(rigged, shapes, weights, range(frames.start - 1, frames.stop + 1))
    return f"Baked frames {describe_frames(frames)} into {len(shapes)} keys, within {result.error:.3f} mm."


def _influences(face: Object, frames: range) -> Steps[Floats]:
    values: list[float] = []
    yield from visit_frames(bpy.context.scene, frames, lambda _: values.append(display.get_influence(face)))
    return np.array(values)
