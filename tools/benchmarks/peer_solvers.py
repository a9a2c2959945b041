"""The common problem in other packages. None is a dependency: pip install felupe pbatoolkit newton"""

from importlib import import_module

import numpy as np
from scipy.sparse import tril

from muscle_rig.core.arrays import Floats
from muscle_rig.core.geometry.cholesky import factorised
from tools.benchmarks.common_problem import BULK, SHEAR, Problem, Solve

_LONG = 1e3  # seconds: in such a step, inertia counts for nothing


def felupe(problem: Problem) -> Solve:
    """With CHOLMOD in place of its default solver, SuperLU, which is slower."""
    fem = import_module("felupe")
    field = fem.FieldContainer([fem.Field(fem.RegionTetra(fem.Mesh(problem.nodes, problem.tets, "tetra")), dim=3)])
    volume, unit = fem.constitution.VolumeChange(), fem.math.cdya_ik(*[np.eye(3).reshape(3, 3, 1, 1)] * 2)

    def pressure(x: list[Floats]) -> Floats:
        return BULK * (fem.math.det(x[0]) - 1) - SHEAR

    def stress(x: list[Floats]) -> list[Floats]:
        return [SHEAR * x[0] + pressure(x) * volume.gradient(x)[0], x[-1]]

    def elasticity(x: list[Floats]) -> list[Floats]:
        by_volume = volume.gradient(x)[0]
        return [SHEAR * unit + BULK * fem.math.dya(by_volume, by_volume) + pressure(x) * volume.hessian(x)[0]]

    solid, free = fem.SolidBody(fem.Material(stress, elasticity), field), np.repeat(~problem.is_pinned, 3)

    def solve(start: Floats, iterations: int) -> Floats:
        field[0].values[:] = start - problem.nodes
        for _ in range(iterations):
            forces, matrix = solid.assemble.vector(field).toarray().ravel(), solid.assemble.matrix()
            field[0].values.ravel()[free] -= factorised(tril(matrix[free][:, free])).solve(forces[free])
        return problem.nodes + field[0].values

    return solve


def pbatoolkit(problem: Problem) -> Solve:
    """With Anderson's acceleration, which needs a tenth of the iterations of Chebyshev's."""
    vbd, ones = import_module("pbatoolkit").pbat.sim.vbd, np.ones(len(problem.tets))
    data = vbd.Data().with_volume_mesh(problem.nodes.T, problem.tets.T.astype(np.int64))
    data = data.with_material(1e-3 * ones, SHEAR * ones, BULK * ones).with_acceleration(0 * problem.nodes.T)
    data = data.with_dirichlet_vertices(np.flatnonzero(problem.is_pinned))
    data = data.with_initialization_strategy(vbd.InitializationStrategy.Position)
    integrator = vbd.Integrator(data.with_anderson_acceleration(5).construct())

    def solve(start: Floats, iterations: int) -> Floats:
        integrator.x, integrator.v = start.T, 0 * start.T
        integrator.step(_LONG, iterations)
        return np.array(integrator.x.T)

    return solve


def warp(problem: Problem) -> Solve:
    newton = import_module("newton")
    builder, masses = newton.ModelBuilder(gravity=(0, 0, 0)), np.where(problem.is_pinned, 0, 1e-3)
    builder.add_particles(problem.nodes.tolist(), (0 * problem.nodes).tolist(), masses.tolist())
    for tet in problem.tets.tolist():
        builder.add_tetrahedron(*tet, k_mu=SHEAR, k_lambda=BULK - SHEAR)  # it adds the two
    builder.color()
    model = builder.finalize(device="cpu")
    solver, before, after = newton.solvers.SolverVBD(model), model.state(), model.state()

    def solve(start: Floats, iterations: int) -> Floats:
        before.particle_q.assign(start.astype(np.float32))
        before.particle_qd.zero_()
        solver.iterations = iterations
        solver.step(before, after, None, None, _LONG)
        return after.particle_q.numpy().astype(float)

    return solve
