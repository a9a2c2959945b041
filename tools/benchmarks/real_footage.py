"""The ICT face is fitted to photos and clips of real people. Overlays go to build/."""

import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from PIL import Image, ImageSequence

from muscle_rig.core.fitting.footage.curve_term import CurveTerm
from muscle_rig.scene.footage.plate import Plate
from muscle_rig.scene.footage.records import load_calibration, load_errors
from muscle_rig.scene.footage.views import read_frame
from muscle_rig.scene.rig.rigged import load_rigged
from sample_scenes.before_and_after import BUILD, empty_scene_with_add_on
from sample_scenes.sheet import labelled_sheet
from tools import shared_data
from tools.benchmarks.common import add_face

MODEL = shared_data.DATA / "mediapipe_models" / "face_landmarker_v2_with_blendshapes.task"
CLIPS = {"female": (10, {}), "male": (1, {"mouthSmile": 0.9, "jawOpen": 0.15, "browOuterUp": 0.5})}
ops = bpy.ops.muscle_rig


def fit(face: bpy.types.Object, pictures: list[Image.Image], folder: Path, start: int, pose: dict[str, float]) -> None:
    """start, pose: the frame to calibrate on, and what the actor does there; with no pose, a neutral is found."""
    scene = bpy.context.scene
    folder.mkdir()
    for frame, picture in enumerate(pictures, 1):
        picture.save(folder / f"{frame:04}.png", compress_level=1)
    scene.render.resolution_x, scene.render.resolution_y = pictures[0].size
    scene.camera.data = camera = bpy.data.cameras.new("Camera")
    background = camera.background_images.new()
    background.image = bpy.data.images.load(str(folder / "0001.png"))
    background.image.source, background.image_user.frame_start = "SEQUENCE", 1
    background.image_user.frame_duration = scene.frame_end = len(pictures)
    for owner in face, face.data.shape_keys:
        owner.animation_data_clear()
    scene.frame_set(start)
    for key in face.data.shape_keys.key_blocks:
        key.value = pose.get(key.name.partition("_")[0], 0)
    ops.detect_curves(model_path=str(MODEL))
    ops.calibrate_plate()
    try:
        ops.fit_plate(model="BLENDSHAPES")
    except RuntimeError as error:  # the frames that could be fitted are kept
        print(error)


def weights(face: bpy.types.Object, frame: int) -> np.ndarray:
    bpy.context.scene.frame_set(frame)
    return np.array([key.value for key in face.data.shape_keys.key_blocks])


def lip_miss(face: bpy.types.Object) -> float:
    """Of the worse of the two curves, rms, as a share of the distance between the eyes."""
    scene, rigged = bpy.context.scene, load_rigged(face)
    calibration, seen = load_calibration(scene.camera.data, rigged), read_frame(Plate(scene), rigged)
    pose = rigged.pose(bpy.context.evaluated_depsgraph_get())
    skin = calibration.skin(rigged.built.rig.survey.face.positions(pose.weights, pose.bones))
    misses = CurveTerm(calibration.marks, seen.curves, 1).distances(skin, seen.view)
    eyes = np.linalg.norm(seen.curves["eye.L"].points.mean(0) - seen.curves["eye.R"].points.mean(0))
    return float(max(misses["lips_outer"], misses["lips_inner"]) / seen.view.pixel_size / eyes)


def overlaid(picture: Image.Image, kind: str) -> Image.Image:
    ops.show_overlay(kind=kind)
    image = bpy.context.scene.camera.data.background_images[1].image
    pixels = np.reshape(image.pixels[:], (*image.size[:][::-1], 4))[::-1]
    pixels[..., :3] = (pixels[..., :3] / pixels[..., 3:].clip(1e-6)).clip(0, 1) ** (1 / 2.2)
    overlay = Image.fromarray((255 * pixels).astype(np.uint8))
    both = Image.alpha_composite(picture.resize(overlay.size).convert("RGBA"), overlay)
    x, y = np.mean([curve.points.mean(0) for curve in Plate(bpy.context.scene).curves(frame()).values()], axis=0)
    half = 0.25 * min(both.size)
    return both.crop((x - half, y - 1.15 * half, x + half, y + 0.85 * half)).resize((250, 250))


def frame() -> int:
    return bpy.context.scene.frame_current


def photos(face: bpy.types.Object, folder: Path) -> None:
    names, columns = np.array(face.data.shape_keys.key_blocks.keys()), []
    for neutral in sorted((shared_data.DATA / "london_faces").glob("*_03.jpg")):
        person, pictures = neutral.stem[:3], [Image.open(neutral), Image.open(str(neutral).replace("_03.", "_08."))]
        fit(face, [picture.convert("RGB") for picture in pictures], folder / person, 1, {})
        at_rest, smile = weights(face, 1), weights(face, 2)
        strongest = ", ".join(f"{names[key]} {smile[key]:.2f}" for key in np.argsort(-smile)[:5])
        print(f"{person}: neutral {at_rest.max():.2f} at most; lips off by {lip_miss(face):.1%}; {strongest}")
        columns.append((person, [overlaid(pictures[1], kind) for kind in ("CURVES", "RENDER")]))
    labelled_sheet(columns, ["Curves", "Render"]).save(BUILD / "photos.png")


def clips(face: bpy.types.Object, folder: Path) -> None:
    for name, calibration in CLIPS.items():
        path = shared_data.DATA / "intel_clips" / f"head-pose-face-detection-{name}.gif"
        pictures = [picture.convert("RGB") for picture in ImageSequence.Iterator(Image.open(path))]
        fit(face, pictures, folder / name, *calibration)
        fitted = sorted(load_errors(bpy.context.scene.camera.data))
        rows, turns = zip(*((weights(face, frame), face.matrix_world.to_quaternion()) for frame in fitted))
        steps, rows = np.flatnonzero(np.diff(fitted) == 1), np.abs(np.diff(rows, axis=0))
        turn = max(np.degrees(turns[step].rotation_difference(turns[step + 1]).angle) for step in steps)
        mouth = [name.startswith(("mouth", "jaw")) for name in face.data.shape_keys.key_blocks.keys()]  # noqa: SIM118
        print(f"{path.name}: {len(fitted)} of {len(pictures)} frames. From one to the next the head turns {turn:.1f}°")
        print(f"  at most, a mouth key changes by {rows[steps][:, mouth].max():.2f}, any by {rows[steps].max():.2f}")
        columns = []
        for number in fitted[:: len(fitted) // 8 + 1]:
            bpy.context.scene.frame_set(number)
            columns.append((str(number), [overlaid(pictures[number - 1], kind) for kind in ("CURVES", "RENDER")]))
        labelled_sheet(columns, ["Curves", "Render"]).save(BUILD / f"clip_{name}.png")


def main() -> None:
    BUILD.mkdir(exist_ok=True)
    with empty_scene_with_add_on() as scene, tempfile.TemporaryDirectory() as folder:
        bpy.ops.object.camera_add(location=(0, -1, 0), rotation=(np.pi / 2, 0, 0))
        scene.camera, face = bpy.context.object, add_face(shared_data.ict())
        ops.build(quality="DRAFT")
        for part in (photos, clips):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(face, Path(folder))


if __name__ == "__main__":
    main()
