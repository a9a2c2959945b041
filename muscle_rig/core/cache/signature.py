"""A pose, as far as it takes to recognise it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..anatomy.lip_line import STATIONS
from ..anatomy.rig import Rig
from ..arrays import Floats, Ints
from ..face.pose import History, Pose
from ..geometry.surface import Surface
from ..history.sway import on_face
from ..physics.oscillators import FREQUENCIES

# Poses that differ by less than these count as one.
WEIGHT_STEP = 1e-4  # also of extra activations, and of the entries of a bone's rotation
_LENGTH_STEP = 0.01  # mm
_PROP_STEP = 0.05  # mm: coarser, since a prop is placed through the world, in single precision
_GRAVITY_STEP = 0.005  # g, also of sway: about 0.02 mm of a cheek
_AIR_STEP = 1e-3
_HELD_STEP = 0.02  # mm
_PULL_STEP = 10.0  # mm of drag times mm^2 of skin

_REACH = 50.0  # mm around the face: contact looks for no prop further off
_MOST_RUNS = 64  # of a prop's vertices


@dataclass(frozen=True)
class Signature:
    keys: tuple[str, ...]  # those in use, by name
    steps: Floats  # (D,): their weights, then bones, extra activations and bends, each in its own step
    props: str  # a hash of the triangles of the props within reach, and of the heads that it meets
    # Where those lie. None in a frame of format 1, whose `props` is what `rounded_props` is here.
    prop_steps: Floats | None
    # Gravity and air; and what the frames before hand on. Each is None where there is none.
    loads: Floats | None = None
    history: Floats | None = None
    rounded_props: str = field(default="", metadata={"stored": False})

    def weights(self) -> dict[str, float]:
        return dict(zip(self.keys, WEIGHT_STEP * self.steps.astype(float)))

    def weights_of(self, key_names: Sequence[str]) -> Floats:
        used = self.weights()
        return np.array([used.get(name, 0.0) for name in key_names])

    def digest(self) -> str:
        parts = (self.steps, self.prop_steps, self.loads, self.history)
        steps = np.concatenate([part for part in parts if part is not None])
        exact = repr((self.keys, self.props)).encode()
        return hashlib.sha256(np.rint(steps).astype(np.int64).tobytes() + exact).hexdigest()

    def matches(self, now: "Signature", with_props: bool = True) -> bool:
        """Unlike equal digests, this holds if rounding moves a number across the edge of a step."""
        own, other, slack = self.weights(), now.weights(), WEIGHT_STEP
        same_keys = all(abs(own.get(name, 0) - other.get(name, 0)) <= slack for name in own | other)
        return same_keys and self.unkeyed_distance(now, with_props) <= 1 and self.has_history(now.history)

    def has_history(self, steps: Floats | None) -> bool:
        return _distance_from_none(self.history, steps) <= 1

    def unkeyed_distance(self, now: "Signature", with_props: bool = True) -> float:
        """In steps, in all that the modifier cannot see: bones, extra activations, loads and props."""
        distance = _distance(self.steps[len(self.keys) :], now.steps[len(now.keys) :])
        distance = max(distance, _distance_from_none(self.loads, now.loads))
        if not with_props:
            return distance
        if self.prop_steps is None or now.prop_steps is None:
            return distance if self.props == (now.rounded_props or now.props) else np.inf
        return max(distance, _distance(self.prop_steps, now.prop_steps)) if self.props == now.props else np.inf


def signature_of(pose: Pose, rig: Rig) -> Signature:
    names = rig.survey.face.key_names
    used = sorted(np.flatnonzero(np.abs(pose.weights) > WEIGHT_STEP / 2), key=names.__getitem__)
    bones = pose.bones / (WEIGHT_STEP, WEIGHT_STEP, WEIGHT_STEP, _LENGTH_STEP)
    steps = np.r_[pose.weights[used] / WEIGHT_STEP, bones.ravel(), pose.extra_activations / WEIGHT_STEP]
    if pose.bends:
        bent = pose.bends.spread(pose.bends.offsets, np.arange(len(rig.survey.roles)))
        steps = np.r_[steps, _signed_sums(bent).ravel() / _LENGTH_STEP]
    near, gravity = _within_reach(pose, rig), np.zeros(3) if pose.gravity is None else pose.gravity
    near += [other.surface for other in pose.neighbours]
    outlined = [*(prop.vertices for prop in near), *(other.give[:, None] for other in pose.neighbours)]
    return Signature(
        tuple(names[key] for key in used),
        steps.astype(np.float32),
        _hash([prop.triangles for prop in near]),
        np.concatenate([[], *map(_outline, outlined)], dtype=np.float32) / _PROP_STEP,
        np.array([*gravity / _GRAVITY_STEP, pose.air / _AIR_STEP], np.float32) if gravity.any() or pose.air else None,
        history_steps(pose.history),
        _hash([part for prop in pose.props for part in (np.rint(prop.vertices / _LENGTH_STEP), prop.triangles)]),
    )


def history_steps(history: History) -> Floats | None:
    sway, held, grips = history.sway, history.held_gaps, history.grips
    if sway is None and held is None and grips is None:
        return None
    pulls = np.zeros((4, 4))  # and their moments
    if grips:
        ones = np.ones(len(grips.areas))
        pulls = np.c_[grips.drags, ones].T * grips.areas @ np.c_[grips.points / _REACH, ones]
    parts = (
        np.zeros((len(FREQUENCIES), 2, 3, 4)) if sway is None else on_face(sway) / _GRAVITY_STEP,
        np.zeros(len(STATIONS)) if held is None else held / _HELD_STEP,
        pulls / _PULL_STEP,
    )
    return np.concatenate([part.ravel() for part in parts], dtype=np.float32)


def usable_neighbours(
    now: Signature, share: float, earlier: Signature | None, later: Signature | None
) -> tuple[bool, bool]:
    """Whether each of two frames may serve for the pose at a share of the way between them. Keys are not looked at."""
    to_earlier, to_later = (frame.unkeyed_distance(now) if frame else np.inf for frame in (earlier, later))
    if earlier is None or later is None:
        return to_earlier <= 1, to_later <= 1
    apart = earlier.unkeyed_distance(later)
    # A stepped pose is still at one end when even a motion that eases in would have left it.
    if to_earlier <= 1 and apart * share**2 > 4:
        return True, False
    if to_later <= 1 and apart * (1 - share) ** 2 > 4:
        return False, True
    is_between = max(to_earlier, to_later) <= 1.5 * apart + 100
    return is_between, is_between


def _within_reach(pose: Pose, rig: Rig) -> list[Surface]:
    if not pose.props:
        return []
    skin = rig.survey.face.posed(pose)[rig.moved]
    low, high = skin.min(axis=0) - _REACH, skin.max(axis=0) + _REACH
    return [p for p in pose.props if (p.vertices.max(axis=0) > low).all() and (p.vertices.min(axis=0) < high).all()]


def _outline(vertices: Floats) -> Floats:
    """For each run of vertices its bounds, and a sum with random signs, which a dent within the bounds changes."""
    bounds = (extreme.reduceat(vertices, _run_starts(len(vertices))) for extreme in (np.minimum, np.maximum))
    return np.concatenate([*bounds, _signed_sums(vertices)]).ravel()


def _signed_sums(vectors: Floats) -> Floats:
    count, starts = len(vectors), _run_starts(len(vectors))
    signs = np.unpackbits(np.frombuffer(hashlib.shake_128().digest(count), np.uint8))[:count, None] * 2.0 - 1
    return np.add.reduceat(signs * vectors, starts) / np.sqrt(np.diff(starts, append=count))[:, None]


def _run_starts(count: int) -> Ints:
    return np.unique(np.arange(_MOST_RUNS) * count // _MOST_RUNS)


def _distance(first: Floats, second: Floats) -> float:
    return float(np.abs(first - second).max(initial=0)) if first.shape == second.shape else np.inf


def _distance_from_none(first: Floats | None, second: Floats | None) -> float:
    """None is all zeros."""
    return float(np.abs((0 if first is None else first) - (0 if second is None else second)).max())


def _hash(arrays: Sequence[Floats]) -> str:
    return hashlib.sha256(b"".join(array.astype(np.int64).tobytes() for array in arrays)).hexdigest()
