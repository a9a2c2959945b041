"""Between the scene's camera and head, and the view that a fit works in."""

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.fitting.footage.frame import Frame
from ...core.fitting.footage.view import View
from ..rig.rigged import Rigged
from .plate import Plate

_UNEVEN = 1.01


def read_frame(plate: Plate, rigged: Rigged) -> Frame:
    """The scene's current frame."""
    number = plate.scene.frame_current
    return Frame(number, plate.picture(number), plate.curves(number), read_view(plate, rigged))


def read_view(plate: Plate, rigged: Rigged) -> View:
    to_world = rigged.to_world(bpy.context.evaluated_depsgraph_get())
    camera = plate.camera()
    intrinsics = np.array([[camera.focal, 0, camera.centre[0]], [0, camera.focal, camera.centre[1]], [0, 0, 1]])
    head = _scaling(1 / _unit(to_world, rigged)) @ camera.from_world @ to_world
    return View(intrinsics, head, camera.from_world[:3, :3].T)


def camera_to_world(plate: Plate, rigged: Rigged) -> Floats:
    """(4, 4): times a view's head, it gives what `Rigged.to_world` should be."""
    unit = _unit(rigged.to_world(bpy.context.evaluated_depsgraph_get()), rigged)
    return np.linalg.inv(plate.camera().from_world) @ _scaling(unit)


def _unit(to_world: Floats, rigged: Rigged) -> float:
    """A canonical millimetre, in the scene's units."""
    volume = np.linalg.det(to_world[:3, :3])
    if volume <= 0 or np.linalg.cond(to_world[:3, :3]) > _UNEVEN:
        raise RigError(f'"{rigged.face.name}" was mirrored or scaled unevenly after Build. Undo that, or Build again.')
    return float(np.cbrt(volume))


def _scaling(factor: float) -> Floats:
    return np.diag([factor, factor, factor, 1])
