"""The landmark model knows where a point is, but quivers; optical flow knows how it moves, but drifts. Both together
are still when the face is, and do not lag when it is not."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d

from ..arrays import Floats
from ..footage.landmarks import FEATURES, IRISES, LOOPS, POINT_COUNT, RIGID

EYES_APART = 90.0  # mm between the outer corners
# The model sees lips, lids and irises well, but the flow falls behind them, for they change their look as they move.
# On skin that only slides it is the other way round.
_IS_EDGE = np.isin(np.arange(POINT_COUNT), np.r_[*LOOPS.values(), *IRISES.values()])[:, None]
_MODEL_ERROR = np.where(_IS_EDGE, 0.7, 2.0)  # mm
_LAG = np.where(_IS_EDGE, 0.5, 0.1)  # of a point's own motion
_FLOW_ERROR = 0.25  # of what the flow itself reckons: much of that is one frame's noise, which the next step undoes
_DISAGREEMENT = 1.5  # mm: where the model's step and the flow's differ by more, the flow has lost the point
_QUICK, _CALM = 0.05, 0.6  # seconds: over which a speed is first taken, and what is still is averaged


def steadied(seen: np.ndarray) -> Floats:
    """The points, (F, 478, 3), of consecutive `OBSERVATION`s."""
    points, steps = seen["points"].astype(float), seen["steps"][1:].astype(float)
    eyes = points[:, FEATURES["eye_outer.L"]] - points[:, FEATURES["eye_outer.R"]]
    millimetre = np.linalg.norm(eyes, axis=1)[1:, None, None] / EYES_APART
    head = np.median(steps[:, RIGID], axis=1, keepdims=True)
    apart = np.linalg.norm(np.diff(points[..., :2], axis=0) - steps, axis=2, keepdims=True)
    own = np.square(_LAG * (steps - head)).sum(2, keepdims=True) + (apart - _DISAGREEMENT * millimetre).clip(0) ** 2
    across = _FLOW_ERROR**2 * seen["step_variances"][1:] + own + (1e-3 * millimetre) ** 2
    # No flow shows depth. It is taken to change no faster than the head and the point move.
    deep = across.mean(2, keepdims=True) + np.square(head).sum(2, keepdims=True)
    stiffnesses = (_MODEL_ERROR * millimetre) ** 2 / np.concatenate([across, deep], axis=2)
    return fused(points, np.pad(steps, ((0, 0), (0, 0), (0, 1))), stiffnesses)


def calmed(values: Floats, speed: float, rate: float) -> Floats:
    """Series, (F, ...), without the quiver that is slower than so much a second. Quicker changes keep their shape."""
    smooth = gaussian_filter1d(values, _QUICK * rate, axis=0, mode="nearest")
    for _ in range(3):
        speeds = rate * np.diff(smooth, axis=0) / speed
        smooth = fused(values, 0 * speeds, (_CALM * rate) ** 2 / (1 + speeds**2) ** 2)
    return smooth


def fused(values: Floats, steps: Floats, stiffnesses: Floats) -> Floats:
    """The x that minimises |x - values|² + Σ stiffness (Δx - step)², along the first axis.

    values: (F, ...). The others: (F - 1, ...).
    """
    if len(values) < 2:
        return values

    def in_line(array: Floats) -> Floats:
        """All series end to end. A stiffness of 0 stands between each two."""
        return np.pad(array.reshape(len(array), -1), ((0, len(values) - len(array)), (0, 0))).T.ravel()

    after, pulls = in_line(stiffnesses), in_line(stiffnesses * steps)
    bands = np.array([1 + after + np.roll(after, 1), -after])
    solved = solveh_banded(bands, in_line(values) - pulls + np.roll(pulls, 1), lower=True)
    return solved.reshape(-1, len(values)).T.reshape(values.shape)
