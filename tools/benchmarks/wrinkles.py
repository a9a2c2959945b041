"""What wrinkles add on the ICT face at two levels of subdivision: to Blender's update, and to the saved file."""

import tempfile
from pathlib import Path

import bpy
import numpy as np

from muscle_rig.scene.session import session
from sample_scenes.before_and_after import empty_scene_with_add_on
from sample_scenes.objects import add_keyed_object, animate
from tools import shared_data
from tools.benchmarks.common import timed

FRAMES, ROUNDS = 120, 5


def update(face: bpy.types.Object, frame: int) -> int:
    """Blender puts off a Subdivision that is last until somebody asks for the mesh."""
    bpy.context.scene.frame_set(frame)
    return len(face.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices)


def print_updates(face: bpy.types.Object) -> None:
    seconds = np.zeros((ROUNDS, 2))
    for number, amount in np.ndindex(seconds.shape):
        face.muscle_rig.wrinkles = amount
        with session.unwatched():  # Blender's own work alone
            seconds[number, amount] = np.median([timed(update, face, f)[1] for f in range(1 + number, FRAMES, 10)])
    without, with_them = np.median(seconds, axis=0)
    print(f"An update: {without * 1e3:.0f} ms, and {with_them * 1e3:.0f} ms wrinkled ({with_them / without:.2f} times)")


def file_size() -> int:
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=str(path := Path(folder, "shot.blend")), copy=True, compress=False)
        return path.stat().st_size


def main() -> None:
    head = shared_data.ict()
    take = shared_data.take("speech", head.key_names)[:FRAMES]
    with empty_scene_with_add_on() as scene:
        keys = {name: head.key(number) for number, name in enumerate(head.key_names)}
        face = add_keyed_object("Face", head.neutral, shared_data.polygons("ict"), keys)
        animate(face, {frame: dict(zip(head.key_names, weights)) for frame, weights in enumerate(take, 1)})
        scene.frame_end, face.muscle_rig.preset, face.muscle_rig.wrinkles = FRAMES, "LIVING", 0
        bpy.ops.muscle_rig.build(quality="DRAFT")
        built = file_size()
        bpy.ops.muscle_rig.simulate()
        simulated, frames = file_size(), sum(page.packed_file.size for page in bpy.data.images)
        face.muscle_rig.wrinkles = 1
        pages = (image for image in bpy.data.images if "notes" in image)
        blood = sum(page.packed_file.size for page in pages) - frames
        print(f"{FRAMES} frames take {frames / 1e6:.1f} MB, and their blood flow {blood / frames:.1%} more")
        print(f"Once for a face: {(file_size() - simulated - blood) / 1e6:.1f} MB, beside {built / 1e6:.0f} MB built")

        face.modifiers.new("Subdivision", "SUBSURF").levels = 2
        print_updates(face)


if __name__ == "__main__":
    main()
