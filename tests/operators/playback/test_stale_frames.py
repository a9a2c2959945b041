"""An old result is never shown, and only what changed is solved again."""

import bpy
import numpy as np

from characters import JAW, keys_of, paint
from muscle_rig.core.anatomy.poisson import Poisson
from muscle_rig.scene.simulation.status import frame_findings
from operators.shots import (
    EXACT,
    MIX,
    PUCKER,
    SMILE,
    VISIBLE,
    correction,
    exaggerate,
    key_points,
    keyframe,
    ops,
    reopen,
    save,
    size,
    solved_count,
    stale_frames,
)


def test_nothing_is_solved_twice(face, capfd):
    assert stale_frames(face) == []
    assert solved_count(capfd) == 0
    assert solved_count(capfd, frame_start=4, frame_end=20) == 0  # they hold the last pose
    assert size(correction(face, 20) - correction(face, MIX)) == 0


def test_a_changed_keyframe_makes_only_its_frame_stale(face, capfd):
    kept = correction(face, PUCKER)
    keyframe(face, "mouthSmileLeft", SMILE, 0.8)
    assert size(correction(face, SMILE)) == 0
    assert stale_frames(face) == [SMILE]
    assert ("WARNING", "Stale, shown as plain keys: 3") in frame_findings(face, bpy.context.scene)
    assert solved_count(capfd) == 1
    assert size(correction(face, SMILE)) > VISIBLE
    assert size(correction(face, PUCKER) - kept) == 0


def test_a_dragged_slider_hides_the_result_until_it_is_back(face):
    kept = correction(face, PUCKER)
    keys_of(face)["cheekPuff"].value = 0.5
    assert size(correction(face)) == 0
    keys_of(face)["cheekPuff"].value = 0
    assert size(correction(face) - kept) == 0


def test_an_edited_key_alone_is_morphed_again_and_only_its_frames_solved(face, capfd, monkeypatch):
    exaggerate(face, "mouthSmileLeft")
    assert stale_frames(face) == [SMILE]
    widths, morph = [], Poisson.morph
    monkeypatch.setattr(Poisson, "morph", lambda self, values: widths.append(values.shape[1]) or morph(self, values))
    ops.precompute()
    assert widths[0] == 3  # one key's x, y and z
    assert solved_count(capfd) == 1
    assert stale_frames(face) == []


def test_a_new_key_matters_only_where_it_is_used(face, capfd):
    face.shape_key_add(name="new", from_mix=False).value = 0
    keys_of(face)["new"].data.foreach_set("co", key_points(keys_of(face)["cheekPuff"]).ravel())
    for frame in (1, 2, 3, 4):
        keyframe(face, "new", frame, frame == MIX)
    assert stale_frames(face) == [MIX]
    assert solved_count(capfd) == 1


def test_an_empty_key_of_another_part_makes_nothing_stale(skin):
    """Exporters give every part all the keys, and animate them all."""
    teeth = bpy.data.objects["lower_teeth"]
    teeth.shape_key_add(name="mouthPucker", from_mix=False).value = 1
    assert stale_frames(skin) == []


def test_a_setting_makes_every_frame_stale_until_it_is_set_back(face):
    face.muscle_rig.muscles[0].strength = 2
    assert stale_frames(face) == [1, 2, 3, 4]
    face.muscle_rig.muscles[0].strength = 1
    assert stale_frames(face) == []


def test_painting_a_map_makes_frames_stale(face):
    paint(face, "soft", 0.5)
    face.muscle_rig.stiffness_group = "soft"
    ops.simulate(frame_start=PUCKER, frame_end=PUCKER)
    assert size(correction(face, PUCKER)) > VISIBLE
    paint(face, "soft", 0.7)
    face.data.update()
    assert size(correction(face)) == 0


def test_turning_the_head_solves_nothing_but_moving_the_jaw_does(skin, capfd):
    lengths = np.linalg.norm(correction(skin, PUCKER), axis=1)
    skin.parent.location = (1, 2, 3)
    skin.parent.pose.bones["b0"].rotation_euler = (0.2, 0.5, 0.1)
    assert stale_frames(skin) == []
    assert solved_count(capfd) == 0
    assert abs(np.linalg.norm(correction(skin, PUCKER), axis=1) - lengths).max() < EXACT
    skin.parent.pose.bones[JAW].rotation_euler.x = 0.1
    assert stale_frames(skin) == [1, 2, 3, 4]


def test_a_saved_file_knows_its_stale_frames(face, tmp_path):
    keyframe(face, "mouthSmileLeft", SMILE, 0.8)
    face = reopen(save(tmp_path / "shot.blend"))
    assert ("WARNING", "Stale, shown as plain keys: 3") in frame_findings(face, bpy.context.scene)


def test_clear_frames_keeps_the_rig(face, capfd):
    ops.clear_frames()
    assert size(correction(face, PUCKER)) == 0
    assert frame_findings(face, bpy.context.scene) == [("INFO", "Not simulated: 1-4")]
    assert solved_count(capfd, frame_start=PUCKER, frame_end=PUCKER) == 1
