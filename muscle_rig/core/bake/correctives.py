"""Corrective keys and their rules, fitted together to simulated poses.

Restored volume is nearly quadratic in the keys, and contact nearly a hinge; a product of two hinges can be either. For
given rules the best shapes are a linear fit, so only the rules are searched for (variable projection, with Adam).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh

from ..arrays import Bools, Floats
from ..progress import Progress, Steps
from .adam import Adam
from .rules import LONGEST_EXPRESSION, Rule, rounded

_STEPS, _RATE = 800, 0.02
_SPARSITY = 4e-6  # the price of a weight, as a share of the corrections' sum of squares
_RIDGE = 1e-5  # for each sample: keeps shapes from growing large and cancelling each other
_PRUNING_STEP, _LEAST_WEIGHT, _MOST_TERMS = 450, 0.015, 29
_COMPONENTS = 250
_OUTLYING, _JUDGING_STEPS = 1.5, 50  # times the median error; and how often the poses are compared with that
_PEAK = 0.8  # a key's largest value in any sample; the rest of its slider is for poses beyond them
_STILL = 0.005  # mm: a key leaves alone the vertices that it would move less


@dataclass(frozen=True)
class Samples:
    inputs: Floats  # (S, I): what the drivers will read
    corrections: Floats  # (S, 3 P), float32, mm
    trust: Floats  # (S,): 0 to 1

    def __getitem__(self, rows: slice | Bools) -> "Samples":
        return Samples(self.inputs[rows], self.corrections[rows], self.trust[rows])


@dataclass(frozen=True)
class Correctives:
    rules: list[Rule]
    shapes: Floats  # (K, 3 P)

    def __call__(self, inputs: Floats) -> Floats:
        """The corrections, (S, 3 P)."""
        return self.values(inputs) @ self.shapes

    def values(self, inputs: Floats) -> Floats:
        """Of the keys, (S, K)."""
        return _values(self.rules, inputs)


def fit_correctives(samples: Samples, rest: Floats, most_keys: int) -> Steps[Correctives]:
    """rest: the inputs in the neutral, (I,), where every key is 0."""
    yield Progress(0.0, "Comparing the poses")
    sizes = np.linalg.norm(samples.corrections, axis=1)
    if not (sizes * samples.trust).any():
        return Correctives([], samples.corrections[:0])
    # Halfway between counting errors in mm, which extreme poses would rule, and as shares of each pose's correction.
    weights = (samples.trust / np.hypot(1, sizes / np.median(sizes[sizes > 0])) ** 0.5).astype(np.float32)[:, None]
    spans = np.abs(samples.inputs - rest).max(axis=0)
    spans[spans < 1e-6] = np.inf  # no rule may read what never changed
    amounts = ((samples.inputs - rest) / spans).astype(np.float32)
    components = _components(samples.corrections * weights)
    coefficients, thresholds, heed = yield from _search(amounts, weights, components, most_keys)
    weights *= heed

    rules = [_rule(coefficients[:, :, key] / spans, thresholds[key], rest, samples.inputs) for key in range(most_keys)]
    rules = [rule for rule in rules if rule(samples.inputs).any()]
    targets = samples.corrections * weights
    shapes = _best_shapes(_values(rules, samples.inputs) * weights, targets).reshape(-1, targets.shape[1] // 3, 3)
    shapes[np.linalg.norm(shapes, axis=2) < _STILL] = 0
    order = [key for key in np.argsort(-np.linalg.norm(shapes, axis=(1, 2))) if shapes[key].any()]
    return Correctives([rules[key] for key in order], shapes[order].reshape(len(order), targets.shape[1]))


def _values(rules: list[Rule], inputs: Floats) -> Floats:
    return np.array([rule(inputs) for rule in rules], np.float32).reshape(len(rules), len(inputs)).T


def _best_shapes(values: Floats, targets: Floats) -> Floats:
    precise = values.astype(float)  # the normal equations are too ill-conditioned for float32
    normal = precise.T @ precise + _RIDGE * len(values) * np.eye(values.shape[1])
    return cho_solve(cho_factor(normal), values.T @ targets).astype(np.float32)


def _components(targets: Floats) -> Floats:
    """The targets in their principal axes, of norm 1 together."""
    count = len(targets)
    squares, axes = eigh(targets @ targets.T, subset_by_index=(max(0, count - _COMPONENTS), count - 1))
    return axes * np.sqrt(squares.clip(0) / squares.sum())


def _search(amounts: Floats, weights: Floats, targets: Floats, count: int) -> Steps[tuple[Floats, Floats, Floats]]:
    """Coefficients, (2, I, K), and thresholds, (K,), of max(0, a . first - threshold) max(0, 1 + a . second).

    No threshold is negative, so the neutral stays exact. Also how far each pose was heeded, (S, 1): by Huber's loss,
    less where no rule explains it, as when lips have snapped past each other.
    """
    unknowns = _first_guess(amounts, targets, count)
    coefficients, thresholds = unknowns[:-1].reshape(2, -1, count), unknowns[-1]  # views
    adam, kept, heed = Adam(unknowns, _RATE, _STEPS), np.ones(coefficients.shape, bool), np.ones_like(weights)
    for step in range(_STEPS):
        yield Progress(step / _STEPS, "Fitting the correctives")
        first, second = (amounts @ coefficients[0] - thresholds).clip(0), (1 + amounts @ coefficients[1]).clip(0)
        values = first * second * weights
        shapes = _best_shapes(values * heed, targets * heed)
        errors = values @ shapes - targets
        by_value = 2 * errors @ shapes.T * (weights * heed**2)
        by_first, by_second = by_value * second * (first > 0), by_value * first * (second > 0)
        gradient = np.vstack([amounts.T @ by_first, amounts.T @ by_second, -by_first.sum(axis=0)])
        gradient[:-1] += _SPARSITY * np.sign(unknowns[:-1])
        adam.step(gradient)

        if step % _JUDGING_STEPS == _JUDGING_STEPS - 1:
            sizes = np.linalg.norm(errors, axis=1, keepdims=True)
            heed = (sizes / (_OUTLYING * np.median(sizes[sizes > 0]))).clip(1).astype(np.float32) ** -0.5
        if step == _PRUNING_STEP:
            sizes = np.abs(unknowns[:-1])
            kept = (sizes > np.sort(sizes, axis=0)[-_MOST_TERMS - 1 :][0].clip(_LEAST_WEIGHT)).reshape(
                coefficients.shape
            )
        coefficients *= kept
        np.maximum(thresholds, 0, out=thresholds)
    return coefficients.astype(float), thresholds.astype(float), heed


def _first_guess(amounts: Floats, targets: Floats, count: int) -> Floats:
    """Each rule follows one input in one direction, chosen by how much correction goes with that, and some noise."""
    random, inputs = np.random.default_rng(0), amounts.shape[1]
    sides = np.c_[amounts, -amounts].clip(0)
    shares = np.linalg.norm(_best_shapes(sides, targets), axis=1) * sides.any(axis=0) + 1e-12
    shares = (shares / np.quantile(shares[sides.any(axis=0)], 0.75)).clip(0, 1).astype(float)
    unknowns = np.zeros((2 * inputs + 1, count), np.float32)
    noise = np.sqrt(np.maximum(shares[:inputs], shares[inputs:]))[:, None]
    unknowns[:inputs], unknowns[-1] = 0.15 * noise * random.normal(size=(inputs, count)), 0.1
    chosen = random.choice(2 * inputs, count, p=shares / shares.sum())
    unknowns[chosen % inputs, np.arange(count)] = np.where(chosen < inputs, 1, -1)
    return unknowns


def _rule(coefficients: Floats, threshold: float, rest: Floats, inputs: Floats) -> Rule:
    """Scaled to its slider and rounded as it will be written, without its weakest terms if it is too long."""
    changes = inputs - rest
    peak = ((changes @ coefficients[0] - threshold).clip(0) * (1 + changes @ coefficients[1]).clip(0)).max()
    scale = _PEAK / peak if peak > 1e-3 else 0.0
    coefficients, offsets = rounded(coefficients * [[scale], [1]], 3), rounded(np.array([0 - threshold * scale, 1]), 3)
    while (
        len((rule := Rule(rounded(offsets - coefficients @ rest, 7), coefficients)).expression()) > LONGEST_EXPRESSION
    ):
        effects = np.abs(coefficients) * np.abs(changes).max(axis=0)
        coefficients.flat[np.where(coefficients, effects, np.inf).argmin()] = 0
    return rule
