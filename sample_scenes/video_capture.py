"""Film the sample face, capture the film, and compare. Prints the errors; leaves build/video_capture.blend and .png.

It takes the path of the landmark model. The film is kept as build/video_capture.mp4; delete that to film it anew.
"""

import sys

import bpy
import numpy as np
from PIL import Image

from muscle_rig.core.capture.gestures import GESTURES
from muscle_rig.core.face.sample_head import PARTS, read_head

from .before_and_after import BUILD, empty_scene_with_add_on
from .filming import set_shot, shown_vertices
from .footage_fit import Judge
from .lip_volume import lip_tetrahedra
from .objects import animate
from .performance import both
from .sample_face import add_sample_face, draw_brows
from .sheet import labelled_sheet
from .studio import Shot, render
from .videos import read_video, write_video

FILM, SIZE, SHOT = BUILD / "video_capture.mp4", (360, 480), Shot(target=(0, 0.02, -0.025), width=0.32)
_ROUNDED = GESTURES["pucker"].arkit | {"jawOpen": 0.1}
POSES = {
    1: {},
    10: {},
    15: {"jawOpen": 0.35, **both("mouthLowerDown", 0.2)},
    19: both("mouthPress", 0.3),
    20: both("mouthPress", 0.3),
    24: {"jawOpen": 0.5, **both("mouthStretch", 0.3), "browInnerUp": 0.8, **both("browOuterUp", 0.8)},
    32: _ROUNDED | both("browDown", 0.7),
    36: _ROUNDED | both("browDown", 0.7),
    46: {**both("mouthSmile", 0.8), **both("cheekSquint", 0.4), "jawOpen": 0.1},
    52: {**both("mouthSmile", 0.8), **both("cheekSquint", 0.4), "jawOpen": 0.1},
    60: {},
    72: {},
}
EYES = {
    26: {},
    27: both("eyeBlink", 1.0),
    28: both("eyeBlink", 1.0),
    30: {},
    42: {},
    45: {"eyeLookOutLeft": 0.7, "eyeLookInRight": 0.7},
    52: {"eyeLookOutLeft": 0.7, "eyeLookInRight": 0.7},
    55: {},
}
TURNS = {8: (0, 0, 0), 24: (-0.08, 0.04, 0.2), 36: (0.06, 0, 0), 50: (0, -0.08, -0.25), 64: (0, 0, 0)}
PICTURED = 15, 19, 24, 27, 34, 48


def film_actor() -> tuple[bpy.types.Object, Judge]:
    """The face acts and is filmed, and then loses its animation."""
    scene, face, head = bpy.context.scene, add_sample_face(), read_head()
    scene.frame_end = max(POSES)
    draw_brows(face)
    set_shot(face)
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    animate(face, POSES)
    animate(face, EYES)
    for frame, face.rotation_euler in TURNS.items():
        face.keyframe_insert("rotation_euler", frame=frame)
    if not FILM.exists():
        print("Filming.", flush=True)
        write_video(FILM, render(SHOT, range(1, scene.frame_end + 1)), np.arange(scene.frame_end) / scene.render.fps)
    truth = shown_vertices(face)
    scene.frame_set(1)
    for owner in face, face.data.shape_keys:
        owner.animation_data.action = None
    skin = np.unique(head.quads[head.parts == PARTS.index("skin")])
    _, y, z = head.vertices[skin].T
    return face, Judge(truth, skin[(y < 0.04) & (z > -0.125) & (z < 0.07)], lip_tetrahedra(head))


def main(model: str) -> None:
    with empty_scene_with_add_on():
        face, judge = film_actor()
        verdicts = [f"Not acting at all: {judge.verdict(shown_vertices(face))}"]
        bpy.ops.muscle_rig.capture_video(filepath=str(FILM), model_path=model)
        verdicts.append(f"Captured: {judge.verdict(shown_vertices(face))}")
        filmed = [Image.fromarray(picture) for picture in read_video(FILM)]
        pairs = zip(PICTURED, render(SHOT, PICTURED))
        columns = [(f"Frame {frame}", [filmed[frame - 1], picture]) for frame, picture in pairs]
        labelled_sheet(columns, ["Video", "Captured"]).save(BUILD / "video_capture.png")
        print("Refining.", flush=True)
        bpy.ops.muscle_rig.build()
        face.muscle_rig.preset, face.muscle_rig.wrinkles = "LIVING", 0
        bpy.ops.muscle_rig.refine_video(model_path=model)
        verdicts.append(f"Refined: {judge.verdict(shown_vertices(face))}")
        bpy.ops.wm.save_as_mainfile(filepath=str(BUILD / "video_capture.blend"), compress=True)
        print(*verdicts, f"Wrote video_capture.blend and video_capture.png in {BUILD}", sep="\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
