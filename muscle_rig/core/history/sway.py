"""From the motion of head and jaw to the acceleration that flesh of each frequency feels."""

import numpy as np

from ..arrays import Bools, Floats
from ..physics import oscillators
from ..physics.moduli import GRAVITY

AHEAD = 4  # frames after its own that a frame's sway depends on; as many more count before the memory
_ABSURD, _ABSURD_SPIN = 25.0, 4.0  # g; turns a second
_SPOTS = np.array([(0, -25, -70, 1.0), (-55, 10, -50, 1), (55, 10, -50, 1), (0, -10, 50, 1)]).T  # lips, cheeks, brow
_FAR_JUMP = 60.0  # mm in one frame: further than a blow moves a head
# How much the motion on its two sides may differ, as a share of the jump, for a long jump and for any to be a cut.
_FAR_UNEVEN, _UNEVEN = 0.3, 0.02
_UNFELT = 0.02  # g
_TAUT = 2.5  # g: fat is soft only until its fibres are taut, so more than this moves it little further


def accelerations(motions: Floats, seconds_apart: float, is_unknown: Bools) -> Floats:
    """Of a body at its frames but the first and last two, in g and in its own axes, (F - 4, 3, 4).

    motions: (F, 3, 4). is_unknown: the steps, (F - 1,), that are no motion, besides the cuts that are found here.
    """
    steps = np.diff(motions, axis=0)
    to_own = np.linalg.pinv(motions[1:-1, :, :3])
    found = to_own @ np.diff(steps, axis=0) / (seconds_apart**2 * GRAVITY)
    is_cut = is_unknown | np.r_[False, _cuts(steps, to_own[:-1]), False]
    # The frames on either side of a cut take after their other neighbours, if those are free of it.
    is_lost = is_cut[:-1] | is_cut[1:]
    known = np.where(is_lost[:, None, None], 0, found)
    return np.where(is_lost[1:-1, None, None], (known[:-2] + known[2:]) / 2, known[1:-1])


def felt(accelerations: Floats, seconds_apart: float, strength: float) -> Floats | None:
    """At the last frame but one of the accelerations, (F, 2, 3, 4): (oscillators, 2, 3, 4), or None if unfelt."""
    # A second difference rounds off the peaks, the more at a low frame rate. A frame without any gets none back.
    middle = accelerations[1:-1]
    sharpened = middle - np.clip(np.diff(accelerations, 2, axis=0) / 6, -np.abs(middle) / 3, np.abs(middle) / 3)
    responses = oscillators.responses(seconds_apart)
    sway = strength * np.tensordot(responses, sharpened[::-1][: responses.shape[1]], 1)
    if (size := _largest(sway)) <= _UNFELT:
        return None
    limit = _TAUT * np.sqrt(max(strength, 1))
    return sway * (1 - (_UNFELT / size) ** 2) / (1 + (size / limit) ** 3) ** (1 / 3)


def is_absurd(acceleration: Floats, heads: Floats, seconds_apart: float) -> bool:
    """acceleration: a frame's, (2, 3, 4). heads: its own and the two before, (3, 3, 4); a cut turns only once."""
    turns = np.linalg.pinv(heads[:-1, :, :3]) @ heads[1:, :, :3]
    angles = np.arccos(((np.trace(turns, axis1=1, axis2=2) - 1) / 2).clip(-1, 1)) * turns.any(axis=(1, 2))
    return _largest(acceleration) > _ABSURD or angles.min() > 2 * np.pi * _ABSURD_SPIN * seconds_apart


def on_face(accelerations: Floats) -> Floats:
    """Fields, (..., 3, 4), as their values at four spots of the face."""
    return accelerations @ _SPOTS


def _largest(accelerations: Floats) -> float:
    """On the face, of any, (..., 2, 3, 4), of the head and the jaw together."""
    return float(np.linalg.norm(on_face(accelerations.sum(axis=-3)), axis=-2).max())


def step_lengths(motions: Floats) -> Floats:
    """How far the face goes from each frame to the next, in the units that the motions lead to, (F - 1,)."""
    return _sizes(np.diff(motions, axis=0))


def _cuts(steps: Floats, to_own: Floats) -> Bools:
    """Of all steps but the first and last: those that jump, while the motion on both sides goes on as it was."""
    before, own, after = (to_own @ some for some in (steps[:-2], steps[1:-1], steps[2:]))
    jumps, changes = _sizes(own - (before + after) / 2), _sizes(after - before)
    stands_out = _sizes(own) > 2 * np.maximum(_sizes(before), _sizes(after))
    return stands_out & (changes < jumps * np.where(jumps > _FAR_JUMP, _FAR_UNEVEN, _UNEVEN))


def _sizes(changes: Floats) -> Floats:
    return np.linalg.norm(changes @ _SPOTS, axis=1).max(axis=1)
