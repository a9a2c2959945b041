"""Bake, as an animation: simulate the shot, and compress it to keyframed keys."""

import bpy
import numpy as np

from ...core.anatomy.morphs import Morphs
from ...core.arrays import Bools, Floats
from ...core.bake.compression import compress
from ...core.bake.sampling import check_sample_count
from ...core.cache.index import FrameIndex
from ...core.cache.signature import signature_of
from ...core.frame_ranges import describe_frames
from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ..blender.timeline import go_to, visit_frames
from ..controls.dense_curves import check_keyframe_count
from ..playback import baked_keys, dependents, display, frame_store
from ..rig.rigged import Rigged
from ..simulation.shot import Shot

_EARLY = 0.125  # of a frame


def bake_animation(
    rigged: Rigged, morphs: Morphs, frames: range, tolerance: float, run: Runner
) -> Steps[tuple[str, list[str]]]:
    """Returns the summary and the warnings."""
    scene, stored = bpy.context.scene, frame_store.stored_vertices(rigged)
    check_sample_count(len(frames), len(stored))
    shot = Shot(rigged, scene, frames)
    yield from within(0, 0.85, shot.simulate(morphs, run))
    index, slots = shot.plan.index(only=frames)
    influences, is_held = yield from within(0.85, 0.9, _playing(rigged, index, frames))

    corrections = frame_store.canonical_offsets(rigged, [shot.offsets[slot] for slot in slots]).reshape(len(slots), -1)
    result = yield from within(0.9, 1, run(compress, corrections, tolerance))
    baked_keys.check_bakeable(rigged, len(result.shapes))
    check_keyframe_count(len(frames), len(result.shapes))

    warnings = shot.install()
    shapes = frame_store.local_offsets(rigged, [shape.reshape(-1, 3) for shape in result.shapes])
    # Outside the range nothing was simulated, so there the keys are 0.
    weights = np.pad(result.weights[index.frame_slots] * influences[:, None], ((2, 1), (0, 0)))
    weights[1] = weights[2] if is_held[0] else weights[2] * _EARLY
    times = np.r_[frames.start - 1, frames.start - 1 + _EARLY, frames, frames.stop]
    baked_keys.write_shot(rigged, shapes, weights, times, np.r_[is_held[0], is_held, False])
    dependents.record(rigged.face, dependents.BAKE, index)
    return f"Baked frames {describe_frames(frames)} into {len(shapes)} keys, within {result.error:.3f} mm.", warnings


def _playing(rigged: Rigged, index: FrameIndex, frames: range) -> Steps[tuple[Floats, Bools]]:
    """Influence at each frame, (F,); and whether the pose is held before the first, and after each, (F + 1,)."""
    scene, influences, is_held = bpy.context.scene, [], []

    def visit(frame: int) -> None:
        influences.append(display.get_influence(rigged.face))
        slot, later = index.slot(frame), index.slot(frame + 1)
        for time in [frame - 1 + _EARLY] * (frame == frames.start) + [frame + 1 - _EARLY]:
            if slot is None or (later is slot and time > frame):
                is_held.append(False)
                continue
            go_to(scene, time)
            pose = rigged.pose(bpy.context.evaluated_depsgraph_get())
            is_held.append(slot.signature.matches(signature_of(pose, rigged.built.rig)))

    yield from visit_frames(scene, frames, visit)
    return np.array(influences), np.array(is_held)
