"""What frames hand to later ones. Lengths are in mm."""

from functools import cache

import numpy as np
import pytest
from scipy.signal import lsim
from scipy.spatial.transform import Rotation

from muscle_rig.core.anatomy.lip_line import STATIONS
from muscle_rig.core.errors import RigError
from muscle_rig.core.face.upright import gravity_change
from muscle_rig.core.frame_ranges import Intervals
from muscle_rig.core.history import rubbing
from muscle_rig.core.history.recalling import Gauges, Recall, Timing
from muscle_rig.core.physics import oscillators
from muscle_rig.core.physics.settings import Settings
from rigs import pose_of, rigged
from shapes import ball

G = 9810


@cache
def gauges():
    return Gauges(rigged()[0])


def placed(x=0.0, turn=0.0):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[0, 3] = Rotation.from_rotvec((0, 0, turn)).as_matrix(), x
    return matrix


def recalled(frames, head=lambda _: placed(), pose=lambda _: {}, fps=24, span=(-999, 999), **settings):
    """head and pose are functions of the time. Returns the frames' histories, and the frames that were jolted."""
    recall = Recall(gauges(), Settings(**settings), Timing(1 / fps, *span), True)
    for frame in frames:
        while missing := recall.missing(frame):
            for own in missing:
                time = recall.shown(own) / fps
                recall.note(own, pose_of(gauges().rig, **pose(time)), head(time))
    return [recall.history(frame) for frame in frames], recall.jolted


def sideways(frames, head, **more):
    """What each oscillator feels at the origin along X, in g, (F, oscillators)."""
    histories = recalled(frames, head, **{"inertia": 1} | more)[0]
    still = np.zeros(len(oscillators.FREQUENCIES))
    return np.array([still if own.sway is None else own.sway[:, 0, 0, 3] for own in histories])


def shaken(time):
    return placed(8 * np.sin(2 * np.pi * 3 * time))


def test_the_oscillators_are_those_of_their_differential_equation():
    samples, times = np.r_[0, np.random.default_rng(0).normal(size=17)], np.arange(18) / 24
    for frequency, response in zip(oscillators.FREQUENCIES, oscillators.responses(1 / 24)):
        rate = 2 * np.pi * frequency
        expected = lsim(([rate**2], [1, 2 * oscillators.DAMPING * rate, rate**2]), samples, times)[1]
        np.testing.assert_allclose(np.convolve(samples, response)[:18], expected, atol=1e-9)


@pytest.mark.parametrize(("fps", "error"), [(24, 0.12), (60, 0.03), (240, 0.02)])
def test_a_shake_is_felt_as_the_transfer_function_says_at_any_frame_rate(fps, error):
    frames, rate = np.arange(0, fps // 3, fps // 12), 2 * np.pi * 3
    ratios = 3 / oscillators.FREQUENCIES
    transfer = 1 / (1 - ratios**2 + 2j * oscillators.DAMPING * ratios)
    expected = (-8 * rate**2 / G * transfer * np.exp(1j * rate * frames[:, None] / fps)).imag
    assert np.abs(sideways(frames, shaken, fps=fps) - expected).max() < error * np.abs(expected).max()


def test_where_the_head_is_how_fast_it_travels_and_how_large_it_is_do_not_count():
    elsewhere = np.diag([-0.01, 0.01, 0.01, 1]) @ placed(3_000, 1)
    felt = sideways(range(6), lambda time: elsewhere @ placed(1_500 * time) @ shaken(time))
    np.testing.assert_allclose(felt, sideways(range(6), shaken), atol=1e-6)
    assert not sideways(range(6), lambda time: placed(1_500 * time)).any()


@pytest.mark.parametrize(
    "head",
    [
        lambda time: placed(5_000 * (time > 0.1) + 1_500 * time),
        lambda time: placed(turn=2 * (time > 0.1)),
        lambda time: placed(12 * np.floor(8 * time + 1e-6)),
        lambda time: placed(400 * time) * (time > 0.1),
    ],
    ids=["a teleport while walking", "a turn", "stepped keys", "appearing"],
)
def test_a_cut_is_no_acceleration(head):
    histories, jolted = recalled(range(12), head, inertia=1)
    assert [own.sway for own in histories] == [None] * 12 and not jolted


def test_a_blow_is_no_cut():
    assert np.abs(sideways(range(8), lambda time: placed(np.interp(time, (1 / 24, 3 / 24), (0, 70))))).max() > 1


def test_the_pre_roll_counts_but_an_animation_that_just_begins_and_ends_does_not_jolt():
    np.testing.assert_allclose(sideways([0], shaken, span=(0, 24)), sideways([0], shaken))
    walk = lambda time: placed(1_500 * np.clip(time, 0, 1))  # noqa: E731
    assert not sideways(range(25), walk, span=(0, 24)).any() and sideways([1], walk).any()


def test_a_loop_has_no_seam():
    once = lambda time: shaken(np.clip(time, 0, 1))  # noqa: E731
    np.testing.assert_allclose(
        sideways(range(24), once, span=(0, 23), loop=True), sideways(range(24), shaken), atol=1e-9
    )
    assert not sideways(range(24), lambda time: placed(1_500 * time), span=(0, 23), loop=True).any()
    in_place, travelling = (
        sideways(range(12), lambda time, v=v: placed(v * time + 25 * np.cos(4 * np.pi * time)), span=(0, 11), loop=True)
        for v in (0, 1_300)
    )
    assert np.abs(travelling - in_place).max() < 0.15 * np.abs(in_place).max()


@pytest.mark.parametrize(
    "head",
    [lambda time: placed(100 * G / 24 * max(time - 0.125, 0)), lambda time: placed(turn=2 * np.pi * 10 * time)],
    ids=["100 g", "ten turns a second"],
)
def test_an_absurd_motion_is_limited_and_noted(head):
    histories, jolted = recalled(range(8), head, inertia=1)
    assert jolted and max(np.abs(own.sway[..., 3]).max() for own in histories if own.sway is not None) < 4


def test_too_high_a_frame_rate_is_refused():
    with pytest.raises(RigError, match="Lower the frame rate"):
        recalled([0], fps=30_000, inertia=1)


def test_lips_part_from_the_middle_to_the_corners_and_do_not_stick_as_they_close():
    def held(pose):
        histories = recalled(range(24), pose=pose, sticky_lips=1)[0]
        return np.array([0 * STATIONS if own.held_gaps is None else own.held_gaps for own in histories])

    parting = held(lambda time: {"jawOpen": 0.6 * max(time, 0), "mouthPress": 0.5 * (time <= 0)})
    last_held = [np.flatnonzero(station).max() for station in parting.T]
    assert parting.max() > 1 and not parting[-1].any() and last_held[0] > last_held[7] < last_held[-1]
    assert not held(lambda time: {"jawOpen": np.clip(0.6 - 0.6 * time, 0, 0.6)}).any()
    assert not held(lambda _: {"jawOpen": 0.02}).any()


def dragged(path, frames, friction=0.5, fps=24):
    """The mean drag under a ball that is 5 mm deep in the forehead, and goes along X by a function of the time."""
    gauge = gauges().markers
    skin = gauge._rest[np.linalg.norm(gauge._rest - (0, -14, 45), axis=1).argmin()]
    pose = lambda time: {"props": (ball(np.add(skin, (path(time), -25, 0)), 30, rings=12),)}  # noqa: E731
    grips = [own.grips for own in recalled(frames, pose=pose, fps=fps, friction=friction)[0]]
    return np.array([np.average(own.drags[:, 0], weights=own.areas) for own in grips])


def test_skin_sticks_to_a_prop_then_slips_at_coulombs_limit_and_sticks_again_on_the_way_back():
    there_and_back = lambda time: np.interp(time, (0, 0.5, 1), (-6, 6, -6))  # noqa: E731
    stuck, slipping, returning = dragged(there_and_back, [2, 12, 14])
    assert stuck == pytest.approx(2, rel=0.1) and slipping - returning == pytest.approx(2, rel=0.2)
    assert slipping == pytest.approx(0.5 * rubbing._DRAG_FOR_DEPTH * 5, rel=0.25)
    assert dragged(there_and_back, [12], friction=0.25)[0] == pytest.approx(slipping / 2, rel=0.05)
    assert dragged(there_and_back, [36], fps=72)[0] == pytest.approx(slipping, rel=0.02)


def test_gravity_is_felt_against_the_axis_along_which_the_head_was_modelled():
    down, tilted, y_up = np.array([0, 0, -1.0]), np.eye(4), np.eye(4)
    tilted[:3, :3], y_up[:3, :3] = (Rotation.from_rotvec((angle, 0, 0)).as_matrix() for angle in (0.1, np.pi / 2))
    assert gravity_change(1000 * tilted, placed(5, 1), down) is None
    assert gravity_change(tilted @ y_up, y_up, down) is None
    np.testing.assert_allclose(gravity_change(np.eye(4), y_up.T, down), (0, 1, 1), atol=1e-3)
    np.testing.assert_allclose(gravity_change(np.eye(4), np.eye(4), 0 * down), (0, 0, 1), atol=1e-3)


@pytest.mark.parametrize("loop", [False, True])
def test_forgetting_an_edits_frames_gives_the_histories_of_a_new_reading(loop):
    frames, edited = np.arange(1, 61), Intervals(np.array([56.5]), np.array([59.5]))
    kept, new = (Recall(gauges(), Settings(inertia=1, loop=loop), Timing(1 / 24, 1, 60), False) for _ in range(2))

    def sways(recall, push):
        for frame in frames.tolist():
            for own in recall.missing(frame):
                head = shaken(recall.shown(own) / 24) @ placed(push * edited.holds(recall.shown(own)))
                recall.note(own, pose_of(gauges().rig), head)
        return np.array([recall.history(frame).sway for frame in frames.tolist()])

    before = sways(kept, 0)
    kept.forget(edited)
    after, reached = sways(new, 2), kept.reached(frames, edited)
    np.testing.assert_array_equal(sways(kept, 2), after)
    changed = (before != after).any(axis=(1, 2, 3, 4))
    assert changed[0] == loop and not (changed & ~reached).any() and reached.sum() <= 30
