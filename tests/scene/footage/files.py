"""Small plates, written to disk and given to a camera."""

import json

import bpy
import numpy as np
from PIL import Image

WIDTH, HEIGHT = 160, 120


def add_camera(scene, size=(WIDTH, HEIGHT)):
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.render.resolution_x, scene.render.resolution_y = size
    return scene.camera.data.background_images.new()


def write_picture(path, pixels):
    Image.fromarray(np.asarray(pixels, np.uint8)).save(path)
    return str(path)


def grey(level, size=(WIDTH, HEIGHT)):
    return np.full((size[1], size[0], 3), level)


def linear(level):
    """Of an sRGB byte."""
    value = np.asarray(level) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def add_still(scene, folder, pixels):
    background = add_camera(scene, pixels.shape[1::-1])
    background.image = bpy.data.images.load(write_picture(folder / "still.png", pixels))
    return background


def add_sequence(scene, folder, pictures, first=1):
    paths = [write_picture(folder / f"take2_{n:04}.png", pixels) for n, pixels in enumerate(pictures, first)]
    background = add_camera(scene, pictures[0].shape[1::-1])
    background.image = bpy.data.images.load(paths[0])
    background.image.source = "SEQUENCE"
    background.image_user.frame_start, background.image_user.frame_duration = 1, len(paths)
    background.image_user.frame_offset = first - 1
    return background


def loop(x, y, across=12, down=5, count=8):
    """From the picture's left, over the top."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([x - across * np.cos(angles), y - down * np.sin(angles)])


def face_loops(shift=0):
    return {
        "lips_outer": loop(80 + shift, 90, 20, 10),
        "lips_inner": loop(80 + shift, 90, 15, 3),
        "eye.L": loop(100 + shift, 40),
        "eye.R": loop(60 + shift, 40),
    }


def write_curves(path, frames, size=(WIDTH, HEIGHT)):
    path.write_text(json.dumps({"width": size[0], "height": size[1], "frames": frames}, default=np.ndarray.tolist))
    return str(path)
