"""The depth of each layer of wrinkles as a few masks, each with a weight that is a clamped sum of the inputs.

Masks are started one by one where most is missing. Then the weights are improved by Adam, and the masks, which may not
be negative, by coordinate descent.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..bake.adam import Adam
from ..bake.rules import rounded
from ..progress import Progress, Steps

_PLACES, _CANDIDATES = 1_500, 150  # where the search looks; and of those, where a mask may start
_STEPS, _RATE, _PRUNING_STEP = 400, 0.02, 300
_SPARSITY, _LEAST_WEIGHT = 1e-4, 0.02
_RIDGE = 1e-4  # for each sample
_SHALLOW = 0.005  # a depth that nobody sees


@dataclass(frozen=True)
class Masks:
    """A layer's depth is the sum of its masks times their strengths and weights, and at least 0."""

    values: Floats  # (V, M), 0 to 1
    layers: Ints  # (M,)
    strengths: Floats  # (M,); negative for one that smooths lines away
    offsets: Floats  # (M,)
    coefficients: Floats  # (I, M)

    def weights(self, inputs: Floats) -> Floats:
        """(S, M). inputs: (S, I)."""
        return (self.offsets + inputs @ self.coefficients).clip(0, 1)

    def depths(self, inputs: Floats, vertices: Ints, layers: Ints) -> Floats:
        """At these places, each a vertex and a layer; (S, N)."""
        shown = self.values[vertices] * self.strengths * (self.layers == layers[:, None])
        return (self.weights(inputs) @ shown.T).clip(0)


@dataclass(frozen=True)
class Depths:
    """Wrinkles in S poses, at N places. The first pose is the neutral."""

    inputs: Floats  # (S, I)
    values: Floats  # (S, N)
    vertices: Ints  # (N,)
    layers: Ints  # (N,)
    visibilities: Floats  # (N,): the squared slope of the lines there at depth 1, times the area

    def share_kept(self, found: Floats) -> float:
        """Of the lines' slopes, by the measure that correctives have. found: like `values`."""
        missed, whole = ((own**2 @ self.visibilities).sum() for own in (found - self.values, self.values))
        return float(1 - np.sqrt(missed / whole)) if whole else 1.0


def fit_masks(depths: Depths, vertex_count: int, most: int) -> Steps[Masks]:
    """The neutral is exact: each layer that has lines at rest gets them as a mask whose weight is always 1."""
    rest, at_rest = depths.inputs[0], depths.values[0]
    lasting = np.unique(depths.layers[at_rest > _SHALLOW])
    spans = np.abs(depths.inputs - rest).max(axis=0)
    spans[spans < 1e-6] = np.inf
    amounts = np.c_[(depths.inputs - rest) / spans, -np.ones(len(depths.inputs))].astype(np.float32)
    changes, random = depths.values - at_rest, np.random.default_rng(0)
    places = random.choice(len(at_rest), _PLACES, p=depths.visibilities / depths.visibilities.sum())

    unknowns, signs, layers = _first_guess(amounts, changes[:, places], depths.layers[places], most - len(lasting))
    yield from _search(
        unknowns, amounts, changes[:, places], signs[:, None] * (layers[:, None] == depths.layers[places])
    )
    allowed = signs[:, None] * (layers[:, None] == depths.layers)
    shapes = np.zeros(allowed.shape, np.float32)
    _improve(shapes, (amounts @ unknowns).clip(0, 1), changes, allowed, sweeps=30)

    shapes = np.abs(np.r_[at_rest * (lasting[:, None] == depths.layers), shapes])
    coefficients = np.c_[np.zeros((len(rest), len(lasting))), rounded(unknowns[:-1] / spans[:, None], 4)]
    offsets = np.r_[np.ones(len(lasting)), -rounded(unknowns[-1], 4)] - rest @ coefficients
    peaks = shapes.max(axis=1)
    seen = np.flatnonzero(peaks > _SHALLOW)
    values = np.zeros((vertex_count, len(seen)), np.float32)
    np.add.at(values, depths.vertices, (shapes[seen] / peaks[seen, None]).T)
    strengths = rounded(np.r_[np.ones(len(lasting)), signs] * peaks, 4)
    return Masks(values, np.r_[lasting, layers][seen], strengths[seen], offsets[seen], coefficients[:, seen])


def _first_guess(amounts: Floats, changes: Floats, layers: Ints, count: int) -> tuple[Floats, Floats, Ints]:
    """Each weight's coefficients and threshold, (I + 1, M); each mask's sign and layer, (M,)."""
    left, solver = changes.copy(), np.linalg.pinv(amounts, rcond=1e-3)
    unknowns, signs, chosen = np.zeros((amounts.shape[1], count), np.float32), np.ones(count), np.zeros(count, int)
    for mask in range(count):
        starts = np.arange(mask, mask + _CANDIDATES) * (len(layers) // _CANDIDATES) % len(layers)
        ways = np.where((left[:, starts] ** 3).sum(axis=0) < 0, -1, 1).astype(np.float32)
        rules = solver @ (left[:, starts] * ways).clip(0)
        rules[-1] = rules[-1].clip(0)
        rules /= np.quantile(amounts @ rules, 0.98, axis=0).clip(1e-6)
        weights = (amounts @ rules).clip(0, 1)
        powers = (weights**2).sum(axis=0)[:, None] + _RIDGE * len(weights)
        shapes = (weights.T @ left * ways[:, None]).clip(0) * (layers[starts, None] == layers) / powers
        best = (powers * shapes**2).sum(axis=1).argmax()
        left -= ways[best] * np.outer(weights[:, best], shapes[best])
        unknowns[:, mask], signs[mask], chosen[mask] = rules[:, best], ways[best], layers[starts[best]]
    return unknowns, signs, chosen


def _search(unknowns: Floats, amounts: Floats, changes: Floats, allowed: Floats) -> Steps[None]:
    """No threshold is negative, so every weight is 0 in the neutral."""
    changes = changes / max(np.linalg.norm(changes), 1e-9)
    shapes, adam, kept = np.zeros(allowed.shape, np.float32), Adam(unknowns, _RATE, _STEPS), True
    for step in range(_STEPS):
        yield Progress(step / _STEPS, "Fitting the masks")
        sums = amounts @ unknowns
        weights = sums.clip(0, 1)
        _improve(shapes, weights, changes, allowed, sweeps=2)
        gradient = amounts.T @ (2 * (weights @ (shapes @ shapes.T) - changes @ shapes.T) * (sums == weights))
        gradient[:-1] += _SPARSITY * np.sign(unknowns[:-1])
        adam.step(gradient)
        if step == _PRUNING_STEP:
            kept = np.abs(unknowns[:-1]) > _LEAST_WEIGHT
        unknowns[:-1] *= kept
        unknowns[-1] = unknowns[-1].clip(0)


def _improve(shapes: Floats, weights: Floats, changes: Floats, allowed: Floats, sweeps: int) -> None:
    """Toward the least squares in which each of the shapes, (M, N), has the sign in `allowed`, or is 0."""
    normal, pulls = weights.T @ weights + _RIDGE * len(weights) * np.eye(len(shapes), dtype="f"), weights.T @ changes
    for _ in range(sweeps):
        for mask, signs in enumerate(allowed):
            free = shapes[mask] + (pulls[mask] - normal[mask] @ shapes) / normal[mask, mask]
            shapes[mask] = (free * signs).clip(0) * signs
