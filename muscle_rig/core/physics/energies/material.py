"""Energy densities and their first derivatives, for one element.

They use only what `compiled.lanes` can compile, and work on NumPy's numbers as well. Each is continued by its
tangent past the range where it holds, so that crushed and inverted flesh is pushed back with a finite force.
"""

from math import factorial
from typing import Any, TypeAlias

import numpy as np

from ...arrays import Floats

Number: TypeAlias = Any

_C1, _C2 = 3 / 8, 1 / 8  # of the shear modulus, which is 2 (c1 + c2)
_CRUSHED = 0.5
# Volume is kept cell by cell, or linear tetrahedra would lock. This much of the shear modulus keeps one tetrahedron
# from collapsing while the others of its cell swell.
OWN_BULK = 2.0


def cofactors(matrix: Floats) -> Floats:
    """The derivative of the determinant."""
    following, last = [1, 2, 0], [2, 0, 1]
    one, other = matrix[following], matrix[last]
    return one[:, following] * other[:, last] - one[:, last] * other[:, following]


def mooney_rivlin(deformation: Floats) -> tuple[Number, Floats]:
    """c1 (I1 - 3) + c2 (I2 - 3) of the volume-free part of F, and its derivative by F, at a shear modulus of 1."""
    cofactor = cofactors(deformation)
    volume = deformation[0] @ cofactor[0]
    first, second = np.sum(deformation * deformation), np.sum(cofactor * cofactor)
    held = volume.clip(_CRUSHED, None)
    root = _inverse_cube_root(held)
    slope = -2 / 3 * root**5
    scale = root**2 + slope * (volume - held)  # J^(-2/3)

    energy = _C1 * (scale * first - 3) + _C2 * (scale**2 * second - 3) + OWN_BULK / 2 * (volume - 1) ** 2
    by_first, by_second = 2 * _C1 * scale, 2 * _C2 * scale**2
    by_volume = slope * (_C1 * first + 2 * _C2 * scale * second) + OWN_BULK * (volume - 1)
    cubed = deformation @ (deformation.T @ deformation)
    return energy, deformation * (by_first + by_second * first) - cubed * by_second + cofactor * by_volume


def neo_hookean(deformation: Floats) -> tuple[Number, Floats]:
    """The stable form of Smith, de Goes and Kim (2018), and its derivative by F, at a shear modulus of 1."""
    cofactor = cofactors(deformation)
    growth = deformation[0] @ cofactor[0] - 1
    energy = (np.sum(deformation * deformation) - 3) / 2 - growth + OWN_BULK / 2 * growth**2
    return energy, deformation + cofactor * (OWN_BULK * growth - 1)


def compression(ratio: Number) -> tuple[Number, Number]:
    """(ln J)^2 / 2 and its derivative. Outside 0.7 to 1.3, where it would grow soft or endless, it is a parabola."""
    held = ratio.clip(0.7, 1.3)
    logarithm, beyond = _logarithm(held), ratio - held
    slope = logarithm / held
    return logarithm**2 / 2 + beyond * (slope + beyond / 2), slope + beyond


def active_fibre(stretch: Number) -> tuple[Number, Number]:
    """The energy and the tension of a fully active fibre, as shares of the peak stress."""
    strain = stretch - 1
    middle = strain.clip(-0.4, 0.4)
    short, long = strain.clip(-0.6, -0.4) + 0.6, strain.clip(0.4, 0.6) - 0.6
    energy = middle - 25 / 18 * middle**3 + 25 / 9 * (short**3 + long**3)
    return energy, 1 / 3 - 25 / 6 * middle**2 + 25 / 3 * (short**2 + long**2)


def passive_fibre(stretch: Number) -> tuple[Number, Number]:
    """The same for a slack one."""
    x, beyond = 6.6 * (stretch - 1).clip(0, 0.4), (stretch - 1.4).clip(0, None)
    growth = _exponential(x) - 1
    tension, slope = 0.05 * (growth - x), 0.05 * 6.6 * growth
    energy = 0.05 / 6.6 * (growth - x - x**2 / 2)
    return energy + beyond * (tension + slope * beyond / 2), tension + slope * beyond


# Vector units have square roots but no other functions. These are good to 1e-10 over the ranges used above.
def _inverse_cube_root(x: Number) -> Number:
    fourth = np.sqrt(np.sqrt(x))
    root = 1 / (fourth * np.sqrt(np.sqrt(fourth)))
    for _ in range(4):
        root = root * (4 - x * root**3) / 3
    return root


def _logarithm(x: Number) -> Number:
    z = (x - 1) / (x + 1)
    return 2 * z * _polynomial(z * z, [1 / (2 * n + 1) for n in range(7)])


def _exponential(x: Number) -> Number:
    return (_polynomial(x / 4, [1 / factorial(n) for n in range(13)]) ** 2) ** 2


def _polynomial(x: Number, coefficients: list[float]) -> Number:
    return coefficients[0] + x * _polynomial(x, coefficients[1:]) if coefficients else 0
