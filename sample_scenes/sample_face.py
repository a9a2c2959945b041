"""The sample face, and where the camera stands to look at it."""

import bpy

from muscle_rig.core.face.sample_head import read_head
from muscle_rig.scene.face import sample_face
from muscle_rig.scene.sample.painting import paint

from .objects import activate
from .studio import Shot

WHOLE_FACE = Shot(target=(0, 0.025, -0.03), width=0.21, yaw=20)
LIPS = Shot(target=(0, -0.024, -0.066), width=0.085, yaw=25)


def add_sample_face() -> bpy.types.Object:
    """Link it into the scene as the active object."""
    face = sample_face.add_sample_face()
    activate(face)
    return face


def draw_brows(face: bpy.types.Object) -> None:
    """Without them, nobody can see a forehead move."""
    paint(face, read_head())
