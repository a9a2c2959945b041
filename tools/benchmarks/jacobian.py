"""The ICT face at NORMAL: the whole Jacobian by the keys, against central differences of the converged simulation."""

import numpy as np

from muscle_rig.core.arrays import Floats
from muscle_rig.core.derivatives.models import Slopes
from muscle_rig.core.derivatives.simulated import SimulatedFace
from muscle_rig.core.physics.settings import Settings
from tools import shared_data
from tools.benchmarks.common import keyed_pose, rigged, timed

FRAME = 100
DIFFERENCED = "jawOpen", "mouthSmile_L"  # the time of the rest is extrapolated


def differences(model: SimulatedFace, weights: Floats, keys: list[int], step: float) -> tuple[Floats, float]:
    """Some columns, and the seconds that all would take."""
    model.at(keyed_pose(model.rig, weights))
    poses = [keyed_pose(model.rig, weights + h * np.eye(len(weights))[key]) for key in keys for h in (step, -step)]
    ends, seconds = timed(lambda: np.array([model.at(pose).positions for pose in poses]))
    return (ends[::2] - ends[1::2]) / (2 * step), seconds * len(weights) / len(keys)


def main() -> None:
    rig, morphs = rigged(shared_data.ict())
    names, slopes = rig.survey.face.key_names, Slopes.of_keys(rig.survey.face)
    weights, keys = shared_data.take("speech", names)[FRAME], [*map(names.index, DIFFERENCED)]
    single, double = (SimulatedFace(rig, morphs, Settings(tolerance=mm)) for mm in (1e-3, 1e-6))
    exact, exact_seconds = differences(double, weights, keys, 1e-4)
    rough, rough_seconds = differences(single, weights, keys, 5e-3)
    single.at(keyed_pose(rig, weights)).jacobian(Slopes(slopes.weights[:1], slopes.bones[:1]))  # compiles
    jacobian, seconds = timed(single.at(keyed_pose(rig, weights)).jacobian, slopes)
    adjoint = timed(single.at(keyed_pose(rig, weights)).gradient, jacobian[0], slopes)[1]

    def error(columns: Floats) -> float:
        return max(float(np.linalg.norm(own - true) / np.linalg.norm(true)) for own, true in zip(columns, exact))

    print(
        f"Jacobian by {len(names)} keys: {seconds:.1f} s, error {error(jacobian[keys]):.1e}. Adjoint: {adjoint:.1f} s"
    )
    print(f"Differences by Newton's method, taken as the truth: {exact_seconds / seconds:.0f} times as long")
    print(f"Differences by the fast solver: {rough_seconds / seconds:.1f} times as long, error {error(rough):.1e}")


if __name__ == "__main__":
    main()
