"""Where Calibrate and Fit put the head and the camera, for a character on a skeleton. The plate is plain grey."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scipy.sparse import vstack

from characters import CHEST, HEAD, moved
from muscle_rig.core.fitting.footage.light import shades
from muscle_rig.core.fitting.footage.outlines import find_outlines
from muscle_rig.core.fitting.footage.patch import find_patch
from muscle_rig.core.worker.process import in_worker
from muscle_rig.operators import base
from muscle_rig.scene.footage.neck import REACH
from muscle_rig.scene.footage.plate import Plate
from muscle_rig.scene.footage.records import load_calibration, load_errors
from muscle_rig.scene.footage.views import read_view
from muscle_rig.scene.rig.rigged import load_rigged
from operators.shots import evaluated, ops, reopen, size, snapshot
from scene.footage.files import add_still, write_curves

SIZE = 480, 360
DEFAULT_CAMERA = (7.36, -6.93, 4.96), (1.109, 0, 0.815)


@pytest.fixture
def skin(character_files, scene, tmp_path):
    skin, scene = reopen(character_files / "asset.blend", "skin"), bpy.context.scene
    brighter_above = np.linspace(200, 90, SIZE[1])[:, None, None] * np.ones((SIZE[0], 3))
    add_still(scene, tmp_path, brighter_above)
    scene.camera.location, scene.camera.rotation_euler = (0, -0.7, -0.03), (np.pi / 2, 0, 0)
    scene.camera.data.muscle_rig.shading, scene.frame_end = False, 2
    bpy.context.view_layer.update()
    return skin


def trace(skin, folder, *motions):
    """Curves of the character's own neutral, moved in the world by one matrix a frame."""
    rigged, camera = load_rigged(skin), Plate(bpy.context.scene).camera()
    survey = rigged.built.rig.survey
    patch, frames = find_patch(survey), {frame: {} for frame in range(1, len(motions) + 1)}
    points = moved(rigged.to_world(bpy.context.evaluated_depsgraph_get()), survey.face.neutral[patch.vertices])
    for name, (upper, lower) in find_outlines(survey, patch).items():
        columns = np.linspace(0, upper.line.shape[0] - 1, 7).astype(int)
        loop = vstack([upper.line[columns], lower.line[columns[-2:0:-1]]]) @ points
        for curves, motion in zip(frames.values(), motions):
            curves[name] = camera.project(moved(motion, loop))
    ops.import_curves(filepath=write_curves(folder / "curves.json", frames, SIZE))


def shift(x):
    return Matrix.Translation((x, 0, 0))


def calibration(skin):
    return load_calibration(bpy.context.scene.camera.data, load_rigged(skin))


def put_default_camera():
    camera = bpy.context.scene.camera
    camera.location, camera.rotation_euler = DEFAULT_CAMERA
    bpy.context.view_layer.update()
    return camera


def test_a_far_camera_comes_to_the_head_and_the_light_with_it(skin, tmp_path, capfd):
    trace(skin, tmp_path, shift(0), shift(0))
    ops.calibrate_plate()
    lined_up, before = calibration(skin), evaluated(skin)
    camera = put_default_camera()
    ops.calibrate_plate()
    assert 'Moved the camera "Camera"' in capfd.readouterr().out
    assert np.array_equal(evaluated(skin), before)
    assert camera.location[:] == pytest.approx((0, -0.7, -0.03), abs=0.02)
    found, normals = calibration(skin), np.array([(0, -1, 0), (0, -0.6, 0.8), (0.6, -0.8, 0)])
    assert read_view(Plate(bpy.context.scene), load_rigged(skin)).head == pytest.approx(found.view.head, abs=0.05)
    lights = [shades(own.appearance.look.light, normals)[0] for own in (found, lined_up)]
    assert lights[0] == pytest.approx(lights[1], rel=0.05)
    ops.fit_plate(model="BLENDSHAPES")
    assert size(evaluated(skin) - before) < 2


def test_a_tracked_camera_stays_and_so_does_a_head_that_cannot_reach_it(skin, tmp_path):
    trace(skin, tmp_path, shift(0))
    camera = put_default_camera()
    camera.keyframe_insert("location")
    before = snapshot(), evaluated(skin).tobytes(), camera.matrix_world.copy()
    with pytest.raises(RuntimeError, match=r"leave its neck.*Move the character by"):
        ops.calibrate_plate()
    assert (snapshot(), evaluated(skin).tobytes(), camera.matrix_world) == before


def test_the_head_follows_a_walking_actor_only_as_far_as_the_neck_reaches(skin, tmp_path, capfd):
    scene, bones = bpy.context.scene, skin.parent.pose.bones
    trace(skin, tmp_path, shift(0), shift(0.12))
    place = scene.camera.matrix_world.copy()
    ops.calibrate_plate()
    assert scene.camera.matrix_world == place
    ops.fit_plate(model="BLENDSHAPES")
    assert "In frames 2 the actor moves further than the neck reaches" in capfd.readouterr().out
    scene.frame_set(2)
    assert 1000 * bones[HEAD].location.length == pytest.approx(REACH, rel=0.15)

    scene.camera.data.muscle_rig.head_control = CHEST
    ops.fit_plate(model="BLENDSHAPES")
    assert "neck" not in capfd.readouterr().out
    assert bones[CHEST].location.length > 0.08


def test_a_real_turn_is_found(skin, tmp_path, capfd):
    trace(skin, tmp_path, Matrix.Rotation(np.radians(-20), 4, "Z"))
    ops.calibrate_plate()
    assert np.degrees(calibration(skin).view.turn) == pytest.approx((20, 0), abs=5)
    assert "turn is doubtful" not in capfd.readouterr().out


def test_the_turn_of_an_actor_who_is_unlike_the_rig_is_doubted(skin, tmp_path, capfd):
    trace(skin, tmp_path, Matrix.Rotation(np.radians(-35), 4, "Z") @ Matrix.Diagonal((1, 1, 1.15, 1)))
    ops.calibrate_plate()
    assert "turn is doubtful" in capfd.readouterr().out


def test_the_buttons_worker_does_the_same(skin, tmp_path, monkeypatch):
    trace(skin, tmp_path, shift(0), shift(0.01))
    monkeypatch.setattr(base, "in_process", in_worker)
    ops.calibrate_plate()
    ops.fit_plate(model="BLENDSHAPES")
    assert [errors.curves < 1 for errors in load_errors(bpy.context.scene.camera.data).values()] == [True, True]
