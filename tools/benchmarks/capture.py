"""A real take on the ICT face: how long an hour of it takes to import, and how much of its correction bakes keep."""

import tempfile
from pathlib import Path

import bpy
import numpy as np

from muscle_rig.scene.blender.meshes import vertices
from sample_scenes.before_and_after import empty_scene_with_add_on
from tools import shared_data
from tools.benchmarks.common import add_face, timed

TAKE = shared_data.DATA / "livelink_csv" / shared_data.TAKES["speech"]
FRAMES = range(1, 131)
ops = bpy.ops.muscle_rig


def write_hour(path: Path) -> None:
    header, *rows = (line.partition(",")[2] for line in TAKE.read_text().splitlines())
    times = (f"00:{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}.000" for n in range(216_000))
    path.write_text("\n".join([f"Timecode,{header}", *(f"{t},{rows[n % len(rows)]}" for n, t in enumerate(times))]))


def shown(face: bpy.types.Object) -> np.ndarray:
    frames = []
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        frames.append(vertices(face.evaluated_get(bpy.context.evaluated_depsgraph_get()).data))
    return np.array(frames)


def main() -> None:
    with empty_scene_with_add_on() as scene, tempfile.TemporaryDirectory() as folder:
        face, scene.frame_end, hour = add_face(shared_data.ict()), FRAMES[-1], Path(folder, "hour.csv")
        write_hour(hour)
        print(f"An hour at 60 rows a second: {timed(lambda: ops.import_capture(filepath=str(hour)))[1]:.0f} s")
        face.data.shape_keys.animation_data_clear()
        face.data.shape_keys.key_blocks.foreach_set("value", np.zeros(len(face.data.shape_keys.key_blocks)))
        ops.build()
        print(f"Baking correctives: {timed(lambda: ops.bake(mode='CORRECTIVES'))[1]:.0f} s")
        ops.import_capture(filepath=str(TAKE))
        baked = shown(face)
        ops.clear_bake()
        plain = shown(face)
        ops.simulate()
        simulated = shown(face)
        kept = 1 - np.linalg.norm(baked - simulated) / np.linalg.norm(plain - simulated)
        print(f"Correctives that never saw the take keep {kept:.0%} of its correction")
        ops.bake(mode="ANIMATION")


if __name__ == "__main__":
    main()
