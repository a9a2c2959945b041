"""The exact Jacobian of the forces at an equilibrium, solved for many right sides with one factorisation."""

import numpy as np

from ...arrays import Floats, Sparse
from ...geometry.cholesky import Cholesky

_TOLERANCE = 1e-3  # of a residual, as a share of its right side
_MOST_STEPS = 25


def solve_all(matrix: Sparse, near: Cholesky, right_sides: Floats) -> tuple[Floats, bool]:
    """matrix x = b for each row b of right_sides, (D, 3 N), by generalised conjugate residuals; and if all converged.

    near: the factorisation of the symmetric Hessian. Without contact that is the matrix itself, and one step is exact.
    Contact makes it a little unsymmetric, since surfaces slide and turn under the push.
    A row that did not converge is the best that was found, or 0 if that is not finite.
    """
    solutions, residuals = np.zeros_like(right_sides), right_sides.copy()
    goals, earlier = _TOLERANCE * np.linalg.norm(right_sides, axis=1), list[tuple[Floats, Floats]]()
    for _ in range(_MOST_STEPS):
        unsolved = np.linalg.norm(residuals, axis=1) > goals
        if not unsolved.any():
            break
        steps, images = np.zeros_like(residuals), np.zeros_like(residuals)
        solved = near.solve(residuals[unsolved].T)
        steps[unsolved], images[unsolved] = solved.T, (matrix @ solved).T
        for step, image in earlier:
            shares = _dots(images, image)
            steps -= shares * step
            images -= shares * image
        lengths = np.sqrt(_dots(images, images)).clip(1e-300)
        steps, images = steps / lengths, images / lengths
        earlier, shares = [*earlier[-5:], (steps, images)], _dots(residuals, images)
        solutions += shares * steps
        residuals -= shares * images
    solutions[~np.isfinite(solutions).all(axis=1)] = 0
    return solutions, bool((np.linalg.norm(residuals, axis=1) <= goals).all())


def _dots(first: Floats, second: Floats) -> Floats:
    return np.einsum("dn,dn->d", first, second)[:, None]
