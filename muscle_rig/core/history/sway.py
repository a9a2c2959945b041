"""From the motion of head and jaw to the acceleration that flesh of each frequency feels."""

import numpy as np
from scipy.interpolate import CubicSpline

from ..arrays import Bools, Floats
from ..physics import oscillators
from ..physics.moduli import GRAVITY, firmness, taut
from ..physics.settings import Settings

AHEAD = 4  # frames after its own that a frame's sway depends on; as many more count before the memory
_ABSURD, _ABSURD_SPIN = 25.0, 4.0  # g; turns a second
_SPOTS = np.array([(0, -25, -70, 1.0), (-55, 10, -50, 1), (55, 10, -50, 1), (0, -10, 50, 1)]).T  # lips, cheeks, brow
_FAR_JUMP = 60.0  # mm in one frame: further than a blow moves a head
# How much the motion on its two sides may differ, as a share of the jump, for a long jump and for any to be a cut.
_FAR_UNEVEN, _UNEVEN = 0.3, 0.02
_BESIDE_CUT = np.array([-2, -1, 2, 3])
_UNFELT = 0.02  # g
_TAUT = 2.5  # g, at 30


def accelerations(motions: Floats, seconds_apart: float, is_unknown: Bools) -> Floats:
    """Of a body at its frames but the first and last two, in g and in its own axes, (F - 4, 3, 4).

    motions: (F, 3, 4). is_unknown: the steps, (F - 1,), that are no motion, besides the cuts that are found here.
    """
    steps = np.diff(motions, axis=0)
    to_own = np.linalg.pinv(motions[1:-1, :, :3])
    found = to_own @ np.diff(steps, axis=0) / (seconds_apart**2 * GRAVITY)
    is_cut = is_unknown | np.r_[False, _cuts(steps, to_own[:-1]), False]
    is_lost = is_cut[:-1] | is_cut[1:]
    found[is_lost] = 0
    # The two frames at a cut take after the two on either side of them, so a cycle swings on through its seam.
    for first in np.flatnonzero(is_lost[2:-3] & is_lost[3:-2]) + 2:
        if not is_lost[first + _BESIDE_CUT].any():
            found[first : first + 2] = CubicSpline(_BESIDE_CUT, found[first + _BESIDE_CUT])([0, 1])
    return found[1:-1]


def felt(accelerations: Floats, seconds_apart: float, settings: Settings) -> Floats | None:
    """At the last frame but one of the accelerations, (F, 2, 3, 4): (oscillators, 2, 3, 4), or None if unfelt."""
    # A second difference rounds off the peaks, the more at a low frame rate. A frame without any gets none back.
    middle = accelerations[1:-1]
    sharpened = middle - np.clip(np.diff(accelerations, 2, axis=0) / 6, -np.abs(middle) / 3, np.abs(middle) / 3)
    responses = oscillators.responses(seconds_apart)
    sway = settings.inertia * np.tensordot(responses, sharpened[::-1][: responses.shape[1]], 1)
    if (size := _largest(sway)) <= _UNFELT:
        return None
    limit = _TAUT * np.cbrt(max(settings.inertia, 1)) * np.sqrt(firmness(settings))
    return sway * (1 - (_UNFELT / size) ** 2) * taut(size, limit)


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
