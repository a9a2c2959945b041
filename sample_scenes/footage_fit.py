"""Fit the sample face to 66 frames of itself. Prints the errors, and leaves build/footage_fit.blend and .png.

The frames are kept in build/footage_fit/. Delete that to film them anew.
"""

from dataclasses import dataclass

import bpy
import numpy as np
from PIL import Image
from scipy.linalg import orthogonal_procrustes

from muscle_rig.core.arrays import Floats, Ints
from muscle_rig.core.face.sample_head import PARTS, read_head

from .before_and_after import BUILD, empty_scene_with_add_on, simulate
from .filming import SHOT, film, set_shot, shown_vertices, write_curves
from .lip_volume import lip_tetrahedra, volume
from .objects import animate
from .performance import both
from .sample_face import add_sample_face
from .sheet import labelled_sheet
from .studio import render

FOLDER = BUILD / "footage_fit"
LAST_FRAME = 66
POSES = {
    1: {},
    12: {**both("mouthSmile", 0.7), **both("cheekSquint", 0.4), **both("browOuterUp", 0.5), "jawOpen": 0.1},
    24: {"mouthPucker": 0.9, "mouthFunnel": 0.3, "browInnerUp": 0.7},
    34: {"jawOpen": 0.5, **both("mouthStretch", 0.4), **both("browDown", 0.6)},
    44: {"cheekPuff": 0.5, "mouthLeft": 0.4, "browOuterUpLeft": 0.7},
    55: {"mouthFunnel": 0.6, "jawOpen": 0.2, **both("noseSneer", 0.5)},
    LAST_FRAME: {},
}
BLINK = {38: {}, 40: both("eyeBlink", 1.0), 43: {}}
TURNS = {1: (0, 0, 0), 18: (-0.08, 0.04, 0.25), 30: (0.04, 0, 0.2), 37: (0.08, -0.06, -0.2), LAST_FRAME: (0, 0, 0)}
PICTURED = 12, 24, 34
FITS = {
    "Plain keys, curves": ("BLENDSHAPES", False),
    "Plain keys, with shading": ("BLENDSHAPES", True),
    "Simulation, curves": ("SIMULATION", False),
    "Simulation, with shading": ("SIMULATION", True),
}


@dataclass(frozen=True)
class Judge:
    truth: Floats  # (F, V, 3)
    front: Ints  # the vertices of the face itself
    lip_tets: Ints

    def errors(self, frames: Floats) -> Floats:
        """Each frame's rms distance in mm, once the heads are aligned: one camera barely sees a head's distance."""
        errors = []
        for got, truth in zip(frames[:, self.front], self.truth[:, self.front]):
            got, truth = got - got.mean(0), truth - truth.mean(0)
            errors.append(np.linalg.norm(got @ orthogonal_procrustes(got, truth)[0] - truth) / np.sqrt(len(got)))
        return 1000 * np.array(errors)

    def lip_change(self, frames: Floats) -> float:
        """The largest change of the lips' volume from the neutral's, in per cent."""
        rest = volume(self.truth[0], self.lip_tets)
        return max(100 * abs(volume(frame, self.lip_tets) / rest - 1) for frame in frames)

    def verdict(self, frames: Floats) -> str:
        errors = self.errors(frames)
        return f"{errors.mean():.2f} mm, at worst {errors.max():.2f} mm; lip volume {self.lip_change(frames):.1f}%"


def prepare(last_frame: int = LAST_FRAME) -> tuple[bpy.types.Object, Judge]:
    """The simulated face acts and is filmed. Then it loses its animation, and is put roughly in front of the camera."""
    scene, face, head = bpy.context.scene, add_sample_face(), read_head()
    scene.frame_end = last_frame
    animate(face, POSES)
    animate(face, BLINK)
    for frame, turn in TURNS.items():
        face.rotation_euler, face.location = turn, (0.08 * turn[2], 0, -0.08 * turn[0])
        face.keyframe_insert("rotation_euler", frame=frame)
        face.keyframe_insert("location", frame=frame)
    scene.frame_set(1)
    set_shot(face)
    simulate(face)
    print("Filming.", flush=True)
    film(FOLDER)
    truth = shown_vertices(face)
    write_curves(FOLDER / "curves.json", face, truth)

    scene.frame_set(1)
    bpy.ops.muscle_rig.clear_frames()
    for owner in face, face.data.shape_keys:
        owner.animation_data.action = None
    face.location, face.rotation_euler = (0.02, 0.05, -0.01), (0.05, -0.04, 0.1)
    bpy.ops.muscle_rig.import_curves(filepath=str(FOLDER / "curves.json"))
    skin = np.unique(head.quads[head.parts == PARTS.index("skin")])
    _, y, z = head.vertices[skin].T
    return face, Judge(truth, skin[(y < 0.04) & (z > -0.125) & (z < 0.07)], lip_tetrahedra(head))


def main() -> None:
    with empty_scene_with_add_on() as scene:
        face, judge = prepare()
        crop, verdicts = (190, 70, 530, 500), [f"The actor: {judge.verdict(judge.truth)}"]
        columns = [("Plate", [Image.open(FOLDER / f"plate_{frame:04}.png").crop(crop) for frame in PICTURED])]
        bpy.ops.muscle_rig.calibrate_plate()
        for label, (model, scene.camera.data.muscle_rig.shading) in FITS.items():
            print(f"Fitting: {label}.", flush=True)
            bpy.ops.muscle_rig.fit_plate(model=model)
            verdicts.append(f"{label}: {judge.verdict(shown_vertices(face))}")
            columns.append((label, [picture.crop(crop) for picture in render(SHOT, PICTURED)]))
        bpy.ops.wm.save_as_mainfile(filepath=str(BUILD / "footage_fit.blend"), compress=True)
        labelled_sheet(columns, [f"Frame {frame}" for frame in PICTURED]).save(BUILD / "footage_fit.png")
        print(*verdicts, f"Wrote footage_fit.blend and footage_fit.png in {BUILD}", sep="\n", flush=True)


if __name__ == "__main__":
    main()
