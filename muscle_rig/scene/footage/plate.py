"""The plate: the scene camera's first background image, and the camera and picture that it gives each frame."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import MovieClip, Object, Scene

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.footage.camera import Camera
from ...core.footage.curves import Curve, Roto
from ...core.footage.lens import Lens
from ...core.footage.picture import Framing, Picture
from . import roto
from .frames import Footage

MOST_PIXELS = 720 * 540
_Y_DOWN = np.diag([1.0, -1.0])


class Plate:
    """A frame's camera, picture and curves all use the same pixels: square, undistorted, at most `most_pixels`.

    They cover the whole footage, wherever it lies in the camera's frame. Every method may raise a `RigError`.
    """

    def __init__(self, scene: Scene, most_pixels: int = MOST_PIXELS) -> None:
        self.scene, self.footage = scene, find_footage(scene)
        self.size = self._footage_size()
        self._background = scene.camera.data.background_images[0]
        linear, _ = self._placement()
        corners = np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * self.size @ linear.T
        extent = np.ptp(corners, axis=0)
        zoom = min(1 / np.sqrt(abs(np.linalg.det(linear))), np.sqrt(most_pixels / extent.prod()))
        width, height = np.maximum(np.round(zoom * extent), 1).astype(int).tolist()
        self.framing = Framing(zoom * linear, -zoom * corners.min(0), _lens(self.footage.source), width, height)

    def camera(self) -> Camera:
        """As it stands now: set the scene's frame first, since the camera and its lens may be animated."""
        linear, middle = self._placement()
        zoom = np.linalg.norm(self.framing.linear) / np.linalg.norm(linear)
        depth = -self.scene.camera.data.view_frame(scene=self.scene)[0].z
        centre = self.framing.linear @ self.size / 2 + self.framing.offset - zoom * middle
        location, rotation, _ = self.scene.camera.matrix_world.decompose()
        from_world = np.eye(4)
        from_world[:3, :3] = np.diag([1, -1, -1]) @ np.array(rotation.to_matrix()).T
        from_world[:3, 3] = -from_world[:3, :3] @ np.array(location)
        return Camera(from_world, float(zoom * depth), centre, self.framing.width, self.framing.height)

    def picture(self, frame: int) -> Picture:
        return self.framing.picture(self.colours(frame))

    def curves(self, frame: int) -> dict[str, Curve]:
        """By name; any may be missing."""
        return self._in_picture(self.roto().at(frame))

    def clip(self) -> dict[int, dict[str, Curve]]:
        """The curves of every frame that has its own."""
        stored = self.roto()
        return {frame: self._in_picture(stored.at(frame)) for frame in stored.frames()}

    def _in_picture(self, curves: dict[str, Curve]) -> dict[str, Curve]:
        moved = {name: replace(curve, points=self.framing.to_picture(curve.points)) for name, curve in curves.items()}
        return {name: curve for name, curve in moved.items() if np.isfinite(curve.points).all()}

    def roto(self) -> Roto:
        """All curves, in the footage's own pixels."""
        return roto.load(self.scene.camera.data, self.footage, self.size)

    def colours(self, frame: int) -> Floats:
        """The footage's own pixels, (height, width, 3)."""
        colours = self.footage.colours(frame)
        height, width, _ = colours.shape
        if (width, height) != self.size:
            raise RigError(
                f"Frame {frame} of the plate is {width} x {height} pixels, but the plate is {self.size[0]} x "
                f"{self.size[1]}. Give all frames one size."
            )
        return colours

    def _footage_size(self) -> tuple[int, int]:
        """That of its first frame; if that one is bad, of the current frame."""
        try:
            return self.footage.size(self.footage.first_frame)
        except RigError:
            return self.footage.size(self.scene.frame_current)

    def _placement(self) -> tuple[Floats, Floats]:
        """As Blender draws it on the plane of `view_frame`, y down: the map of a pixel step, (2, 2), and the middle."""
        background = self._background
        corners = np.array(self.scene.camera.data.view_frame(scene=self.scene))[:, :2]
        extent = np.ptp(corners, axis=0)
        shape = np.multiply(self.size, self.footage.source.display_aspect)
        frame_aspect, aspect = extent[0] / extent[1], shape[0] / shape[1]
        if background.frame_method != "STRETCH":
            extent = shape * (max if background.frame_method == "CROP" else min)(extent / shape)
        if not background.scale:
            raise RigError("The camera's background image has a Scale of 0. Set it to 1.")
        flips = np.where([background.use_flip_x, background.use_flip_y], -1, 1)
        cos, sin = np.cos(background.rotation), np.sin(background.rotation)
        linear = np.array([[cos, -sin], [sin, cos]]) * (background.scale * flips * extent / self.size)
        offset = min(1, frame_aspect) * np.array(background.offset) / (1, aspect)
        return linear, _Y_DOWN @ (corners.mean(0) + offset)


def find_camera(scene: Scene) -> Object:
    if scene.camera is None or scene.camera.type != "CAMERA":
        raise RigError("The scene has no camera. Add one, and give it the footage as a background image.")
    return scene.camera


def find_footage(scene: Scene) -> Footage:
    """Quick enough for a poll."""
    camera = find_camera(scene)
    if camera.data.type != "PERSP":
        raise RigError(f'The camera "{camera.name}" is not a perspective camera. Set its Type to Perspective.')
    for background in camera.data.background_images[:1]:
        clip = scene.active_clip if background.use_camera_clip else background.clip
        if source := background.image if background.source == "IMAGE" else clip:
            return Footage(source, background.image_user)
    raise RigError(f'The camera "{camera.name}" has no plate. Open the footage as the first of its Background Images.')


def _lens(source: Any) -> Lens | None:
    if not isinstance(source, MovieClip):
        return None
    camera, (width, height) = source.tracking.camera, source.size
    model = camera.distortion_model
    radial = {
        "POLYNOMIAL": (camera.k1, camera.k2, camera.k3),
        "DIVISION": (camera.division_k1, camera.division_k2),
        "NUKE": (camera.nuke_k1, camera.nuke_k2),
        "BROWN": (camera.brown_k1, camera.brown_k2, camera.brown_k3, camera.brown_k4),
    }[model]
    tangential = (camera.brown_p1, camera.brown_p2) if model == "BROWN" else (0.0, 0.0)
    if not any(radial + tangential):
        return None
    unit = max(width, height / camera.pixel_aspect) / 2 if model == "NUKE" else camera.focal_length_pixels
    x, y = camera.principal_point_pixels
    return Lens(model, radial, tangential, (x, height - y), (unit, unit * camera.pixel_aspect))
