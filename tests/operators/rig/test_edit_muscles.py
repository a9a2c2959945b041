import json

import bpy
import numpy as np
import pytest

from muscle_rig.scene.rig.rigged import load_rigged
from operators.shots import SMILE, ops, reopen, snapshot, stale_frames

NAME, TWIN = "zygomaticus_major.L", "zygomaticus_major.R"


def line(face, name):
    muscles = load_rigged(face).built.rig.muscles
    return muscles.lines[muscles.names.index(name)]


def test_a_reshaped_muscle_is_kept_by_build_and_can_be_mirrored(face):
    before = line(face, NAME)
    ops.edit_muscle(muscle=NAME)
    for point, rise in zip(bpy.context.active_object.data.splines[0].points, np.linspace(-6, 0, 9)):
        point.co.z += rise
    ops.build()
    reshaped = line(face, NAME)
    np.testing.assert_allclose(reshaped[[0, -1]] - before[[0, -1]], [(0, 0, -6), (0, 0, 0)], atol=1.5)
    assert not face.children and bpy.context.active_object == face and stale_frames(face) == [1, 2, 3, 4]
    ops.mirror_muscle(muscle=NAME)
    np.testing.assert_allclose(line(face, NAME), reshaped, atol=1e-6)
    np.testing.assert_allclose(line(face, TWIN) * (-1, 1, 1), reshaped, atol=0.3)


def test_an_added_muscle_pulls_and_a_template_takes_it_to_another_face(face, character_files, tmp_path):
    to_world = load_rigged(face).to_world(bpy.context.evaluated_depsgraph_get())
    bpy.context.scene.cursor.location = (to_world @ np.r_[line(face, NAME)[6], 1])[:3]
    ops.add_muscle(muscle="=dimpler.L", shortening=0.05)
    ops.delete_muscle(muscle="risorius.R")
    ops.precompute()
    bpy.context.scene.frame_set(SMILE)
    assert face.muscle_rig.muscles["=dimpler.L"].activation > 0.1 and "risorius.R" not in face.muscle_rig.muscles
    ops.save_template(filepath=str(tmp_path / "muscles.json"))
    names, added = face.muscle_rig.muscles.keys(), line(face, "=dimpler.L")

    skin = reopen(character_files / "plain.blend", "skin")
    ops.load_template(filepath=str(tmp_path / "muscles.json"), quality="DRAFT")
    assert skin.muscle_rig.muscles.keys() == names
    np.testing.assert_allclose(line(skin, "=dimpler.L"), added, atol=1.5)


def test_a_line_in_the_air_is_refused(face):
    bpy.context.scene.cursor.location = 0, -0.15, 0
    ops.add_muscle(muscle="stray")
    before = snapshot()
    with pytest.raises(RuntimeError, match='"stray" is too short, or lies outside the flesh'):
        ops.build()
    assert snapshot() == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content.update(format_version=2), "newer"),
        (lambda content: content.update(muscles=[]), "not 0"),
        (lambda content: content["muscles"][0].pop("path"), 'line 1: .* has no "path"'),
        (lambda content: content["muscles"][0].update(width=float("nan")), "a width from"),
        (lambda content: content["muscles"][0].update(name=NAME), "two muscles"),
    ],
)
def test_a_bad_template_is_refused(face, tmp_path, spoil, message):
    ops.save_template(filepath=str(path := tmp_path / "muscles.json"))
    spoil(content := json.loads(path.read_text()))
    path.write_text(json.dumps(content))
    with pytest.raises(RuntimeError, match=message):
        ops.load_template(filepath=str(path))
