"""The ICT face plays a take: DRAFT against NORMAL, all cores against one, a longer shot, and Blender's own share."""

import bpy
import numba
import numpy as np
import psutil

from muscle_rig.core.anatomy.morphs import Morphs
from muscle_rig.core.anatomy.rig import Rig
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.progress import finish
from muscle_rig.core.worker.jobs import simulate_each
from muscle_rig.core.worker.sharing import solve_each
from muscle_rig.scene.playback import frame_store, live_offsets
from muscle_rig.scene.rig.rigged import load_morphs, load_rigged
from muscle_rig.scene.session import session
from sample_scenes.before_and_after import empty_scene_with_add_on
from tools import shared_data
from tools.benchmarks.common import add_face, keyed_pose, rigged, timed

FRAMES = 400


def bake(label: str, rig: Rig, morphs: Morphs, weights: np.ndarray, is_shared: bool = False) -> float:
    """Seconds a frame, with the start."""
    sizes: list[int] = []
    task = rig, morphs, Settings(), [keyed_pose(rig, own) for own in weights]

    def keep(*_: object) -> None:
        sizes.append(psutil.Process().memory_info().rss)

    steps = solve_each(lambda job, *given: job(*given), *task, keep) if is_shared else simulate_each(*task, keep)
    seconds = timed(finish, steps)[1] / len(weights)
    print(f"{label}: {seconds:.3f} s a frame; {max(sizes) / 1e9:.2f} GB in this process", flush=True)
    return seconds


def update_seconds(face: bpy.types.Object) -> float:
    """What Live does in Blender for a frame: set it, read the pose, and show a correction."""
    own = load_rigged(face)
    to_local, correction = frame_store.localiser(own), np.ones((len(own.built.rig.moved), 3), np.float32)

    def update(frame: int) -> None:
        bpy.context.scene.frame_set(frame)
        own.pose(bpy.context.evaluated_depsgraph_get())
        with session.unwatched():
            live_offsets.show(face, to_local(correction))
            bpy.context.view_layer.update()

    return float(np.median([timed(update, frame)[1] for frame in range(1, 50)]))


def main() -> None:
    with empty_scene_with_add_on():
        face = add_face(shared_data.ict())
        bpy.ops.muscle_rig.build()
        bpy.ops.muscle_rig.precompute()
        bpy.ops.muscle_rig.import_capture(filepath=str(shared_data.DATA / "livelink_csv" / shared_data.TAKES["speech"]))
        print(f"Blender's update under Live: {1000 * update_seconds(face):.0f} ms a frame")
        rig, morphs = load_rigged(face).built.rig, load_morphs(face)
    assert morphs
    short = shared_data.take("speech", rig.survey.face.key_names)[: FRAMES // 10]
    weights = np.tile(np.r_[short, short[::-1]], (5, 1))  # so that the long shot is as hard as the short
    bake("Compiling", rig, morphs, short[:2])
    bake(f"NORMAL, {len(short)} frames", rig, morphs, short)
    normal = bake(f"NORMAL, {FRAMES} frames", rig, morphs, weights)
    shared = bake("The same, shared among workers", rig, morphs, weights, is_shared=True)
    draft = bake("DRAFT", *rigged(shared_data.ict(), "DRAFT"), weights)
    numba.set_num_threads(1)
    alone = bake("NORMAL on one core", rig, morphs, weights)
    print(f"DRAFT is {normal / draft:.2f} times as fast as NORMAL, and a bake on all cores {alone / shared:.2f} times")


if __name__ == "__main__":
    main()
