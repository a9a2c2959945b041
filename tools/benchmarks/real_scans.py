"""The ICT face is fitted to three real scans, and gives its keys to them and to other faces. Sheets go to build/."""

import sys

import bpy
import numpy as np
from mathutils import Matrix
from PIL import Image

from muscle_rig.scene.blender.colours import flat_material
from muscle_rig.scene.face.sample_face import SKIN_COLOUR
from muscle_rig.scene.rig.rigged import load_rigged
from sample_scenes.before_and_after import BUILD, empty_scene_with_add_on
from sample_scenes.objects import activate, animate
from sample_scenes.sheet import labelled_sheet
from sample_scenes.studio import Shot, render, set_stage
from tools import shared_data
from tools.benchmarks.common import add_face, timed

SCANS = "lee_perry_smith/LeePerrySmith.glb", "james_scan/james.obj", "meshmonk_scan/DemoFace_10K.obj"
MASK = "mediapipe_canonical/canonical_face_model.obj"
SHOT = Shot(target=(0, 0.02, -0.03), width=0.2, yaw=15)
POSES = {"Neutral": (), "Blink": ("eyeBlink",), "Jaw": ("jawOpen",), "Smile": ("mouthSmile",), "Pucker": ("mouthPu",)}
ops = bpy.ops.muscle_rig


def imported(name: str) -> bpy.types.Object:
    importer = bpy.ops.import_scene.gltf if name.endswith(".glb") else bpy.ops.wm.obj_import
    importer(filepath=str(shared_data.DATA / name))
    obj = next(obj for obj in bpy.context.selected_objects if obj.type == "MESH")
    obj.name, obj.parent, obj.matrix_world = name.split("/")[0], None, obj.matrix_world.copy()
    return obj


def to_stage(face: bpy.types.Object) -> Matrix:
    """From the world to where a rigged face is upright, life size and before the camera."""
    to_world = load_rigged(face).to_world(bpy.context.evaluated_depsgraph_get())
    return Matrix.Scale(0.001, 4) @ Matrix(np.linalg.inv(to_world).tolist())


def pictures(obj: bpy.types.Object, frames: range) -> list[Image.Image]:
    for other in bpy.context.scene.objects:
        other.hide_render = other.type in ("MESH", "LIGHT") and other != obj and other.name not in ("Key", "Fill")
    obj.data.materials.clear()
    obj.data.materials.append(flat_material("Skin", SKIN_COLOUR))
    return render(SHOT, frames)


def fits() -> None:
    face, columns = add_face(shared_data.ict()), []
    ops.build()
    face.matrix_world = to_stage(face)
    for scan in map(imported, SCANS):
        activate(face)
        seconds = timed(lambda scan=scan: ops.fit_scan(target=scan.name))[1]
        used = ", ".join(f"{row.name} {row.value:.2f}" for row in face.muscle_rig.scan.results[-1].controls)
        print(f"{scan.name}: {seconds:.0f} s; {used}", flush=True)
        columns.append((scan.name, [*pictures(scan, range(1, 2)), *pictures(face, range(1, 2))]))
        bpy.data.objects.remove(scan)
    labelled_sheet(columns, ["Scan", "Fit"]).save(BUILD / "real_fits.png")


def transfers() -> None:
    faces = {"ict": shared_data.ict(), "makehuman": shared_data.makehuman()}
    columns = []
    for source, name in (("makehuman", "ict"), *(("ict", name) for name in ("makehuman", MASK, *SCANS))):
        giver = add_face(faces[source], "Source")
        target = add_face(faces[name], name) if name in faces else imported(name)
        target.shape_key_clear()
        activate(target)
        ops.transfer(source=giver.name)
        bpy.data.objects.remove(giver)
        keys = target.data.shape_keys.key_blocks.keys()
        poses = [{k: 0.6 if k == "jawOpen" else 1 for k in keys if k.startswith(stems)} for stems in POSES.values()]
        animate(target, dict(enumerate(poses, 1)))
        bpy.context.scene.frame_set(1)
        ops.run_all(quality="DRAFT", frame_start=1, frame_end=len(poses))
        target.matrix_world = to_stage(target) @ target.matrix_world
        columns.append((target.name, pictures(target, range(1, len(poses) + 1))))
        bpy.data.objects.remove(target)
    labelled_sheet(columns, list(POSES)).save(BUILD / "real_transfers.png")


if __name__ == "__main__":
    BUILD.mkdir(exist_ok=True)
    for part in (fits, transfers):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with empty_scene_with_add_on():
                set_stage(pixels=240, samples=8)
                bpy.context.scene.cycles.use_denoising = False
                part()
