import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from muscle_rig.scene.footage.plate import Plate
from scene.footage.files import add_still, face_loops, grey, linear, write_curves

POINTS = np.array([(0.1, 0.2, 0.0), (-0.3, 0.0, 0.2), (0.2, -0.2, -0.3)])


def in_frame(scene):
    """Where Blender sees the points, as shares of its frame from the top left."""
    bpy.context.view_layer.update()
    seen = np.array([world_to_camera_view(scene, scene.camera, Vector(point))[:2] for point in POINTS])
    return seen * (1, -1) + (0, 1)


def on_footage(scene):
    plate = Plate(scene)
    return plate.framing.to_footage(plate.camera().project(POINTS)) / plate.size


def aim(scene):
    scene.camera.location, scene.camera.rotation_euler, scene.camera.scale = (0.3, -3, 0.2), (1.5, 0.1, 0.1), (2, 2, 2)
    scene.camera.data.shift_x, scene.camera.data.shift_y, scene.camera.data.lens = 0.1, -0.05, 70


@pytest.mark.parametrize("fit", ["AUTO", "HORIZONTAL", "VERTICAL"])
@pytest.mark.parametrize(("size", "pixel_aspect"), [((160, 120), 1), ((90, 160), 1), ((100, 120), 2)])
def test_the_camera_is_blenders(scene, tmp_path, fit, size, pixel_aspect):
    add_still(scene, tmp_path, grey(0, size)).frame_method = "STRETCH"
    aim(scene)
    scene.camera.data.sensor_fit, scene.render.pixel_aspect_x = fit, pixel_aspect
    expected = in_frame(scene)
    np.testing.assert_allclose(on_footage(scene), expected, atol=1e-5)
    camera = Plate(scene).camera()
    np.testing.assert_allclose(camera.project(camera.unproject(expected, 2.0)), expected, atol=1e-3)


@pytest.mark.parametrize(("method", "frame_per_plate"), [("FIT", (2, 1)), ("CROP", (1, 0.5)), ("STRETCH", (1, 1))])
def test_a_square_plate_in_a_wide_frame(scene, tmp_path, method, frame_per_plate):
    add_still(scene, tmp_path, grey(0, (100, 100))).frame_method = method
    aim(scene)
    scene.render.resolution_x = 200
    expected = (in_frame(scene) - 0.5) * frame_per_plate + 0.5
    np.testing.assert_allclose(on_footage(scene), expected, atol=1e-5)


def test_a_plate_on_its_side_is_turned_with_its_curves(scene, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (120, 160, 3))
    add_still(scene, tmp_path, pixels).rotation = np.pi / 2
    bpy.ops.muscle_rig.import_curves(filepath=write_curves(tmp_path / "c.json", {1: face_loops()}))
    plate = Plate(scene)
    np.testing.assert_allclose(plate.picture(1).colours, linear(np.rot90(pixels, -1)), atol=1e-3)
    x, y = face_loops()["eye.L"].T
    np.testing.assert_allclose(plate.curves(1)["eye.L"].points, np.column_stack([120 - y, x]), atol=1e-3)


def test_portrait_4k_is_scaled_down_without_aliasing(scene, tmp_path):
    pixels = np.zeros((3840, 2160, 3), np.uint8)
    pixels[:1920, ::2] = 255
    add_still(scene, tmp_path, pixels)
    colours = Plate(scene).picture(1).colours
    assert colours.shape == (831, 468, 3)
    np.testing.assert_allclose(colours[:414], 0.5, atol=0.01)
    assert not colours[417:].any()
