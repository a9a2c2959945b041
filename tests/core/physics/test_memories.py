import numpy as np

from muscle_rig.core.physics.solvers.memories import Memories


def test_the_step_is_that_of_the_dense_bfgs_update_over_the_last_five_memories():
    random, size = np.random.default_rng(0), 30
    hessian, smoother = (np.eye(size) + np.cov(random.normal(size=(size, 40))) for _ in range(2))
    memories, gradient, pairs = Memories(size // 3), random.normal(size=size), []

    def standing():
        return (own.reshape(-1, 3).astype(np.float32) for own in (gradient, smoother @ gradient))

    memories.stand_at(*standing())
    for _ in range(8):
        step = memories.step()[0].ravel().astype(float)
        gradient = gradient + hessian @ step
        memories.remember(*standing())
        pairs.append((step, hessian @ step))

    s, y = pairs[-1]
    inverse = smoother * (s @ y) / (y @ smoother @ y)
    for s, y in pairs[-5:]:
        across = np.eye(size) - np.outer(s, y) / (s @ y)
        inverse = across @ inverse @ across.T + np.outer(s, s) / (s @ y)
    step, slope = memories.step()
    np.testing.assert_allclose(step.ravel(), -inverse @ gradient, atol=1e-3 * np.abs(step).max())
    np.testing.assert_allclose(slope, -gradient @ inverse @ gradient, rtol=1e-3)
