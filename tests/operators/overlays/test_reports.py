"""What the artist is told, and how they correct what Build found."""

from dataclasses import replace

import bpy
import bmesh
import numpy as np
import pytest

import heads
from characters import paint
from muscle_rig.core.face.survey import Role
from muscle_rig.core.geometry.alignment import transformed
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.scene.rig.rigged import is_rigged, load_rigged
from muscle_rig.scene.simulation.status import frame_findings
from operators.shots import PUCKER, add_ball, correction, evaluated, ops, reopen, size, solved_count, stale_frames


def report(face):
    return [(finding.severity, finding.text) for finding in face.muscle_rig.findings]


def warnings(capfd, **arguments):
    capfd.readouterr()
    ops.simulate(**arguments)
    return [line for line in capfd.readouterr().out.splitlines() if line.startswith("Warning")]


def test_check_face_says_what_it_found_and_builds_nothing(character_files, scene):
    skin = reopen(character_files / "plain.blend", "skin")
    skin.shape_key_add(name="unused", from_mix=False)
    ops.check_face()
    text = "\n".join(text for _, text in report(skin))
    for expected in (
        'Lower teeth: in "lower_teeth"',
        'Left eyeball: in "eyes"',
        "Tongue: none",
        '"b3"',
        "unused",
        "Size",
    ):
        assert expected in text
    assert not is_rigged(skin)


def test_check_face_says_what_would_stop_build(plain):
    plain.modifiers.new("Remesh", "REMESH")
    ops.check_face()
    [(severity, text)] = report(plain)
    assert severity == "ERROR"
    assert "Remesh" in text


def test_parts_can_be_renamed_left_out_or_picked_by_vertex_group(character_files, scene):
    skin = reopen(character_files / "plain.blend", "skin")
    eyes = bpy.data.objects["eyes"]
    paint(eyes, "left", np.array([vertex.co.x > 0 for vertex in eyes.data.vertices], float))
    for name, group, role in (("upper_teeth", "", "TONGUE"), ("lower_teeth", "", "EXCLUDED"), ("eyes", "left", "HAIR")):
        ops.add_part()
        rule = skin.muscle_rig.parts[-1]
        rule.object, rule.vertex_group, rule.role = bpy.data.objects[name], group, role
    ops.check_face()
    found = {text for _, text in report(skin)}
    assert {'Tongue: in "upper_teeth"', "Lower teeth: none", "Left eyeball: none", 'Right eyeball: in "eyes"'} <= found
    ops.remove_part(index=0)
    assert [rule.role for rule in skin.muscle_rig.parts] == ["EXCLUDED", "HAIR"]


def test_corrections_reach_the_rig(face):
    def corner():
        rigged = load_rigged(face)
        return transformed(rigged.from_canonical()[0], rigged.built.rig.survey.features["nose_tip"])

    found = corner()
    ops.edit_feature_points()
    assert len(face.children) == 28
    handle = bpy.data.objects["nose_tip"]
    assert np.allclose(handle.location, found, atol=1e-6)
    handle.location.z += 0.004
    ops.edit_feature_points(show=False)
    paint(face, "gums", np.isin(np.arange(len(face.data.vertices)), heads.procedural_part_vertices()["upper_teeth"]))
    rule = face.muscle_rig.parts.add()
    rule.object, rule.vertex_group, rule.role = face, "gums", "TONGUE"
    ops.build()
    assert corner()[2] - found[2] == pytest.approx(0.004, abs=0.0015)
    assert Role.TONGUE in load_rigged(face).built.rig.survey.roles
    assert stale_frames(face) == [1, 2, 3, 4]
    ops.reset_feature_points()
    assert not face.children


def test_a_misplaced_feature_point_is_not_taken_silently(plain):
    ops.edit_feature_points()
    bpy.data.objects["nose_tip"].location.z -= 0.06
    ops.check_face()
    assert any(severity != "INFO" for severity, _ in report(plain))


def test_warnings_name_the_frames_that_failed(face, capfd, monkeypatch):
    """The solver's own tests make it fail; here its verdicts only have to reach the artist."""
    solve, verdicts = Simulation.solve, iter([(True, True), (False, True), (False, True), (True, False)])

    def judged(simulation, pose):
        converged, resolved = next(verdicts)
        return replace(solve(simulation, pose), converged=converged, contact_resolved=resolved)

    monkeypatch.setattr(Simulation, "solve", judged)
    ops.clear_frames()
    unsettled, overlapping = warnings(capfd)
    assert "did not settle at frames 2-3." in unsettled
    assert "not be resolved at frames 4." in overlapping
    assert [severity for severity, _ in frame_findings(face, bpy.context.scene)] == ["INFO", "WARNING", "WARNING"]


def test_open_empty_and_non_mesh_colliders_are_named(face, capfd):
    ball = add_ball(face, (0.3, 0, 0))
    assert warnings(capfd, frame_start=1, frame_end=1) == []
    holed = bmesh.new()
    holed.from_mesh(ball.data)
    holed.faces.remove(next(iter(holed.faces)))
    holed.to_mesh(ball.data)
    for name, data in (("Nothing", bpy.data.meshes.new("")), ("Straw", bpy.data.curves.new("", "CURVE"))):
        face.muscle_rig.colliders.objects.link(bpy.data.objects.new(name, data))
    text = "\n".join(warnings(capfd, frame_start=1, frame_end=1))
    for expected in (f'"{ball.name}" is open', '"Nothing" has no polygons', '"Straw" is not a mesh'):
        assert expected in text
    face.muscle_rig.colliders = bpy.data.collections.new("Unfilled")
    assert "hold no mesh" in warnings(capfd, frame_start=1, frame_end=1)[0]


def test_a_prop_dents_the_skin_which_returns_and_one_inside_the_skull_is_reported(face, capfd):
    face.data.shape_keys.animation_data_clear()
    radius, depth = 0.012, 0.002
    _, touch, outward, _ = face.ray_cast((0.035, -1, -0.055), (0, 1, 0))
    ball = add_ball(face, touch, radius)
    for frame, height in ((1, radius - depth), (2, 2 * radius)):
        ball.location = touch + height * outward
        ball.keyframe_insert("location", frame=frame)
    assert warnings(capfd, frame_start=1, frame_end=2) == []
    assert size(correction(face, 1)) > 500 * depth
    assert np.linalg.norm(evaluated(face) - 1000 * np.array(ball.location), axis=1).min() > 1000 * radius - 0.5
    assert size(correction(face, 2)) < 0.05

    ball.location, ball.scale = (0, 0.02, 0.04), (4, 4, 4)
    ball.animation_data_clear()
    assert any("not be resolved at frames 3." in line for line in warnings(capfd, frame_start=3, frame_end=3))
    assert np.isfinite(correction(face, 3)).all()


def test_moving_a_collider_makes_only_those_frames_stale(face, capfd):
    ball = add_ball(face, (0.1, 0, 0))
    for frame in (1, 2, 3, 4):
        ball.keyframe_insert("location", frame=frame)
    ops.simulate()
    ball.location.x = 0.099
    ball.keyframe_insert("location", frame=PUCKER)
    assert stale_frames(face) == [PUCKER]
    assert solved_count(capfd) == 1
