"""The overlay: a second background image of the camera, placed like the plate and repainted as the frame changes."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Camera, Scene

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.fitting.footage.overlay import curves_overlay, seen_marks, shading_overlay
from ..blender import storage
from ..playback import frame_store, staleness
from ..playback.player import CURRENT
from ..rig.rigged import Rigged, load_rigged
from ..session import is_main_thread, redraw, session, start_timer
from .plate import Plate
from .properties import plate_settings
from .records import calibrated_face, load_calibration
from .views import read_frame

_KIND = "muscle_rig_overlay"
_PLACEMENT = ("frame_method", "offset", "scale", "rotation", "use_flip_x", "use_flip_y")
_PAUSE_SECONDS = 0.15


def shown(camera: Camera) -> str:
    """NONE, CURVES, RENDER or DIFFERENCE."""
    background = _background(camera)
    return background.image[_KIND] if background else "NONE"


def show(scene: Scene, kind: str) -> None:
    camera = scene.camera.data
    if kind == "NONE":
        if background := _background(camera):
            image = background.image
            background.image = None
            camera.background_images.remove(background)
            storage.release(image)
        return
    plate = Plate(scene)
    pixels = _like_footage(plate, _painted(plate, kind))
    background = _background(camera) or _add_background(camera)
    for name in _PLACEMENT:
        setattr(background, name, getattr(camera.background_images[0], name))
    image = background.image
    if tuple(image.size) != pixels.shape[1::-1]:
        image.generated_height, image.generated_width, _ = pixels.shape
    image[_KIND], image.display_aspect = kind, plate.footage.source.display_aspect
    pixels[..., :3] *= pixels[..., 3:]
    image.pixels.foreach_set(pixels[::-1].ravel())
    image.update()
    camera.show_background_images = True


def repaint_soon() -> None:
    """By a timer, because reading a movie's frame cannot be done inside a handler."""
    if _is_wanted():
        start_timer(repaint, _PAUSE_SECONDS)


def repaint() -> None:
    if _is_wanted():
        scene = bpy.context.scene
        image = _background(scene.camera.data).image
        image.reload()  # blank, if this frame turns out to have no overlay
        with suppress(RigError):
            show(scene, image[_KIND])
        redraw()


def _is_wanted() -> bool:
    if bpy.app.background or session.pauses or not is_main_thread() or bpy.app.is_job_running("RENDER"):
        return False
    camera = bpy.context.scene.camera
    return bool(camera and camera.type == "CAMERA" and _background(camera.data))


def _painted(plate: Plate, kind: str) -> Floats:
    """In the pixels of the picture."""
    scene = plate.scene
    face = calibrated_face(scene)
    if face is None:
        if kind != "CURVES":
            raise RigError("The plate is not calibrated for this rig. Press Calibrate.")
        frame = scene.frame_current
        return curves_overlay(plate.picture(frame), plate.curves(frame), np.zeros((0, 2)))
    rigged = load_rigged(face)
    calibration, vertices = load_calibration(scene.camera.data, rigged), _vertices(rigged, scene.frame_current)
    seen = read_frame(plate, rigged)
    if plate_settings(scene).head == "STILL":
        seen = replace(seen, view=calibration.seen_in(seen.view, "STILL"))
    if kind == "CURVES":
        return curves_overlay(seen.picture, seen.curves, seen_marks(calibration, vertices, seen.view))
    return shading_overlay(seen, calibration, vertices, kind == "DIFFERENCE")


def _vertices(rigged: Rigged, frame: int) -> Floats:
    """Of the surveyed face, simulated if the frame is."""
    survey, pose = rigged.built.rig.survey, rigged.pose(bpy.context.evaluated_depsgraph_get(), with_props=False)
    neutral = survey.face.neutral.copy()
    if staleness.state_at(rigged.face, frame) == CURRENT:
        offsets = frame_store.offsets_at(rigged.face, frame)
        neutral[rigged.built.rig.moved] += frame_store.canonical_offsets(rigged, [offsets])[0]
    return replace(survey.face, neutral=neutral).posed(pose)


def _like_footage(plate: Plate, overlay: Floats) -> Floats:
    """Turned and distorted as the footage is, at about the picture's size."""
    width, height = np.maximum(np.round(plate.size / plate.framing.spacing.min()), 1).astype(int)
    shares = np.stack(np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height), -1)
    pixels = np.nan_to_num(plate.framing.to_picture(shares.reshape(-1, 2) * plate.size))
    columns, rows = pixels.clip(0, np.subtract(overlay.shape[1::-1], 1)).astype(int).T
    return overlay[rows, columns].reshape(height, width, 4)


def _background(camera: Camera) -> Any:
    return next((shown for shown in camera.background_images if shown.image and _KIND in shown.image), None)


def _add_background(camera: Camera) -> Any:
    background = camera.background_images.new()
    background.image = bpy.data.images.new("Muscle Rig overlay", 1, 1, alpha=True, float_buffer=True)
    background.image.generated_color = (0, 0, 0, 0)
    background.alpha, background.display_depth, background.show_expanded = 1, "FRONT", False
    return background
