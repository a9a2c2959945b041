"""What is known of a plate, kept with the camera's data: its calibration, and how well each frame was fitted."""

from typing import Any

import bpy
from bpy.types import Camera, Object, Scene

from ...core.errors import RigError
from ...core.fitting.footage.calibration import Calibration
from ...core.fitting.footage.tracking import Errors
from ..blender import storage
from ..data.footage_formats import CALIBRATION, ERRORS, ON_CAMERA
from ..rig.rigged import Rigged, face_of, load_rigged, rigged_faces

_CALIBRATION, _ERRORS = "muscle_rig_calibration", "muscle_rig_errors"


def is_calibrated(camera: Camera) -> bool:
    return camera.get(_CALIBRATION) is not None


def calibrated_face(scene: Scene) -> Object | None:
    """Of several with the same rig, the active one."""
    stored = scene.camera.data.get(_CALIBRATION)
    faces = sorted(rigged_faces(scene.objects), key=lambda face: face != face_of(bpy.context.view_layer.objects.active))
    return next((face for face in faces if stored and load_rigged(face).built.build_id == stored.get("build_id")), None)


def save_calibration(camera: Camera, rigged: Rigged, calibration: Calibration) -> None:
    _replace(camera, _CALIBRATION, calibration)
    camera[_CALIBRATION]["build_id"] = rigged.built.build_id


def load_calibration(camera: Camera, rigged: Rigged) -> Calibration:
    if not is_calibrated(camera):
        raise RigError("The plate is not calibrated. Press Calibrate.")
    if camera[_CALIBRATION].get("build_id") != rigged.built.build_id:
        raise RigError("The plate was calibrated for another face, or before the last Build. Calibrate again.")
    try:
        return storage.load(camera[_CALIBRATION], CALIBRATION)
    except storage.DamagedError:
        raise RigError("The plate's stored calibration is damaged. Calibrate again.") from None


def save_errors(camera: Camera, errors: dict[int, Errors]) -> None:
    """Those of other frames stay."""
    _replace(camera, _ERRORS, dict(sorted((load_errors(camera) | errors).items())))


def load_errors(camera: Camera) -> dict[int, Errors]:
    try:
        return storage.load(camera[_ERRORS], ERRORS) if camera.get(_ERRORS) else {}
    except RigError:
        return {}  # they are only a report, which the next fit writes anew


def badly_fitted(camera: Camera) -> list[int]:
    return [frame for frame, errors in load_errors(camera).items() if errors.are_large]


def _replace(camera: Camera, name: str, value: Any) -> None:
    storage.release(camera.pop(name, None))
    camera[name] = storage.store(value, ON_CAMERA[name])
