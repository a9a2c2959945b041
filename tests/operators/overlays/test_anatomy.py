import bpy
import numpy as np

from characters import local
from operators.shots import SMILE, ops, size, snapshot


def test_an_x_ray_that_another_version_made_is_renewed(face):
    before = snapshot()
    ops.show_anatomy()
    muscles = bpy.data.objects["Muscles"]
    at_rest = local(muscles)
    del muscles.data["vertices_when_made"]
    muscles.data.clear_geometry()
    muscles.data.from_pydata(np.eye(3).tolist(), [], [(0, 1, 2)])
    bpy.context.scene.frame_set(SMILE)
    assert size(local(muscles) - at_rest) > 2 and "activation" in muscles.data.attributes
    ops.show_anatomy(show=False)
    bpy.context.scene.frame_set(1)
    assert snapshot() == before


def test_an_x_ray_that_the_artist_has_edited_is_left_alone(face):
    ops.show_anatomy()
    muscles = bpy.data.objects["Muscles"]
    muscles.data.vertices.add(1)
    edited = local(muscles)
    bpy.context.scene.frame_set(SMILE)
    np.testing.assert_array_equal(local(muscles), edited)
