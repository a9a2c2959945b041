import numpy as np
import pytest

from muscle_rig.core.compiled.elements import Elements


def spring(corners, rest, stiffness):
    edge = corners[1] - corners[0]
    length = np.sqrt(edge @ edge)
    stretch = (length - rest).clip(-0.5, None)
    force = edge * (stiffness * stretch / length)
    return np.array([-force, force]), stretch**3


@pytest.fixture
def springs():
    """37 of them, which leaves the last block partly empty."""
    random = np.random.default_rng(0)
    ends = np.array([random.choice(20, 2, replace=False) for _ in range(37)])
    return ends, random.normal(size=(20, 3)), random.uniform(1, 3, 37), random.uniform(1, 2, 37)


def guarded(corners, rest, stiffness):
    return spring(corners + np.array([[0, 0, 0], [1e-3, 0, 0]]), rest, stiffness)  # padding has no length


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-12)])
def test_compiled_elements_equal_the_formula_run_by_numpy(springs, dtype, tolerance):
    ends, nodes, rests, stiffnesses = springs
    elements = Elements(ends, (rests,), dtype)
    sums, outputs = elements.evaluate(guarded, nodes, elements.pack(stiffnesses))
    vectors, cubes = zip(*map(guarded, nodes[ends], rests, stiffnesses))
    expected = np.zeros_like(nodes)
    np.add.at(expected, ends, vectors)
    np.testing.assert_allclose(sums, expected, atol=tolerance)
    np.testing.assert_allclose(elements.unpack(outputs)[0], cubes, atol=tolerance)


def test_the_differential_agrees_with_finite_differences(springs):
    ends, nodes, rests, stiffnesses = springs
    elements, way = Elements(ends, (rests,), np.float64), np.random.default_rng(1).normal(size=nodes.shape)
    derivative = elements.differential(guarded, nodes, elements.pack(stiffnesses), way, elements.pack(rests))[0]
    ahead, behind = (
        elements.evaluate(guarded, nodes + h * way, elements.pack(stiffnesses + h * rests))[0] for h in (1e-6, -1e-6)
    )
    np.testing.assert_allclose(derivative, (ahead - behind) / 2e-6, atol=1e-7)
