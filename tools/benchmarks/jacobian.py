"""The ICT face at NORMAL: every column of the Jacobian by the keys, against central differences of the simulation."""

import numpy as np

from muscle_rig.core.arrays import Floats
from muscle_rig.core.physics.derivatives.models import PlainKeys, PoseDerivatives
from muscle_rig.core.physics.derivatives.simulated import SimulatedFace
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.core.physics.solvers.newton import Newton
from tools import shared_data
from tools.benchmarks.common import keyed_pose, rigged, timed

FRAME = 100


def differences(simulation: Simulation, weights: Floats, u: Floats, step: float) -> Floats:
    """Of the corrections, (K, P, 3). u: the equilibrium at these weights. No start draws on the Jacobian."""
    rig, columns = simulation.model.rig, []
    for name, change in zip(rig.survey.face.key_names, step * np.eye(len(weights))):
        ahead = simulation.solve(keyed_pose(rig, weights + change), u)
        behind = simulation.solve(keyed_pose(rig, weights - change), 2 * u - ahead.u)
        if not (ahead.converged and behind.converged):
            print(f"{type(simulation.solver).__name__} did not converge for {name}")
        columns.append((ahead.correction - behind.correction) / (2 * step))
    return np.array(columns)


def main() -> None:
    rig, morphs = rigged(shared_data.ict())
    names, derivatives = rig.survey.face.key_names, PoseDerivatives.of_keys(rig.survey.face)
    pose = keyed_pose(rig, shared_data.take("speech", names)[FRAME])
    face = SimulatedFace(rig, morphs, Settings(tolerance=1e-3))
    face.at(pose).jacobian(PoseDerivatives(derivatives.weights[:1], derivatives.bones[:1]))  # compiles
    adjoint = timed(face.at(pose).gradient, rig.survey.face.neutral, derivatives)[1]
    posed = face.at(pose)
    jacobian, seconds = timed(posed.jacobian, derivatives)
    print(f"Jacobian by {len(names)} keys: {seconds:.1f} s, converged: {posed.derivatives_converged}")
    print(f"Adjoint: {adjoint:.1f} s", flush=True)

    fast, newton = (
        Simulation(rig, morphs, Settings(tolerance=1e-3)),
        Simulation(rig, morphs, Settings(tolerance=1e-6), Newton),
    )
    u = newton.solve(pose, posed.solution.u).u
    rough, rough_seconds = timed(differences, fast, pose.weights, u, 5e-3)
    exact, exact_seconds = timed(differences, newton, pose.weights, u, 1e-4)
    plain = PlainKeys(rig.survey.face).at(pose).jacobian(derivatives)
    true = plain.copy()
    true[:, rig.moved] += exact

    def errors(corrections: Floats) -> str:
        shares = np.linalg.norm(corrections - exact, axis=(1, 2)) / np.linalg.norm(true, axis=(1, 2))
        together = np.linalg.norm(corrections - exact) / np.linalg.norm(exact)
        return (
            f"worst column {shares.max():.1e} ({names[shares.argmax()]}), median {np.median(shares):.1e}; "
            f"all together, {together:.1e} of what the simulation adds to the plain keys"
        )

    print(f"Differences by Newton's method, taken as the truth: {exact_seconds / seconds:.0f} times as long")
    print(f"Error of the Jacobian: {errors((jacobian - plain)[:, rig.moved])}")
    print(f"Differences by the fast solver: {rough_seconds / seconds:.1f} times as long, {errors(rough)}")


if __name__ == "__main__":
    main()
