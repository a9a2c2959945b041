"""The README's film: the sample face's performance, with the plain keys and simulated. Leaves build/side_by_side.webp.

python tools/run.py python -m sample_scenes.side_by_side [--pixels 360] [--step 1]
"""

from argparse import ArgumentParser

import bpy

from muscle_rig.scene.playback.display import set_influence

from .before_and_after import BUILD, empty_scene_with_add_on, simulate
from .sheet import tiled
from .studio import Shot, render, set_stage

SHOT = Shot(target=(0.004, 0, -0.022), width=0.205, yaw=8)
LABELS = "Plain keys", "Muscle Rig"
AGE = 45  # for lines that show in a small picture
SAMPLES = 4


def main(pixels: int, step: int) -> None:
    with empty_scene_with_add_on() as scene:
        bpy.ops.muscle_rig.add_sample_face(staged=True)
        face = bpy.context.object
        face.muscle_rig.age = AGE
        simulate(face)
        bpy.data.batch_remove([obj for obj in scene.objects if obj.type == "LIGHT"])
        set_stage(pixels, SAMPLES)
        scene.render.use_persistent_data = True
        scene.cycles.denoising_prefilter, scene.cycles.denoising_quality = "FAST", "FAST"
        frames, takes = range(scene.frame_start, scene.frame_end + 1, step), []
        for amount, label in enumerate(LABELS):
            print(f"Rendering {len(frames)} frames: {label}.", flush=True)
            set_influence(face, float(amount))
            face.muscle_rig.wrinkles = amount  # even without influence they take time
            takes.append(render(SHOT, frames))
        first, *others = (tiled(list(zip(LABELS, pair)), 2) for pair in zip(*takes))
        BUILD.mkdir(exist_ok=True)
        path, milliseconds = BUILD / "side_by_side.webp", round(1000 * step / scene.render.fps)
        first.save(path, save_all=True, append_images=others, duration=milliseconds, loop=0, quality=80)
    print(f"Wrote {path}", flush=True)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--pixels", type=int, default=360, help="the width of each face")
    parser.add_argument("--step", type=int, default=1, help="2 for every other frame")
    main(**vars(parser.parse_args()))
