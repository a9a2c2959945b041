"""Backing off, with a trial that is made up."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from muscle_rig.core.anatomy.morphs import Trial
from muscle_rig.core.physics.derivatives.models import PoseDerivatives
from muscle_rig.core.physics.derivatives.simulated import SimulatedFace
from muscle_rig.core.physics.restraint import Restraint
from muscle_rig.core.physics.settings import PRESETS
from rigs import pose_of, rigged


@pytest.fixture(scope="module")
def tried():
    rig, morphs = rigged()
    names, neutral = np.array(rig.survey.face.key_names), rig.survey.face.neutral
    shares = np.outer(np.isin(names, ("mouthPucker", "cheekPuff")), 0.7 * (neutral[:, 2] < -30))
    return rig, replace(morphs, trial=Trial(csr_array(shares), names == "cheekPuff"))


def test_it_holds_for_a_key_alone_under_living_tissue_and_for_an_unfleshly_key_always(tried):
    def least(preset, **pose):
        return Restraint(*tried, PRESETS[preset]).kept(pose_of(tried[0], **pose).weights).min()

    assert least("LIVING", mouthPucker=0.4) == pytest.approx(0.3)
    assert least("LIVING") == least("LIVING", mouthPucker=0.4, jawOpen=0.4) == least("DEFAULT", mouthPucker=1) == 1
    assert least("DEFAULT", cheekPuff=0.5, jawOpen=1) == pytest.approx(0.65)


def test_the_derivatives_are_those_of_what_is_kept(tried):
    rig, random = tried[0], np.random.default_rng(0)
    face = SimulatedFace(*tried, replace(PRESETS["LIVING"], contact=False, strict_volume=1.0, tolerance=1e-3))
    pose = pose_of(rig, mouthPucker=0.8, mouthFunnel=0.3, cheekPuff=0.2)
    way = pose_of(rig, mouthPucker=-0.3, mouthFunnel=0.5, cheekPuff=1).weights
    assert 0.3 < face.restraint.kept(pose.weights).min() + 0.14 < 0.95
    after, before = (face.at(replace(pose, weights=pose.weights + step * way)).positions for step in (0.01, -0.01))
    posed, along = face.at(pose), PoseDerivatives(way[None], np.zeros((1, *pose.bones.shape)))
    expected, jacobian = (after - before) / 0.02, posed.jacobian(along)[0]
    assert np.linalg.norm(jacobian - expected) < 0.03 * np.linalg.norm(expected - posed.keys.jacobian(along)[0])
    by_positions = random.normal(size=jacobian.shape)
    assert posed.gradient(by_positions, along)[0] == pytest.approx(np.vdot(by_positions, jacobian), rel=0.01)
