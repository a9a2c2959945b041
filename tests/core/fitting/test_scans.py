"""The plain keys against scans whose pose and placement are known. Lengths are in mm."""

from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import heads
from muscle_rig.core.errors import RigError
from muscle_rig.core.face.pose import Pose
from muscle_rig.core.face.survey import Role
from muscle_rig.core.fitting.controls import ControlMap, Controls
from muscle_rig.core.fitting.scan.fitter import Fitter, Options
from muscle_rig.core.fitting.scan.matching import BySurface
from muscle_rig.core.fitting.scan.patch import patch_of
from muscle_rig.core.fitting.scan.posing import Posing
from muscle_rig.core.fitting.scan.scan import Scan, cloud_of
from muscle_rig.core.geometry.alignment import transformed
from muscle_rig.core.physics.derivatives import linear_system
from muscle_rig.core.physics.derivatives.simulated import SimulatedFace
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.progress import finish
from muscle_rig.core.registration.surveying import survey_face
from rigs import pose_of, rigged

NO_BONES, NO_TRIANGLES = np.zeros((0, 3, 4)), np.zeros((0, 3), int)


@cache
def surveyed(make):
    return survey_face(make())


def weights_of(face, **pose):
    return np.array([float(pose.get(name, 0)) for name in face.key_names])


def fitted(survey, scan, simulation=None, **options):
    zeros = weights_of(survey.face)
    pose = pose_of(simulation.rig) if simulation else Pose(zeros, NO_BONES, zeros)
    controls = Controls(zeros, zeros + 1, zeros + 1, zeros, np.arange(len(zeros)), zeros, pose)
    fitter = Fitter(survey, simulation, Options(**options), scan, 1, lambda *_: None)
    return finish(fitter.fit(scan, ControlMap(controls, None, None), np.eye(4)))[-1], fitter


def anywhere(points):
    return 0.0394 * Rotation.random(random_state=1).apply(points) + (30, -7, 2)


@pytest.mark.parametrize("is_mesh", [True, False])
def test_a_raw_scan_in_any_frame_gives_its_pose_and_its_place(is_mesh):
    survey, random = surveyed(heads.procedural_head), np.random.default_rng(0)
    truth = weights_of(survey.face, jawOpen=0.9, mouthSmileLeft=0.6, eyeBlinkRight=1, browInnerUp=0.4)
    posed = survey.face.positions(truth, NO_BONES)
    scan = Scan("", posed, survey.face.triangles).within(np.linalg.norm(posed - (-45, 5, -40), axis=1) > 12)
    points = scan.points if is_mesh else cloud_of(scan, 100_000).points
    points = points + random.normal(0, 0.1, points.shape)
    points[random.choice(len(points), 30)] += random.normal(0, 8, (30, 3))
    shoulders = random.normal((0, 70, -250), (120, 40, 30), (len(points) // 10, 3))
    triangles = scan.triangles[:, ::-1] if is_mesh else NO_TRIANGLES
    fit, fitter = fitted(survey, Scan("", anywhere(np.vstack([points, shoulders])), triangles))
    np.testing.assert_allclose(fit.values, truth, atol=0.1)
    assert np.abs(transformed(fit.placement, anywhere(posed)) - posed).max() < 0.6
    assert fit.settled and not fitter.by_index and not fitter.is_stranger


@pytest.mark.parametrize("make", [heads.procedural_head, heads.ict])
def test_the_upper_lip_takes_nothing_from_a_scan_of_the_lower(make):
    survey = surveyed(make)
    patch = patch_of(survey, None, whole_head=False)
    neutral = patch.face.neutral
    is_below = (patch.lips <= 0) & (neutral[:, 2] < survey.features["upper_lip_inner"][2])
    only_lower = Scan("", neutral, patch.face.triangles).within(is_below)
    matches = BySurface(patch, only_lower, np.eye(4)).matches(neutral, np.eye(4))
    lips = matches.blend @ patch.lips
    assert (lips < -0.9).sum() > 20 and not (lips > 0.9).any()


def test_something_just_over_a_cheek_does_not_puff_it():
    survey = surveyed(heads.procedural_head)
    neutral, puff = survey.face.neutral, survey.face.key(survey.face.key_names.index("cheekPuff"))
    covered = np.linalg.norm(neutral - neutral[np.linalg.norm(puff, axis=1).argmax()], axis=1) < 18
    fit, _ = fitted(survey, Scan("", neutral + covered[:, None] * puff, survey.face.triangles), match="SURFACE")
    assert fit.values.max() < 0.1


@pytest.mark.parametrize(("keep_scale", "scale"), [(False, 1 / 1.02), (True, 1)])
def test_the_scale_is_found_unless_it_is_to_be_kept(keep_scale, scale):
    survey = surveyed(heads.procedural_head)
    fit, _ = fitted(survey, Scan("", 1.02 * survey.face.neutral[survey.welded], NO_TRIANGLES), keep_scale=keep_scale)
    assert np.cbrt(np.linalg.det(fit.placement)) == pytest.approx(scale, abs=1e-4)


def test_the_jacobian_is_by_a_span_of_each_control_and_is_renewed_when_they_have_moved_on():
    rig, morphs = rigged()
    zeros, spans = weights_of(rig.survey.face), np.linspace(0.5, 2, len(rig.survey.face.key_names))
    control_map = ControlMap(
        Controls(zeros, spans, spans, zeros, np.arange(len(zeros)), zeros, pose_of(rig)), None, None
    )
    posing = Posing(SimulatedFace(rig, morphs, Settings(contact=False, tolerance=1e-3)), slice(None), reuse=0.1)
    way = weights_of(rig.survey.face, mouthPucker=1)
    first, near, far = (
        posing.jacobian(control_map, amount * way * spans, posing.at(control_map, amount * way * spans))
        for amount in (0.2, 0.25, 0.8)
    )
    assert near is first
    ahead, behind = (posing.at(control_map, amount * way * spans).positions.ravel() for amount in (0.82, 0.78))
    assert np.linalg.norm(far @ way - (ahead - behind) / 0.04) < 0.01 * np.linalg.norm(far @ way)


def test_few_controls_are_the_ones_that_matter_most():
    survey = surveyed(heads.procedural_head)
    truth = weights_of(survey.face, jawOpen=0.5, mouthPucker=0.7, mouthPress=0.1, browInnerUp=0.05)
    fit, _ = fitted(
        survey, Scan("", survey.face.positions(truth, NO_BONES)[survey.welded], NO_TRIANGLES), most_active=2
    )
    np.testing.assert_array_equal(fit.values > 0, truth > 0.3)


def test_a_fit_whose_jacobian_did_not_converge_is_not_settled(monkeypatch):
    rig, morphs = rigged()
    face, pose = SimulatedFace(rig, morphs, Settings(contact=False)), pose_of(rig, mouthPucker=0.5, jawOpen=0.3)
    scan = Scan("", face.at(pose).positions[rig.survey.welded], NO_TRIANGLES)
    fit, _ = fitted(rig.survey, scan, face)
    assert fit.settled
    np.testing.assert_allclose(fit.values, pose.weights, atol=0.01)
    monkeypatch.setattr(linear_system, "_MOST_STEPS", 0)
    assert not fitted(rig.survey, scan, face)[0].settled


def test_as_many_points_in_another_order_are_not_matched_by_index():
    survey = surveyed(heads.procedural_head)
    order = np.random.default_rng(0).permutation(len(survey.welded))
    scan = Scan("", survey.face.neutral[survey.welded][order], np.argsort(order)[heads.procedural_head().triangles])
    assert not Fitter(survey, None, Options(), scan, 1, print).by_index
    with pytest.raises(RigError, match="not in the order"):
        fitted(survey, scan, match="INDEX")


def test_another_persons_expression_is_fitted_and_their_features_are_not():
    survey, other = surveyed(heads.ict), heads.ict(2)
    truth = weights_of(other, jawOpen=0.4, mouthSmile_L=0.7, mouthSmile_R=0.7)
    outside = np.isin(survey.roles, (Role.SKIN, Role.LEFT_EYE, Role.RIGHT_EYE))[survey.welded]
    scan = Scan("", anywhere(other.positions(truth, NO_BONES)), other.triangles).within(outside)
    fit, fitter = fitted(survey, scan)
    astray = ((fit.values - truth) @ fitter.patch.face.keys).reshape(-1, 3)
    assert fitter.is_stranger and np.sqrt(np.mean(np.sum(astray**2, axis=1))) < 0.8
    np.testing.assert_allclose(fit.values[truth > 0], truth[truth > 0], atol=0.15)


def test_a_real_scan_aligns_with_its_landmarks_and_the_face_stays_calm():
    folder = heads.DATA / "meshmonk_scan"
    if not folder.exists():
        pytest.skip(f"The scan is not part of this repository, and {folder} is absent")
    rows = [line.split() for line in (folder / "DemoFace_10K.obj").read_text().splitlines()]
    points = np.array([row[1:4] for row in rows if row[:1] == ["v"]], float)
    triangles = np.array([[int(corner.split("/")[0]) - 1 for corner in row[1:]] for row in rows if row[:1] == ["f"]])
    survey = surveyed(heads.ict)
    fit, _ = fitted(survey, Scan("", points, triangles))
    landmarks = transformed(fit.placement, np.loadtxt(folder / "DemoFaceLandmarks.csv", delimiter=","))
    ours = [survey.features[n] for n in ("eye_inner.R", "eye_inner.L", "nose_tip", "mouth_corner.R", "mouth_corner.L")]
    assert np.linalg.norm(landmarks - ours, axis=1).max() < 8
    assert fit.values.max() < 0.3
