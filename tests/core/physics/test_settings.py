"""Each setting does what it says. Most are checked against another that must have the same effect."""

from dataclasses import replace

import numpy as np
import pytest

from muscle_rig.core.physics.activation import activations
from muscle_rig.core.physics.energies.cells import Cells
from muscle_rig.core.physics.energies.fibres import FibreTension
from muscle_rig.core.physics.energies.springs import Tracks
from muscle_rig.core.physics.model import Model
from muscle_rig.core.physics.settings import MuscleSettings, Settings
from muscle_rig.core.physics.terms import total_gradient
from rigs import pose_of, rigged


def forces(energy, **settings):
    rig, morphs = rigged()
    model = Model(rig, morphs, Settings(**settings), np.float64)
    problem = model.posed(pose_of(rig, mouthPucker=0.8))
    u = np.random.default_rng(0).normal(0, 0.1, rig.flesh.nodes.shape) * ~rig.flesh.is_border[:, None]
    return total_gradient([problem.terms[[*map(type, model.energies)].index(energy)]], u)


def every_muscle(**settings):
    return dict.fromkeys(rigged()[0].muscles.names, MuscleSettings(**settings))


def assert_same_change(energy, one, other):
    changed = forces(energy, **other)
    assert np.linalg.norm(forces(energy, **one) - changed) < 1e-6 * np.linalg.norm(forces(energy) - changed)


@pytest.mark.parametrize(
    ("energy", "painted", "setting"),
    [
        (Cells, "follow_sculpt_map", {"follow_sculpt": 0.5}),
        (Cells, "stiffness_map", {"shear_modulus": Settings().shear_modulus / 2}),
        (Tracks, "flesh_tracks_map", {"flesh_tracks": 0.5}),
    ],
)
def test_a_map_painted_one_half_halves_its_setting(energy, painted, setting):
    assert_same_change(energy, {painted: np.full(len(rigged()[0].survey.roles), 0.5)}, setting)


def test_the_muscles_own_settings_multiply_the_common_ones():
    assert_same_change(
        FibreTension, {"muscles": every_muscle(strength=2)}, {"fibre_stress": 2 * Settings().fibre_stress}
    )
    shorter = {"muscle_track_length": Settings().muscle_track_length / 2}
    assert_same_change(Tracks, {"muscles": every_muscle(track_stiffness=4)}, shorter)


@pytest.mark.parametrize(("share", "activation"), [(-0.5, 0), (0.2, 0), (0.3, 5 / 32), (0.4, 0.5), (0.7, 1)])
def test_activation_rises_from_its_onset_to_its_saturation(share, activation):
    muscles, settings = rigged()[0].muscles, Settings(muscles=every_muscle(onset=0.2, saturation=0.6))
    lines = muscles.lines * (1 - share * muscles.shortenings)[:, None, None]
    np.testing.assert_allclose(activations(muscles, lines, settings), activation, atol=1e-9)
    assert not activations(muscles, lines, replace(settings, activation=False)).any()
