"""The ICT face at NORMAL: the whole Jacobian by the keys, against central differences of the converged simulation."""

import numpy as np

from muscle_rig.core.derivatives.models import Slopes
from muscle_rig.core.derivatives.simulated import SimulatedFace
from muscle_rig.core.physics.settings import Settings
from tools import shared_data
from tools.benchmarks.common import keyed_pose, rigged, timed

FRAME = 100
DIFFERENCED = "jawOpen", "mouthPucker", "mouthSmile_L", "browDown_R"  # the time of the rest is extrapolated
STEP = 0.005  # the fast solver's finest tolerance and this step give differences their best cheap accuracy


def main() -> None:
    rig, morphs = rigged(shared_data.ict())
    names, slopes = rig.survey.face.key_names, Slopes.of_keys(rig.survey.face)
    weights = shared_data.take("speech", names)[FRAME]
    model = SimulatedFace(rig, morphs, Settings(tolerance=1e-3))
    model.at(keyed_pose(rig, weights)).jacobian(Slopes(slopes.weights[:1], slopes.bones[:1]))  # compiles
    jacobian, analytic = timed(model.at(keyed_pose(rig, weights)).jacobian, slopes)
    adjoint = timed(model.at(keyed_pose(rig, weights)).gradient, jacobian[0], slopes)[1]
    seconds, apart = 0.0, 0.0
    for key in map(names.index, DIFFERENCED):
        ends = [timed(model.at, keyed_pose(rig, weights + step * slopes.weights[key])) for step in (STEP, -STEP)]
        seconds += (ends[0][1] + ends[1][1]) * len(names) / len(DIFFERENCED)
        difference = (ends[0][0].positions - ends[1][0].positions) / (2 * STEP)
        apart = max(apart, float(np.linalg.norm(difference - jacobian[key]) / np.linalg.norm(jacobian[key])))
    print(f"Jacobian by {len(names)} keys: {analytic:.1f} s. Its product with a vector: {adjoint:.1f} s")
    print(f"Differences: {seconds:.0f} s, {seconds / analytic:.1f} times as long, and within {apart:.1e} of it")


if __name__ == "__main__":
    main()
