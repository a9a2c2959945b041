"""Overlaps are measured here by rays through the shown mesh, which know nothing of the probes."""

import numpy as np
import pytest

from muscle_rig.core.face.survey import Role
from muscle_rig.core.geometry.alignment import transformed
from muscle_rig.core.geometry.parallel_rays import first_hits
from muscle_rig.core.geometry.surface import Surface
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.core.physics.terms import total_gradient
from rigs import assert_derivatives_agree, furthest, pose_of, rigged, skin, with_key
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


@pytest.mark.parametrize("opening", [0, 0.7])
def test_a_rolled_lip_stays_in_front_of_the_teeth(rig, simulation, opening):
    pose = pose_of(rig, mouthRollLower=2, jawOpen=opening)
    assert depth_in_teeth(rig.survey, skin(rig, pose)) > 2
    assert depth_in_teeth(rig.survey, skin(rig, pose, simulation.solve(pose))) < 0.25


def sculpt_of(simulation, pose):
    return simulation.contact.probes.sculpt(simulation.model.drive(pose))


def test_only_lips_that_are_pressed_together_resist_slipping_sideways(rig, simulation):
    u, resistances = rig.flesh.nodes[:, 2:] * (0.02, 0, 0), []
    for pose in pose_of(rig, **PRESSED), pose_of(rig, jawOpen=0.2):
        lips_alone = simulation.contact.posed(simulation.model.drive(pose), ["lips"])
        resistances.append(np.vdot(total_gradient([lips_alone.penalty(u)], u), u))
    assert resistances[0] > 1 and abs(resistances[1]) < 1e-6


def test_a_wedge_beyond_the_teeth_keeps_lips_out_of_the_bite_only_while_it_is_shut(rig, simulation):
    upper = rig.survey.face.neutral[rig.survey.roles == Role.UPPER_TEETH]
    below_edge = np.full(simulation.contact.probes.rest.points.shape, upper[(upper @ (0, 1, 1)).argmin()] + (0, 3, -1))
    shut, opened = (
        simulation.contact.detectors["upper teeth"].posed(sculpt_of(simulation, pose))(below_edge, np.zeros(3))
        for pose in (pose_of(rig), pose_of(rig, jawOpen=1))
    )
    assert np.median(shut.distances) < 0 < np.median(opened.distances)


def test_flesh_that_turns_with_the_jaw_keeps_its_distance_from_it(rig, simulation):
    jaw, rest = simulation.contact.detectors["jaw"], simulation.contact.probes.rest
    opened = sculpt_of(simulation, pose_of(rig, jawOpen=1))
    before = jaw.posed(rest)(rest.points, np.zeros(3)).distances
    after = jaw.posed(opened)(transformed(opened.jaw, rest.points), np.zeros(3)).distances
    assert (before < 1).sum() > 20
    np.testing.assert_allclose(after[before < 1], before[before < 1], atol=1e-3)


@pytest.mark.parametrize("settings", [Settings(), Settings(living=True, subdivided=True)], ids=["rubber", "living"])
def test_narrowed_contact_has_few_probes_and_the_same_forces_nearby(rig, settings):
    whole = Simulation(*rigged(), settings)
    pose = pose_of(rig, ball_in_cheek(rig, 3)[1].props, mouthRollLower=0.6, mouthSmileLeft=0.2, **PRESSED)
    u, posed = whole.solve(pose).u.astype(float), whole.contact.posed(whole.model.drive(pose))
    posed.penalty(u)
    narrowed, near = whole.contact.narrowed(posed), whole.model.drive(pose.stepped(pose, 1e-7))
    assert len(narrowed.probes.areas) < len(whole.contact.probes.areas) / 3
    found, truth = (total_gradient([own.posed(near).penalty(u)], u) for own in (narrowed, whole.contact))
    assert np.abs(found - truth).max() < 1e-3 * np.abs(truth - total_gradient([posed.penalty(u)], u)).max()


def test_the_skull_bears_a_prop_that_presses_the_forehead(rig, simulation):
    pose = pose_of(rig, (ball(rig.survey.features["forehead"] + (0, -26, -10), 30),))
    nodes = simulation.contact.detectors["cranium"].probes - simulation.contact.probes.on_skin
    with_skull, without = simulation, Simulation(*rigged(), Settings())
    without.contact.detectors["cranium"].push = 0.0
    heights, free = (
        rig.cranium.field.evaluate((rig.flesh.nodes + own.solve(pose, 0 * rig.flesh.nodes).u)[nodes])[0]
        for own in (with_skull, without)
    )
    assert (heights - free).max() > 0.5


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
    assert_derivatives_agree(simulation.contact.posed(simulation.model.drive(pose)).penalty(u), u)


def test_a_fold_is_pushed_apart(rig):
    """A key makes the forehead double over. The flesh is soft and keeps no volume, so only contact can part it."""
    x, y, z = rig.survey.face.neutral.T
    height, forehead = z - 45, (rig.survey.roles == Role.SKIN) * (y < 20) * (z > 5) * np.exp(-((x / 40) ** 4))
    bulge = 25 * (np.exp(-((height / 14) ** 2)) - np.exp(-((height / 40) ** 4)))
    creased, morphs = with_key(
        "crease", forehead[:, None] * np.c_[0 * x, bulge, -1.3 * height * np.exp(-((height / 30) ** 2))]
    )
    lower, upper = ((forehead > 0.999) & (side * height > 0) & (side * height < 10) for side in (-1, 1))
    pose = pose_of(creased, crease=1)
    solution = Simulation(creased, morphs, Settings(shear_modulus=16, bulk_modulus=0)).solve(pose)
    keyed, simulated = (skin(creased, pose, own)[:, 2] for own in (None, solution))
    assert solution.converged
    assert keyed[lower].max() - keyed[upper].min() > 2.5
    assert simulated[lower].max() - simulated[upper].min() < 0.8


@pytest.mark.parametrize("weight", [1, -1, 2])
def test_all_keys_at_once_end_with_a_finite_face(rig, simulation, weight):
    solution = simulation.solve(pose_of(rig, **dict.fromkeys(rig.survey.face.key_names, weight)))
    assert furthest(solution.correction) < 60


def test_a_prop_through_the_skull_is_reported(rig, simulation):
    centre = rig.survey.features["nasion"] + np.array([0, -10, 40])
    solution = simulation.solve(pose_of(rig, (ball(centre, 30),)))
    assert not solution.contact_resolved
    assert np.isfinite(solution.correction).all()


def eye_cover(survey, vertices, heights):
    """How far the skin is in front of the left eyeball, at some heights above its middle; negative behind it."""
    eye, roles = survey.face.neutral[survey.roles == Role.LEFT_EYE], survey.roles[survey.face.triangles[:, 0]]
    places = (eye.min(axis=0) + eye.max(axis=0))[::2] / 2 + np.outer(heights, (0, 1))
    to_eye, to_skin = (
        first_hits(Surface(vertices, survey.face.triangles[roles == role]), places)[2]
        for role in (Role.LEFT_EYE, Role.SKIN)
    )
    return to_eye - to_skin


def test_a_lid_that_the_keys_sink_into_the_eyeball_comes_out(rig):
    survey, heights = rig.survey, np.linspace(1.5, 4, 6)
    neutral, middle = survey.face.neutral, (survey.features["lid_upper.L"] + survey.features["lid_lower.L"]) / 2
    lids = np.exp(-((np.linalg.norm((neutral - middle)[:, ::2], axis=1) / 16) ** 4)) * (neutral[:, 1] < 20)
    sunk, morphs = with_key("sink", np.outer(lids * (survey.roles == Role.SKIN), (0, 5, 0)))
    pose = pose_of(sunk, sink=1, eyeBlinkLeft=1)
    solution = Simulation(sunk, morphs, Settings()).solve(pose)
    assert eye_cover(survey, skin(sunk, pose), heights).min() < -0.6
    assert eye_cover(survey, skin(sunk, pose, solution), heights).min() > 0


def test_a_blink_stays_shut_against_the_muscle_that_lifts_the_lid(rig, simulation):
    pose, heights = pose_of(rig, eyeBlinkLeft=1.05, extra={"levator_palpebrae_superioris.L": 1}), np.arange(-8, 8, 0.1)
    untouching = Simulation(*rigged(), Settings(contact=False))
    assert eye_cover(rig.survey, skin(rig, pose, untouching.solve(pose)), heights).min() < 0
    assert eye_cover(rig.survey, skin(rig, pose, simulation.solve(pose)), heights).min() > 0


def test_lids_that_the_keys_cross_only_meet(rig, simulation):
    survey, pose = rig.survey, pose_of(rig, eyeBlinkLeft=1.3)
    edges = [
        np.linalg.norm(survey.face.neutral - survey.features[name], axis=1).argmin()
        for name in ("lid_lower.L", "lid_upper.L")
    ]
    assert np.diff(skin(rig, pose)[edges, 2]) < -2
    assert abs(np.diff(skin(rig, pose, simulation.solve(pose))[edges, 2])) < 0.25
