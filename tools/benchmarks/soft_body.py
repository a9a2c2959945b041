"""What an artist would otherwise use: Blender's Soft Body, on hard poses of the sample face."""

import bpy
import numpy as np

from muscle_rig.core.arrays import Floats
from muscle_rig.core.face.sample_head import read_head
from sample_scenes.before_and_after import empty_scene_with_add_on
from sample_scenes.lip_volume import lip_tetrahedra, volume
from sample_scenes.objects import animate
from sample_scenes.performance import both
from sample_scenes.sample_face import add_sample_face
from sample_scenes.scan_fit import shown_vertices
from tools.benchmarks.common import furthest, timed

POSES = [
    {"mouthPucker": 1.0},
    {"mouthPucker": 1.0, "mouthFunnel": 0.6},
    {"mouthFunnel": 1.0, "jawOpen": 0.3},
    both("mouthSmile", 1.0),
    {"jawOpen": 0.6, **both("mouthStretch", 0.7)},
]
HOLD = 6  # frames to reach a pose, and as many again to settle


def played(face: bpy.types.Object) -> Floats:
    frames = []
    for frame in range(1, bpy.context.scene.frame_end + 1):
        bpy.context.scene.frame_set(frame)
        frames.append(shown_vertices(face) if frame % (2 * HOLD) == 0 else face.matrix_world)
    return np.array(frames[2 * HOLD - 1 :: 2 * HOLD])


def main() -> None:
    head = read_head()
    lips = lip_tetrahedra(head)
    with empty_scene_with_add_on() as scene:
        face, scene.frame_end = add_sample_face(), 2 * HOLD * len(POSES)
        face.modifiers.clear()
        animate(face, {1: {}} | {HOLD * (n + 1): POSES[n // 2] for n in range(2 * len(POSES))})
        plain = played(face)

        def report(name: str, frames: Floats) -> None:
            changes = " ".join(f"{volume(frame, lips) / volume(head.vertices, lips) - 1:+.0%}" for frame in frames)
            print(f"{name}: lip volume {changes}; {1000 * furthest(frames - plain):.1f} mm from the sculpt")

        report("Plain keys", plain)
        for goal in (0.9, 0.7):
            soft = face.modifiers.new("Soft Body", "SOFT_BODY").settings
            soft.goal_default, soft.goal_friction, soft.effector_weights.gravity = goal, 10, 0
            frames, seconds = timed(played, face)
            report(f"Soft Body, goal {goal}, {seconds / scene.frame_end:.2f} s a frame", frames)
            face.modifiers.clear()
        bpy.ops.muscle_rig.run_all()
        report("Muscle Rig", played(face))


if __name__ == "__main__":
    main()
