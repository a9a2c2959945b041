"""The video beside the face: an image empty, which no render shows."""

from collections.abc import Collection

import bpy
import numpy as np
from bpy.types import Scene
from mathutils import Matrix
from scipy.spatial.transform import Rotation

from ...core.arrays import Floats
from ...core.geometry.alignment import similarity
from ...core.video.capturing import Facts
from ..blender.keyframes import all_curves
from ..controls.dense_curves import fill_curve
from ..footage.frames import TURNS_MOVIES
from .properties import OWNER

_HEIGHT, _BESIDE = 220.0, np.array([-110.0, 40.0, -30.0])  # canonical: of the picture, and the middle of its near edge
_UPRIGHT = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])  # from the empty's axes to the canonical ones
_ROUGHLY_UP = 0.8  # a cosine
_Y_UP = np.diag([1.0, -1.0])


def remove_screens(scene: Scene, owners: Collection[str]) -> None:
    for screen in [own for own in scene.objects if own.get(OWNER) in owners and not own.library]:
        action = screen.animation_data and screen.animation_data.action
        bpy.data.batch_remove([screen, *(own for own in (screen.data, action) if own and own.users == 1)])


def add_screen(owner: str, filepath: str, facts: Facts, to_world: Floats, frames: range, fps: float) -> bool:
    """Returns whether Blender can play the file. to_world: from the canonical frame."""
    image = bpy.data.images.load(filepath)
    image.source = "MOVIE"
    if not all(image.size):
        bpy.data.images.remove(image)
        return False
    screen = bpy.data.objects.new(f"{owner} video", None)
    screen[OWNER] = owner
    bpy.context.scene.collection.objects.link(screen)
    screen.empty_display_type, screen.data, screen.hide_render = "IMAGE", image, True
    screen.matrix_world = Matrix(_levelled(to_world) @ _placement(facts, np.array(image.size)))
    user = screen.image_user
    user.frame_start, user.frame_duration, user.use_auto_refresh = frames[0], len(frames), True
    # Blender shows a frame of the movie for each of the scene, whatever their rates.
    counted = np.arange(len(frames))
    offsets = np.rint(counted * facts.rate / fps).clip(max=image.frame_duration - 1) - counted
    if offsets.any():
        screen.keyframe_insert("image_user.frame_offset", frame=frames[0])
        [curve] = all_curves(screen)
        fill_curve(curve, frames, offsets, is_held=True)
    return True


def _placement(facts: Facts, pixels: Floats) -> Floats:
    """From the empty, whose picture's longer side is 1, to the canonical frame."""
    size, turn = facts.size * _HEIGHT / facts.size[1], facts.turn
    if TURNS_MOVIES:  # but it does not mirror one
        x, y = facts.asked_turn[:, 0]
        turn = turn @ np.array([(x, y), (-y, x)])
    linear = np.eye(3) * _HEIGHT
    linear[:2, :2] = size[:, None] * (_Y_UP @ turn @ _Y_UP) * pixels.max() / pixels
    placement = np.eye(4)
    placement[:3, :3], placement[:3, 3] = _UPRIGHT @ linear, _BESIDE - np.array([size[0] / 2, 0, 0])
    return placement


def _levelled(to_world: Floats) -> Floats:
    """Without the nod and the tilt of a head that is roughly upright."""
    up = to_world[:3, 2] / np.linalg.norm(to_world[:3, 2])
    levelling = Rotation.align_vectors([(0, 0, 1)], [up if up[2] > _ROUGHLY_UP else (0, 0, 1)])[0].as_matrix()
    return similarity(levelling @ to_world[:3, :3], np.zeros(3), to_world[:3, 3])
