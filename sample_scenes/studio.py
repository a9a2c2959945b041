"""Light and render any face that is in metres, with Z up and -Y front."""

import math
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import bpy
from PIL import Image

from muscle_rig.scene.sample.studio import LENS, LIGHTS, SENSOR, add_camera, linked, place


@dataclass(frozen=True)
class Shot:
    target: tuple[float, float, float]  # in the world
    width: float  # of the picture at the target, in metres
    yaw: float = 0  # degrees towards the character's left
    pitch: float = 0  # degrees above the target
    hidden: str = ""  # the name of an object to leave out


def set_stage(pixels: int = 400, samples: int = 12) -> None:
    """Give the scene a camera, lights, a backdrop and settings for square pictures."""
    scene = bpy.context.scene
    # Cycles on the processor is the one renderer that needs neither a graphics card nor a display.
    scene.render.engine = "CYCLES"
    scene.cycles.samples = samples
    scene.cycles.max_bounces = 4
    scene.render.resolution_x = scene.render.resolution_y = pixels
    scene.view_settings.view_transform = "Standard"

    scene.world = bpy.data.worlds.new("Studio")
    _use_nodes(scene.world)
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.07, 0.08, 0.1, 1)
    for name, (yaw, pitch, strength, colour) in LIGHTS.items():  # suns hold wherever the face is
        sun = bpy.data.lights.new(name, "SUN")
        sun.energy, sun.color, sun.angle = strength, colour, math.radians(25)
        place(linked(sun, scene.collection), (0, 0, 0), 1, yaw, pitch)
    scene.camera = add_camera(scene.collection)


def aim(shot: Shot) -> None:
    place(bpy.context.scene.camera, shot.target, shot.width * LENS / SENSOR, shot.yaw, shot.pitch)


def render(shot: Shot, frames: Iterable[int]) -> list[Image.Image]:
    """One picture of the scene for each frame. `set_stage` comes first."""
    aim(shot)
    pictures = []
    hidden = bpy.data.objects.get(shot.hidden)
    if hidden:
        hidden.hide_render = True
    with tempfile.TemporaryDirectory() as folder, _without_standard_output():
        path = Path(folder, "frame.png")
        for frame in frames:
            bpy.context.scene.frame_set(frame)
            bpy.ops.render.render()
            bpy.data.images["Render Result"].save_render(str(path))
            with Image.open(path) as picture:
                pictures.append(picture.convert("RGB"))
    if hidden:
        hidden.hide_render = False
    return pictures


@contextmanager
def _without_standard_output() -> Iterator[None]:
    """Cycles prints dozens of lines a picture, from C, which would bury the simulation's warnings."""
    saved = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def _use_nodes(data: bpy.types.ID) -> None:
    if data.node_tree is None:  # before Blender 5.0
        data.use_nodes = True
