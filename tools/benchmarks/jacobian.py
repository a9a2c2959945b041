"""The ICT face at NORMAL, under LIVING: the Jacobian by the keys, and its product with a vector.

Some of its columns are checked against central differences of the simulation; with the argument `all`, every one.
"""

import sys
from dataclasses import replace

import numpy as np

from muscle_rig.core.arrays import Floats
from muscle_rig.core.physics.derivatives.models import PlainKeys, PoseDerivatives
from muscle_rig.core.physics.derivatives.simulated import SimulatedFace
from muscle_rig.core.physics.settings import PRESETS, Settings
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.core.physics.solvers.newton import Newton
from tools import shared_data
from tools.benchmarks.common import keyed_pose, rigged, timed
from tools.benchmarks.release import COMMIT, figures_at_release

FRAME = 100
CHECKED_EVERY = 11  # keys, since Newton's method is slow


def _settings(tolerance: float) -> Settings:
    return replace(PRESETS["LIVING"], tolerance=tolerance)


def differences(simulation: Simulation, weights: Floats, u: Floats, step: float, every: int) -> Floats:
    """Of the corrections, (K, P, 3). u: the equilibrium at these weights. No start draws on the Jacobian."""
    rig, columns = simulation.model.rig, []
    for name, change in zip(rig.survey.face.key_names[::every], step * np.eye(len(weights))[::every]):
        ahead = simulation.solve(keyed_pose(rig, weights + change), u)
        behind = simulation.solve(keyed_pose(rig, weights - change), 2 * u - ahead.u)
        if not (ahead.converged and behind.converged):
            print(f"{type(simulation.solver).__name__} did not converge for {name}")
        columns.append((ahead.correction - behind.correction) / (2 * step))
    return np.array(columns)


def main(every: int) -> None:
    rig, morphs = rigged(shared_data.ict())
    face, derivatives = SimulatedFace(rig, morphs, _settings(1e-3)), PoseDerivatives.of_keys(rig.survey.face)
    pose = keyed_pose(rig, shared_data.take("speech", rig.survey.face.key_names)[FRAME])
    face.at(pose).jacobian(derivatives)  # compiles
    face.at(pose).gradient(rig.survey.face.neutral, derivatives)
    product, adjoint = timed(face.at(pose).gradient, rig.survey.face.neutral, derivatives)
    posed = face.at(pose)
    jacobian, seconds = timed(posed.jacobian, derivatives)
    before = figures_at_release("jacobian", str(FRAME))
    for name, own in ("Jacobian", seconds), ("Vector-Jacobian product", adjoint):
        print(f"{name}: {own:.2f} s; at {COMMIT}, under DEFAULT, {before[name]:.1f} s")
    apart = np.linalg.norm(np.tensordot(jacobian, rig.survey.face.neutral, 2) - product) / np.linalg.norm(product)
    print(f"{len(jacobian)} keys; converged: {posed.derivatives_converged}; the two differ by {apart:.1e}", flush=True)

    fast, newton = Simulation(rig, morphs, _settings(1e-3)), Simulation(rig, morphs, _settings(1e-6), Newton)
    u, names = newton.solve(pose, posed.solution.u).u, rig.survey.face.key_names[::every]
    jacobian, seconds = jacobian[::every], seconds * len(names) / len(jacobian)
    rough, rough_seconds = timed(differences, fast, pose.weights, u, 5e-3, every)
    exact, exact_seconds = timed(differences, newton, pose.weights, u, 1e-4, every)
    plain = PlainKeys(rig.survey.face).at(pose).jacobian(derivatives)[::every]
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
    main(1 if "all" in sys.argv else CHECKED_EVERY)
