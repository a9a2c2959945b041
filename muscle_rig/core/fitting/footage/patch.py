"""The part of the skin that is drawn, and how far each vertex's colour is evidence of the pose."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...face.survey import Role, Survey
from ...geometry.ramps import smoothstep


@dataclass(frozen=True)
class Patch:
    vertices: Ints  # (N,), of the surveyed face
    triangles: Ints  # (T, 3), of the patch's vertices
    trust: Floats  # (N,), 0 to 1; skin without any still hides what lies behind it


def find_patch(survey: Survey) -> Patch:
    """The skin ahead of the ears. The lining of the mouth and sockets is left out, as are eyes, teeth and hair."""
    features, (x, y, z) = survey.features, survey.face.neutral.T
    ears, top, chin = features["ear_front.L"], features["forehead"], features["chin"]
    near = (survey.roles == Role.SKIN) & (y < ears[1]) & (abs(x) < 2 * ears[0]) & (chin[2] - 25 < z) & (z < top[2] + 15)
    triangles = survey.face.triangles
    kept = triangles[near[triangles].all(1) & ~survey.lining[triangles].all(1)]
    vertices, corners = np.unique(kept, return_inverse=True)
    # Towards its rim, an actor's face gives way to hair, collar and background where the rig's does not.
    trust = smoothstep(y, 0.75 * ears[1], 0.4 * ears[1]) * smoothstep(z, top[2], 0.7 * top[2])
    trust *= smoothstep(z, chin[2] - 12, chin[2] - 2) * ~survey.lining
    return Patch(vertices, corners.reshape(-1, 3).astype(np.int64), trust[vertices])
