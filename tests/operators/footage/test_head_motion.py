import bpy
import numpy as np
import pytest
from mathutils import Matrix

from muscle_rig.scene.controls.head_motion import Head
from muscle_rig.scene.rig.rigged import load_rigged


@pytest.mark.parametrize("mode", ["ZXY", "QUATERNION"])
def test_a_head_that_a_capture_has_turned_by_its_delta_can_be_placed(face, mode):
    face.rotation_mode, face.delta_location = mode, (0.01, 0, 0.02)
    face.delta_rotation_euler, face.delta_rotation_quaternion = (0.3, -0.2, 0.5), (0.9, 0.3, 0.1, -0.3)
    rigged = load_rigged(face)
    motion = Matrix.Translation((0.1, 0.2, 0)) @ Matrix.Rotation(0.4, 4, (1, 2, 3))
    wanted = np.array(motion) @ rigged.to_world(bpy.context.evaluated_depsgraph_get())
    Head(rigged, "").place(wanted)
    np.testing.assert_allclose(rigged.to_world(bpy.context.evaluated_depsgraph_get()), wanted, atol=1e-6)
