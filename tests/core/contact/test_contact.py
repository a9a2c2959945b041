"""Overlaps are measured here by rays through the shown mesh, which know nothing of the probes."""

from dataclasses import replace

import numpy as np
import pytest

from muscle_rig.core.face.survey import Role
from muscle_rig.core.geometry.parallel_rays import first_hits
from muscle_rig.core.geometry.surface import Surface
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.simulation import Simulation
from rigs import assert_derivatives_agree, furthest, pose_of, rigged, skin
from shapes import ball

PRESSED = {"jawOpen": 0.2, "mouthClose": 0.45}


@pytest.fixture(scope="module")
def rig():
    return rigged()[0]


@pytest.fixture(scope="module")
def simulation():
    return Simulation(*rigged(), Settings())


def lips(survey):
    """The triangles of the upper and of the lower."""
    near = (np.abs(survey.face.neutral - survey.features["upper_lip_inner"]) < (18, 10, 9)).all(axis=1)
    near &= survey.roles == Role.SKIN
    lower = survey.opening[:, 2] < survey.opening[near, 2].min() / 2
    return [survey.face.triangles[(near & side)[survey.face.triangles].all(axis=1)] for side in (~lower, lower)]


def lip_gaps(survey, vertices):
    """The least vertical gap at each of some places along the mouth."""
    places = np.stack(np.meshgrid(np.linspace(-12, 12, 9), np.arange(-45, -5, 0.25), indexing="ij"), -1).reshape(-1, 2)
    upper, lower = lips(survey)
    underside = first_hits(Surface(vertices[:, [0, 2, 1]], upper), places)[2]
    top = -first_hits(Surface(vertices[:, [0, 2, 1]] * (1, -1, 1), lower), places)[2]
    return (underside - top).reshape(9, -1).min(axis=1)


def depth_in_teeth(survey, vertices):
    teeth = np.isin(survey.roles, (Role.UPPER_TEETH, Role.LOWER_TEETH))[survey.face.triangles[:, 0]]
    points = vertices[np.unique(np.vstack(lips(survey)))]
    return (points[:, 1] - first_hits(Surface(vertices, survey.face.triangles[teeth]), points[:, ::2])[2]).max()


def ball_in_cheek(rig, depth, radius=15):
    skin = Surface(rig.survey.face.neutral, rig.survey.face.triangles)
    outer = rig.moved[~rig.survey.lining[rig.moved]]
    spot = outer[np.linalg.norm(skin.vertices[outer] - (50, -5, -55), axis=1).argmin()]
    centre = skin.vertices[spot] + (radius - depth) * skin.vertex_normals()[spot]
    return centre, pose_of(rig, (ball(centre, radius),))


def test_buried_lips_come_out_on_their_own_sides_and_stay_closed(rig, simulation):
    pose = pose_of(rig, **PRESSED)
    assert lip_gaps(rig.survey, skin(rig, pose)).min() < -2
    assert np.abs(lip_gaps(rig.survey, skin(rig, pose, simulation.solve(pose)))).max() < 0.25


def test_lips_that_the_keys_close_stay_closed_when_subdivided(rig):
    pose = pose_of(rig, **PRESSED)
    triangles, gaps = rig.survey.face.triangles, []
    for subdivided in False, True:
        vertices = skin(rig, pose, Simulation(*rigged(), Settings(subdivided=subdivided)).solve(pose))
        neighbours = np.zeros_like(vertices)
        np.add.at(neighbours, triangles, vertices[np.roll(triangles, 1, axis=1)])
        gaps.append(lip_gaps(rig.survey, (vertices + neighbours / np.bincount(triangles.ravel())[:, None]) / 2).mean())
    assert abs(gaps[1]) < 0.1
    assert gaps[1] < gaps[0]


def test_a_rolled_lip_stays_in_front_of_the_teeth(rig, simulation):
    pose = pose_of(rig, mouthRollLower=2)
    assert depth_in_teeth(rig.survey, skin(rig, pose)) > 2
    assert depth_in_teeth(rig.survey, skin(rig, pose, simulation.solve(pose))) < 0.25


@pytest.mark.parametrize(("depth", "radius"), [(5, 15), (7, 5)], ids=["ball", "past its middle"])
def test_a_prop_dents_the_cheek_which_then_returns(rig, simulation, depth, radius):
    centre, pose = ball_in_cheek(rig, depth, radius)
    solution = simulation.solve(pose, np.zeros_like(rig.flesh.nodes))
    assert solution.converged and solution.contact_resolved
    assert np.linalg.norm(skin(rig, pose, solution) - centre, axis=1).min() > radius - 0.25
    assert furthest(solution.correction) > depth - 1.5
    assert furthest(simulation.solve(pose_of(rig)).correction) < 1e-4


def test_an_open_sheet_pushes_the_nose_back(rig, simulation):
    front = rig.survey.features["nose_tip"][1] + 3
    corners = np.array([(-500, front, -500), (0, front, 500), (500, front, -500)])
    pose = pose_of(rig, (Surface(corners, np.array([[0, 1, 2]])),))
    assert skin(rig, pose, simulation.solve(pose))[:, 1].min() > front - 0.25


def test_a_pose_is_the_same_forwards_backwards_and_cold(rig, simulation):
    poses = [
        pose_of(rig, jawOpen=0.2, mouthClose=t / 2, mouthRollLower=t, mouthPucker=1 - t) for t in np.linspace(0, 1, 9)
    ]
    forwards = [simulation.solve(pose).correction for pose in poses]
    backwards = [simulation.solve(pose).correction for pose in poses[::-1]][::-1]
    cold = [simulation.solve(pose, np.zeros_like(rig.flesh.nodes)).correction for pose in poses]
    assert max(furthest(np.array(forwards), np.array(other)) for other in (backwards, cold)) < 0.1


def test_contact_forces_agree_with_finite_differences(rig, simulation):
    pose = pose_of(rig, ball_in_cheek(rig, 4)[1].props, mouthRollLower=1, **PRESSED)
    u = np.random.default_rng(0).normal(0, 0.3, rig.flesh.nodes.shape)
    assert_derivatives_agree(simulation.contact.posed(pose, simulation.model.drive(pose).morph).penalty(u), u)


def test_a_fold_is_pushed_apart(rig, simulation):
    """The forehead is made to double over, which no key of this head does."""
    probes, folds = simulation.contact.probes, simulation.contact.detectors["folds"]
    points = probes.rest.points.copy()
    height = points[:, 2] - 45
    # A deep crease whose walls cross.
    points[:, 1] += 25 * np.exp(-((height / 14) ** 2))
    points[:, 2] -= 1.2 * height * np.exp(-((height / 30) ** 2))
    normals = probes.blend @ Surface(points[: probes.vertex_count], probes.triangles).vertex_normals()
    gaps = folds.posed(replace(probes.rest, points=points, normals=normals))(points, np.zeros(3))
    crossed = (gaps.weights > 0.5) & (gaps.distances < -0.3)
    assert crossed.sum() > 5
    assert (gaps.normals[crossed, 2] * height[folds.probes[crossed]] > 0).all()


@pytest.mark.parametrize("weight", [1, -1, 2])
def test_all_keys_at_once_end_with_a_finite_face(rig, simulation, weight):
    solution = simulation.solve(pose_of(rig, **dict.fromkeys(rig.survey.face.key_names, weight)))
    assert furthest(solution.correction) < 60


def test_a_prop_through_the_skull_is_reported(rig, simulation):
    centre = rig.survey.features["nasion"] + np.array([0, -10, 40])
    solution = simulation.solve(pose_of(rig, (ball(centre, 30),)))
    assert not solution.contact_resolved
    assert np.isfinite(solution.correction).all()


def test_lids_do_not_cut_the_eyeball_and_a_blink_stays_shut(rig, simulation):
    survey = rig.survey
    eye = survey.face.neutral[survey.roles == Role.LEFT_EYE]
    places = eye[eye[:, 1] < eye[:, 1].min() + 2, ::2]
    pose = pose_of(rig, eyeBlinkLeft=1)
    seen = first_hits(Surface(skin(rig, pose, simulation.solve(pose)), survey.face.triangles), places)[0]
    assert (survey.roles[survey.face.triangles[seen, 0]] == Role.SKIN).all()
