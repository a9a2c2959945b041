"""The paper's experiment: both models fit a pucker that neither made. Leaves build/scan_fit.blend and .png.

The scan is the sample face's own pucker with noise, and the rig is built without that key.
"""

import bpy
import numpy as np
from PIL import Image

from muscle_rig.core.arrays import Floats
from muscle_rig.core.face.sample_head import Head, read_head

from .before_and_after import BUILD, empty_scene_with_add_on
from .lip_volume import lip_tetrahedra, volume
from .objects import activate
from .sample_face import LIPS, WHOLE_FACE, add_sample_face
from .sheet import labelled_sheet
from .studio import aim, render, set_stage

POSE, WITHHELD = {"mouthPucker": 1.0, "browInnerUp": 0.6}, "mouthPucker"
NOISE = 0.0001  # metres, along each axis
MODELS = {"BLENDSHAPES": "Plain keys", "SIMULATION": "Simulated"}  # at frames 1 and 2


def add_scan(head: Head) -> bpy.types.Object:
    scan = add_sample_face()
    scan.name = "Scan"
    scan.shape_key_clear()
    posed = head.vertices + sum(weight * head.keys[name] for name, weight in POSE.items())
    scan.data.vertices.foreach_set("co", np.random.default_rng(0).normal(posed, NOISE).ravel())
    scan.location, scan.rotation_euler = (0.25, 0, 0), (0.1, 0, -0.3)
    return scan


def shown_vertices(obj: bpy.types.Object) -> Floats:
    return np.array([v.co for v in obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices])


def print_figures(head: Head, face: bpy.types.Object, scan: bpy.types.Object) -> None:
    lips = lip_tetrahedra(head)

    def lip_change(obj: bpy.types.Object) -> str:
        return f"lip volume {volume(shown_vertices(obj), lips) / volume(head.vertices, lips) - 1:+.1%}"

    print(f"Scan: {lip_change(scan)}")
    for frame, result in enumerate(face.muscle_rig.scan.results, 1):
        bpy.context.scene.frame_set(frame)
        print(f"{MODELS[result.name]}: {result.rms:.2f} mm rms, {result.largest:.2f} mm at most, {lip_change(face)}")
        for rows, total in (
            (result.controls, face.muscle_rig.scan.controls),
            (result.muscles, face.muscle_rig.muscles),
        ):
            print(f"  {len(rows)} of {len(total)}:", ", ".join(f"{row.name} {row.value:.2f}" for row in rows))


def pictures(obj: bpy.types.Object, frame: int) -> list[Image.Image]:
    """Of this mesh alone."""
    for other in bpy.context.scene.objects:
        other.hide_render = other.type == "MESH" and other != obj
    return [render(shot, [frame])[0] for shot in (WHOLE_FACE, LIPS)]


def main() -> None:
    with empty_scene_with_add_on() as scene:
        head, scene.frame_end = read_head(), len(MODELS)
        scan, face = add_scan(head), add_sample_face()
        face.shape_key_remove(face.data.shape_keys.key_blocks[WITHHELD])
        for obj in (scan, face):
            obj.modifiers["Subdivision"].show_viewport = False  # so that both have the same vertices
        activate(face)
        print("Building the rig and fitting it; the first run also compiles the solver.", flush=True)
        bpy.ops.muscle_rig.build(quality="NORMAL")
        face.muscle_rig.scan.target, face.muscle_rig.scan.keep_scale = scan, True
        for frame, model in enumerate(MODELS, 1):
            bpy.ops.muscle_rig.fit_scan(model=model, frame_start=frame, frame_end=frame)
        print_figures(head, face, scan)

        set_stage(pixels=300)
        aim(WHOLE_FACE)
        BUILD.mkdir(exist_ok=True)
        blend, picture = BUILD / "scan_fit.blend", BUILD / "scan_fit.png"
        bpy.ops.wm.save_as_mainfile(filepath=str(blend), compress=True)
        columns = [("Scan", pictures(scan, 1))]
        for frame, (model, label) in enumerate(MODELS.items(), 1):
            [heat_map] = (child for child in face.children if child.get("model") == model)
            columns += [(label, pictures(face, frame)), ("Its error", pictures(heat_map, frame))]
        labelled_sheet(columns, ["Face", "Lips"]).save(picture)
        print(f"Red is {face.muscle_rig.scan.hottest:.1f} mm. Wrote {blend} and {picture}", flush=True)


if __name__ == "__main__":
    main()
