"""Which values of the controls make driven keys follow a take.

Drivers may have dead zones and limits, and one control often moves one key forward and another backward. So each
control's whole response is measured as a polyline, and the controls' effects are taken to add up.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

_STRAIGHT = 1e-3  # of a weight
_SPLIT = 0.45  # not the middle, where an S-curve crosses its chord
_MOST_SAMPLES = 200
_MOST_SWEEPS = 50


@dataclass(frozen=True)
class Response:
    values: Floats  # (N,), ascending: of the control
    changes: Floats  # (N, K): of the keys' weights, from those at rest
    rest: float


def measure_response(changes_at: Callable[[float], Floats], low: float, rest: float, high: float) -> Response:
    """Sample the control's range, more finely wherever it bends."""
    samples = {value: changes_at(value) for value in {low, rest, high}}
    spans = [(low, rest), (rest, high)]
    while spans and len(samples) < _MOST_SAMPLES:
        start, end = spans.pop(0)
        between = start + _SPLIT * (end - start)
        if start < between < end:
            changes, chord = changes_at(between), samples[start] + _SPLIT * (samples[end] - samples[start])
            if np.abs(changes - chord).max() > _STRAIGHT:
                samples[between] = changes
                spans += [(start, between), (between, end)]
    values = sorted(samples)
    return Response(np.array(values), np.array([samples[value] for value in values]), rest)


def solve_controls(responses: Sequence[Response], wanted: Floats) -> Floats:
    """The controls' values, (F, C), that come nearest to the wanted changes of the weights, (F, K).

    Each control in turn takes its best value, in all frames at once.
    """
    values, missing = np.tile([float(response.rest) for response in responses], (len(wanted), 1)), wanted.copy()
    moved = np.array([response.changes.any(axis=0) for response in responses])
    shares_keys = (moved & (moved.sum(axis=0) > 1)).any(axis=1)
    pending = np.arange(len(responses))
    for _ in range(_MOST_SWEEPS):
        before = missing.copy()
        for control in pending:
            response, keys = responses[control], np.flatnonzero(moved[control])
            own = missing[:, keys] + _changes(response, keys, values[:, control])
            values[:, control] = _nearest(response, keys, own)
            missing[:, keys] = own - _changes(response, keys, values[:, control])
        pending = np.flatnonzero(shares_keys)
        if np.abs(missing - before).max() < _STRAIGHT / 10:
            break
    return values


def _changes(response: Response, keys: np.ndarray, values: Floats) -> Floats:
    return np.transpose([np.interp(values, response.values, response.changes[:, key]) for key in keys])


def _nearest(response: Response, keys: np.ndarray, wanted: Floats) -> Floats:
    """The value whose changes are nearest to each row; of equals, the one nearest to rest."""
    best, least = np.full(len(wanted), response.rest, float), np.sum(wanted**2, axis=1)
    distances, changes = np.abs(response.values - response.rest), response.changes[:, keys]
    for segment in np.argsort(distances[:-1] + distances[1:]):
        along, offsets = changes[segment + 1] - changes[segment], wanted - changes[segment]
        if along.any():
            share = (offsets @ along / (along @ along)).clip(0, 1)
            errors = np.sum((offsets - share[:, None] * along) ** 2, axis=1)
            better = errors < least - 1e-12
            best[better] = np.interp(share[better], (0, 1), response.values[segment : segment + 2])
            least[better] = errors[better]
    return best
