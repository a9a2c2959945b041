"""Which bone is the head, and which others matter to the face. Lengths are canonical millimetres."""

import numpy as np

from ...core.arrays import Bools, Ints
from ...core.face.survey import Role, Survey
from ...core.registration.skin import vertex_areas

_HEAD_RADIUS = 220.0  # about the point between the eyes
_LEAST_WEIGHT = 0.005


def choose_bones(survey: Survey) -> tuple[int | None, Ints]:
    """The head's bone, or None if the skin has no bones, and the other bones that move the face."""
    face = survey.face
    on_head = np.linalg.norm(face.neutral, axis=1) < _HEAD_RADIUS
    cranium = on_head & (survey.roles == Role.SKIN) & (face.neutral[:, 2] > 0)
    # By area, because the lids have more vertices than the whole scalp.
    shares = (vertex_areas(face) * cranium) @ face.skin_weights
    head = int(shares.argmax()) if shares.any() else None

    inner = ~np.isin(survey.roles, (Role.OTHER, Role.SKIN, Role.HAIR))
    reached = face.skin_weights[np.flatnonzero(inner | (on_head & _in_front(survey)))].tocoo()
    kept = np.unique(reached.col[reached.data > _LEAST_WEIGHT])
    return head, kept[kept != head]


def _in_front(survey: Survey) -> Bools:
    """Skin and hair ahead of the ears and above the jaw line."""
    features = survey.features
    _, y, z = survey.face.neutral.T
    chin, angle = features["chin"], (features["jaw_angle.L"] + features["jaw_angle.R"]) / 2
    ears = (features["ear_front.L"][1] + features["ear_front.R"][1]) / 2
    jaw_line = np.interp(y, (chin[1], angle[1]), (chin[2], angle[2]))
    return (survey.roles != Role.OTHER) & (y < ears) & (z >= jaw_line)
