"""Pressing the one button, again and again, leads to a face that plays."""

import bpy
import pytest

from characters import keys_of
from muscle_rig.core.errors import RigError
from muscle_rig.ui.base import chosen_face
from muscle_rig.ui.next_step import next_step
from operators.shots import PUCKER, VISIBLE, add_ball, correction, keyframe, size, stale_frames
from sample_scenes.objects import activate


def offered(face):
    return next_step(face, bpy.context)[0].label


def follow(face):
    """Returns the labels that the button had."""
    labels = [offered(face)]
    while labels[-1] != "Play":
        assert len(labels) < 5, labels
        button = next_step(face, bpy.context)[0]
        getattr(bpy.ops.muscle_rig, button.operator.partition(".")[2])(**button.arguments)
        labels.append(offered(face))
    return labels


def test_a_new_face_takes_one_press(plain):
    plain.muscle_rig.quality = "DRAFT"
    assert follow(plain) == ["Build and Simulate", "Play"]
    assert size(correction(plain, PUCKER)) > VISIBLE
    assert next_step(plain, bpy.context)[1] == "All 4 frames are simulated."


def test_an_edit_asks_for_simulate_and_says_how_much_is_left(face):
    keyframe(face, "mouthPucker", PUCKER, 0.7)
    assert stale_frames(face) == [PUCKER]
    assert next_step(face, bpy.context)[1] == f"3 of 4 frames are simulated.\nStale, shown as plain keys: {PUCKER}"
    assert follow(face) == ["Simulate", "Play"]


@pytest.mark.parametrize("mishap", ["deleted", "displaced"])
def test_simulate_is_offered_to_mend_the_modifier(face, mishap):
    if mishap == "deleted":
        face.modifiers.clear()
    else:
        face.modifiers.new("Smooth", "SMOOTH")
        face.modifiers.move(1, 0)
    assert follow(face) == ["Simulate", "Play"]


def test_another_quality_or_mesh_asks_for_build(face):
    face.muscle_rig.quality = "HIGH"
    assert offered(face) == "Build and Simulate"
    face.muscle_rig.quality = "DRAFT"
    assert offered(face) == "Play"
    face.data.vertices.add(1)
    face.data.update()
    assert stale_frames(face) and offered(face) == "Build and Simulate"


def test_a_still_face_is_offered_some_acting(face):
    face.data.shape_keys.animation_data_clear()
    for key in keys_of(face):
        key.value = 0
    bpy.ops.muscle_rig.simulate()
    assert offered(face) == "Try It"


def test_a_prop_leads_back_to_the_face_and_a_cube_to_the_welcome(face):
    activate(ball := add_ball(face, (2, 0, 0)))
    bpy.ops.muscle_rig.show_cause(**next_step(ball, bpy.context)[0].arguments)
    assert chosen_face(bpy.context) == face and not ball.select_get()
    bpy.ops.mesh.primitive_cube_add()
    with pytest.raises(RigError, match='"Cube" is not a face'):
        chosen_face(bpy.context)
