"""Diffuse light as nine spherical-harmonic coefficients of the normal in the world."""

import numpy as np
from scipy.spatial.transform import Rotation

from ...arrays import Floats


def _forms() -> Floats:
    """Each harmonic as a quadratic form in (x, y, z, 1), (9, 4, 4)."""
    forms = np.zeros((9, 4, 4))
    for harmonic, (i, j, square) in enumerate([(3, 3, 1), (1, 3, 3), (2, 3, 3), (0, 3, 3), (0, 1, 15), (1, 2, 15)]):
        forms[harmonic, i, j] = np.sqrt(square)
    forms[6] = np.diag([0, 0, 3, -1]) * np.sqrt(5) / 2
    forms[7, 0, 2] = np.sqrt(15)
    forms[8] = np.diag([1, -1, 0, 0]) * np.sqrt(15) / 2
    return (forms + forms.swapaxes(1, 2)) / (2 * np.sqrt(4 * np.pi))


_FORMS = _forms()


def harmonics(normals: Floats) -> Floats:
    """The orthonormal real harmonics up to degree 2, (P, 9)."""
    padded = np.c_[normals, np.ones(len(normals))]
    return (padded[:, :, None] * padded[:, None]).reshape(-1, 16) @ _FORMS.reshape(9, 16).T


def turned(light: Floats, rotation: Floats) -> Floats:
    """The light, (9,), once a rotation, (3, 3), has carried it through the world."""
    normals = Rotation.create_group("I").apply((0.6, 0, 0.8))  # any will do that lie all around
    return np.linalg.lstsq(harmonics(normals @ rotation.T), harmonics(normals) @ light, rcond=None)[0]


def shades(light: Floats, normals: Floats) -> tuple[Floats, Floats]:
    """The brightness of a white surface, (P,), and its gradient by the normal, (P, 3). light: (9,)."""
    padded = np.c_[normals, np.ones(len(normals))]
    half_gradient = padded @ np.tensordot(light, _FORMS, 1)
    return np.einsum("pi,pi->p", half_gradient, padded), 2 * half_gradient[:, :3]
