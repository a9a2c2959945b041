"""Eyeballs and teeth: closed surfaces, each returned as points and triangles."""

import numpy as np

from muscle_rig.core.geometry.lofting import Loft
from muscle_rig.core.registration.average_head import EYE_CENTRE, EYE_RADIUS, round_eye


def eyeballs():
    mesh = Loft()
    azimuths = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    rings = [EYE_CENTRE + EYE_RADIUS * round_eye(angle, azimuths) for angle in np.radians([150, 115, 85, 60, 40, 20])]
    gaze = np.array([0, -EYE_RADIUS, 0])
    back = mesh.add(rings[0])
    mesh.loft(back, rings[1:], closed=True, pole=EYE_CENTRE + gaze)
    mesh.loft(back[::-1], [], closed=True, pole=EYE_CENTRE - gaze)
    return mesh.mirrored()


def upper_teeth():
    return _arch(front=-14.5, half_width=24, bottom=-67.3, top=-56)


def lower_teeth():
    return _arch(front=-12.5, half_width=23, bottom=-79, top=-67.9)


def _arch(front, half_width, bottom, top):
    """A wall along half an ellipse, thin at the incisors and thick at the molars."""
    back = 26
    rings = []
    for angle in np.linspace(0, np.pi / 2, 8):
        thickness = 4 + 3 * angle
        inset, z = np.array([(0, bottom), (0, top), (thickness, top), (thickness, bottom)]).T
        rings.append(np.c_[(half_width - inset) * np.sin(angle), back + (front + inset - back) * np.cos(angle), z])
    mesh = Loft()
    mesh.loft(mesh.add(rings[0][::-1]), [ring[::-1] for ring in rings[1:]], closed=True, pole=rings[-1].mean(0))
    return mesh.mirrored()
