from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from muscle_rig.core.fitting.dogleg import Quadratic, dogleg
from muscle_rig.core.fitting.pruning import pruned
from muscle_rig.core.fitting.smoothing import smoothed

LOWER, UPPER = np.array([-2, -np.inf]), np.array([0.6, np.inf])


def rosenbrock(x):
    return np.array([10 * (x[1] - x[0] ** 2), 1 - x[0]])


@dataclass
class InValley:
    x: np.ndarray

    def cost(self):
        return rosenbrock(self.x) @ rosenbrock(self.x) / 2

    def quadratic(self):
        jacobian = np.array([[-20 * self.x[0], 10], [-1, 0]])
        gradient = rosenbrock(self.x) @ jacobian
        return Quadratic(self.cost(), gradient, jacobian.T @ jacobian, LOWER - self.x, UPPER - self.x)

    def moved(self, step):
        return InValley(self.x + step), InValley(self.x + step).cost()


def test_the_dogleg_descends_within_bounds_to_where_scipy_does():
    start = np.array([-1.2, 1.0])
    path = list(dogleg(InValley(start), 100, 1e-12, 1e-10))
    assert (np.diff([estimate.cost() for estimate in path]) < 0).all()
    assert max(estimate.x[0] for estimate in path) <= UPPER[0] + 1e-12
    np.testing.assert_allclose(path[-1].x, least_squares(rosenbrock, start, bounds=(LOWER, UPPER)).x, atol=1e-6)


def test_pruning_finds_the_few_controls_that_made_the_data():
    random = np.random.default_rng(0)
    matrix, truth = random.normal(size=(60, 10)), np.array([0, 0.8, 0, 0, 0.3, 0, 0, 0.5, 0, 0])
    data, now = matrix @ truth + random.normal(0, 0.3, 60), np.full(10, 0.2)
    step, dropped = pruned(Quadratic(0, (matrix @ now - data) @ matrix, matrix.T @ matrix, -now, 1 - now), now, 3)
    np.testing.assert_array_equal(dropped, truth == 0)
    np.testing.assert_allclose((now + step)[~dropped], np.linalg.lstsq(matrix[:, ~dropped], data, rcond=None)[0])


def test_smoothing_removes_jitter_and_keeps_a_ramp_and_a_blink():
    ramp, blink = np.linspace(0, 1, 200), np.arange(200) == 100
    jitter = np.random.default_rng(0).normal(0, 0.02, 200)
    result = smoothed(np.c_[ramp, blink, ramp + jitter], np.ones(3), 2)
    np.testing.assert_allclose(result[:, :2], np.c_[ramp, blink], atol=1e-3)
    assert np.std(result[:, 2] - ramp) < 0.55 * np.std(jitter)
