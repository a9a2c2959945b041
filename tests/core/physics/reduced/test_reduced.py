from dataclasses import replace

import numpy as np
import pytest

from core.physics.contact.test_contact import PRESSED, ball_in_cheek, lip_gaps
from muscle_rig.core.physics.reduced.lip_gauge import LipGauge
from muscle_rig.core.physics.reduced.lips import LipGuard
from muscle_rig.core.physics.reduced.model import Reduced, anticipated
from muscle_rig.core.physics.settings import PRESETS
from muscle_rig.core.physics.simulation import Simulation
from rigs import pose_of, rigged, skin


@pytest.fixture(scope="module", params=["DEFAULT", "LIVING"])
def simulation(request):
    return Simulation(*rigged(), PRESETS[request.param])


def rms(vectors):
    return np.sqrt(np.mean(np.sum(vectors**2, axis=1)))


def test_it_keeps_up_with_a_drag_though_one_part_is_posed_for_each_answer(simulation):
    rig, reduced = simulation.model.rig, Reduced(simulation)
    for share in np.linspace(0, 1, 20):
        pose = pose_of(rig, mouthPucker=share, **{name: share * weight for name, weight in PRESSED.items()})
        quick = reduced.answer(pose, 0)
    full = simulation.solve(pose).correction
    assert rms(quick - full) < 0.7 * rms(full)  # pressed lips are what it is slowest at
    for _ in range(20):
        quick = reduced.answer(pose, 0)
    assert rms(quick - full) < 0.25 * rms(full)


def test_a_prop_dents_it_and_leaves_no_dent(simulation):
    reduced, pressed = Reduced(simulation), ball_in_cheek(simulation.model.rig, 4)[1]
    dent = simulation.solve(pressed).correction
    for pose, expected in (pressed, dent), (replace(pressed, props=()), 0):
        for _ in range(10):
            quick = reduced.answer(pose, 0)
        assert rms(quick - expected) < 0.35 * rms(dent)


def test_lips_stay_apart_under_the_correction_of_an_earlier_pose(simulation):
    rig, gauge = simulation.model.rig, LipGauge(simulation.model, simulation.contact)
    guard, now = LipGuard(rig, gauge.lips), pose_of(rig, **PRESSED)
    before = pose_of(rig, **PRESSED | {"mouthClose": 0.35})
    late = simulation.solve(before)
    gaps = gauge.gaps(before, late.correction)
    parted, wider = guard.parted(late.correction, gaps, guard.parting(gaps, now))
    assert lip_gaps(rig.survey, skin(rig, now, late)).min() < -1
    assert 0 < lip_gaps(rig.survey, skin(rig, now, replace(late, correction=parted))).min() < 0.5
    assert guard.parting(wider, now).max() < 0.1 * guard.parting(gaps, now).max()
    assert not guard.parting(gaps, pose_of(rig, jawOpen=0.5)).any()


def test_a_motion_is_carried_on_but_not_past_the_end_of_a_key():
    rig = rigged()[0]
    before, pose = pose_of(rig, jawOpen=0.5, mouthPucker=0.4), pose_of(rig, jawOpen=0.9, mouthPucker=0.5)
    ahead = dict(zip(rig.survey.face.key_names, anticipated(pose, before).weights))
    assert ahead["jawOpen"] == 1 and 0.5 < ahead["mouthPucker"] <= 0.6
