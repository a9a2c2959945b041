"""The preset LIVING on a whole face. Lengths are in mm."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from muscle_rig.core.anatomy.layers import template_map
from muscle_rig.core.face.pose import History
from muscle_rig.core.face.survey import Role
from muscle_rig.core.physics import oscillators
from muscle_rig.core.physics.energies.inertia import vibration_modes
from muscle_rig.core.physics.hessian import Hessian
from muscle_rig.core.physics.settings import PRESETS
from muscle_rig.core.physics.simulation import Simulation
from rigs import furthest, pose_of, rigged, skin

LIVING = PRESETS["LIVING"]
SUPINE, CHEEK = np.array([0.0, 1, 1]), np.array([50.0, 5, -60])


@cache
def simulation(**settings):
    return Simulation(*rigged(), replace(LIVING, **settings))


def moved(solver, extra=None, weights=None, **loads):
    """The correction, at every vertex."""
    rig = solver.model.rig
    pose = replace(pose_of(rig, extra=extra, **weights or {}), **loads)
    solution = solver.solve(pose, np.zeros_like(rig.flesh.nodes))
    assert solution.converged
    return skin(rig, pose, solution) - skin(rig, pose)


def vertex(where):
    survey = rigged()[0].survey
    point = survey.features[where] if isinstance(where, str) else where
    return (
        np.linalg.norm(survey.face.neutral - point, axis=1) + 99 * (survey.lining | (survey.roles != Role.SKIN))
    ).argmin()


@pytest.mark.parametrize("weight", [0.35, 1, -0.5])
def test_a_key_alone_stays_as_sculpted_at_any_weight(weight):
    for name in rigged()[0].survey.face.key_names:
        assert furthest(moved(simulation(contact=False), weights={name: weight})) < 0.02, name


def test_a_mix_that_swells_more_than_its_keys_is_corrected_and_keep_volume_corrects_a_key_alone():
    assert furthest(moved(simulation(contact=False), weights={"mouthPucker": 1, "mouthFunnel": 1})) > 0.3
    strict = replace(LIVING, contact=False, strict_volume=1, as_sculpted={"cheekPuff": 1})
    solver = Simulation(*rigged(), strict)
    assert furthest(moved(solver, weights={"mouthPucker": 1})) > 0.5
    assert furthest(moved(solver, weights={"cheekPuff": 1})) < 0.02


def test_lips_are_still_kept_out_of_each_other_and_the_teeth():
    solver = simulation()
    pose = pose_of(solver.model.rig, jawOpen=0.2, mouthClose=0.5, mouthRollLower=0.8)
    contact, u = solver.contact.posed(solver.model.drive(pose)), solver.solve(pose).u
    depths = []
    for own in 0 * u, u:
        contact.penalty(own)
        depths.append(max(contact.overlaps().values()))
    assert depths[0] > 5 and depths[1] < 0.1 * depths[0]


def test_lying_down_moves_the_cheek_and_not_the_forehead_and_age_adds_to_it():
    young, old = (moved(solver, gravity=SUPINE) for solver in (simulation(), simulation(age=70)))
    cheek = young[vertex(CHEEK)]
    assert 1.5 < np.linalg.norm(cheek) < 5 and cheek @ SUPINE > 0.8 * np.linalg.norm(cheek) * np.linalg.norm(SUPINE)
    assert np.linalg.norm(young[vertex((0, -14, 45))]) < 0.5
    assert furthest(old) > 1.3 * furthest(young) and furthest(moved(simulation(age=70))) == 0


def test_a_steady_acceleration_is_gravity_the_other_way():
    sway = np.zeros((len(oscillators.FREQUENCIES), 2, 3, 4))
    sway[:, 0, :, 3] = -SUPINE
    solver = simulation(contact=False)
    assert furthest(moved(solver, history=History(sway)), moved(solver, gravity=SUPINE)) < 0.15


def test_the_scalar_modes_ring_near_the_true_flesh():
    model = Simulation(*rigged(), LIVING).model
    rest, volumes = np.zeros_like(model.rig.flesh.nodes), model._body.node_volumes
    hessian = Hessian(len(rest))
    for term in type(model)(*rigged(), LIVING, float).posed(pose_of(model.rig)).terms:
        term.add_hessian(rest, hessian)
    true = vibration_modes(hessian.matrix(), np.repeat(volumes, 3), 1)[0][0]
    assert 6 < true < 14 and vibration_modes(model.scalar_stiffness, volumes, 1)[0][0] == pytest.approx(true, rel=0.25)


@pytest.mark.parametrize(
    ("muscle", "where", "way", "least"),
    [
        ("zygomaticus_major.L", "mouth_corner.L", (0.5, 0.3, 0.8), 6),
        ("depressor_anguli_oris.R", "mouth_corner.R", (0, 0, -1), 3),
        ("risorius.L", "mouth_corner.L", (0.6, 0.8, 0), 3),
        ("frontalis_lateral.L", "brow_outer.L", (0, 0, 1), 2),
        ("corrugator_supercilii.L", (30, -12, 26), (-0.7, 0, -0.7), 2),
        ("levator_labii_superioris.L", "upper_lip", (0, 0, 1), 2),
        ("depressor_labii_inferioris.L", "lower_lip", (0, 0, -1), 2),
        ("orbicularis_oris_upper.L", "upper_lip", (0, -1, 0), 1),
        ("orbicularis_oculi_palpebral_upper.R", "lid_upper.R", (0, 0, -1), 3),
        ("masseter.L", (64, 42, -48), (1, 0, 0), 1.5),
    ],
)
def test_a_muscle_alone_does_what_an_anatomist_expects(muscle, where, way, least):
    offsets = moved(simulation(), {muscle: 1})
    assert offsets[vertex(where)] @ way > least
    other_side = rigged()[0].survey.face.neutral[:, 0] * (1 if muscle.endswith(".R") else -1) > 35
    assert furthest(offsets[other_side]) < 0.3 * furthest(offsets)


def test_a_muscle_can_let_go_of_a_smile_but_cannot_push():
    slack = {"zygomaticus_major.L": -1}
    assert furthest(moved(simulation(), slack)) == 0
    smile, corner = {"mouthSmileLeft": 1}, vertex("mouth_corner.L")
    sculpted = skin(rigged()[0], pose_of(rigged()[0], **smile))[corner] - rigged()[0].survey.face.neutral[corner]
    assert -1.2 * sculpted[2] < moved(simulation(), slack, smile)[corner, 2] < -0.3 * sculpted[2]


def test_a_muscle_does_not_do_again_what_a_key_or_its_neighbours_have_done():
    def rise(names, weights=None):
        return moved(simulation(), dict.fromkeys(names, 1), weights)[vertex("mouth_corner.L"), 2]

    names = "zygomaticus_major.L", "zygomaticus_minor.L", "levator_anguli_oris.L"
    alone = [rise([name]) for name in names]
    assert (
        0.8 * max(alone) < rise(names) < 0.7 * sum(alone)
        and 0 < rise(names[:1], {"mouthSmileLeft": 1}) < 0.6 * alone[0]
    )


def test_no_gravity_or_age_can_melt_the_face():
    assert furthest(moved(simulation(age=110), gravity=100 * SUPINE)) < 25


def test_air_puffs_and_sucks_in_the_cheeks_until_the_mouth_opens():
    puffed, sucked = (moved(simulation(), air=air)[vertex(CHEEK), 0] for air in (1, -1))
    assert puffed > 3 and sucked < -1
    assert (
        furthest(moved(simulation(), weights={"jawOpen": 0.8}, air=1), moved(simulation(), weights={"jawOpen": 0.8}))
        == 0
    )


def test_painting_what_the_template_has_changes_little_and_each_layer_does_its_part():
    rig, morphs = rigged()
    full, none = np.ones(len(rig.survey.face.neutral)), np.zeros(len(rig.survey.face.neutral))

    def sag(**maps):
        return furthest(moved(Simulation(rig, morphs, replace(LIVING, contact=False, **maps)), gravity=SUPINE))

    usual = sag()
    assert sag(fat_map=template_map(rig.survey, "fat", rig.survey.face.neutral)) == pytest.approx(usual, rel=0.1)
    assert max(sag(fat_map=none), sag(ligaments_map=full)) < 0.2 * usual and sag(skin_map=none) > 1.2 * usual
    smile = {"zygomaticus_major.L": 1}
    wasted = Simulation(rig, morphs, replace(LIVING, muscle_map=none))
    assert furthest(moved(wasted, smile)) < 0.3 * furthest(moved(simulation(), smile))
