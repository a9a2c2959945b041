"""Which kinds of contact a face has, and which probes take part in each."""

import numpy as np

from ...anatomy.flesh import lid_weights
from ...anatomy.rig import Rig
from ...arrays import Ints
from ...face.survey import Role, Survey
from .bones import Sliding
from .folds import Folds
from .gaps import Detector
from .probes import Probes
from .props import Tongue
from .seams import find_seam
from .solids import Eyeball, Teeth

_LIP_REACH, _LID_REACH = 18.0, 5.0  # mm along the skin
_LEAST_VERTICES = 4  # of a solid
# Times the push and the seal, for living lips, which are far softer than lean flesh. A firm seal would draw them into
# each other by the corners, and teeth that push hard only slow the solver.
_LIVING = {"lips": (2.0, 0.3), "upper teeth": (0.5, 0.0), "lower teeth": (0.5, 0.0)}


def find_detectors(rig: Rig, probes: Probes, is_living: bool) -> dict[str, Detector]:
    """All but the props. Each is named as a report would name it."""
    survey, found = rig.survey, dict[str, Detector]()
    in_lid = lid_weights(survey, probes.rest.points)
    lips = "upper_lip_inner", "lower_lip_inner", "mouth_corner.R", "mouth_corner.L"
    if seam := find_seam(probes, survey.features, lips, _LIP_REACH, 0.5):
        found["lips"] = seam
    on_lips = seam.probes if seam else np.zeros(0, int)
    visible = ~probes.is_lining
    visible[on_lips] = True
    found["folds"] = Folds(probes, visible * (1 - in_lid[: probes.on_skin]), on_lips)
    found |= _teeth(survey, probes, np.union1d(np.arange(probes.vertex_count), on_lips))
    tongue = survey.face.triangles[(survey.roles[survey.face.triangles] == Role.TONGUE).all(axis=1)]
    if len(tongue) and len(on_lips):
        found["tongue"] = Tongue(on_lips, survey.face, tongue)

    on_lids = np.flatnonzero(~probes.is_lining & (in_lid[: probes.on_skin] > 0.5))
    for side, role in (".R", Role.RIGHT_EYE), (".L", Role.LEFT_EYE):
        lids = "lid_upper" + side, "lid_lower" + side, "eye_inner" + side, "eye_outer" + side
        if seam := find_seam(probes, survey.features, lids, _LID_REACH, 0):
            found["lids" + side] = seam
        if len(eye := np.flatnonzero(survey.roles == role)) >= _LEAST_VERTICES:
            found["eye" + side] = Eyeball(probes, on_lids, survey.face, eye)

    nodes = probes.on_skin + np.flatnonzero((in_lid[probes.on_skin :] == 0) & ~rig.flesh.is_border)
    found["cranium"], found["jaw"] = Sliding(probes, nodes, rig.cranium, False), Sliding(probes, nodes, rig.jaw, True)
    for name in _LIVING.keys() & found.keys() if is_living else ():
        found[name].push *= _LIVING[name][0]
        found[name].seal *= _LIVING[name][1]
    return found


def _teeth(survey: Survey, probes: Probes, chosen: Ints) -> dict[str, Teeth]:
    rows = {
        name: Teeth(probes, chosen, survey.face, vertices, toward_bite)
        for name, role, toward_bite in (("upper teeth", Role.UPPER_TEETH, -1), ("lower teeth", Role.LOWER_TEETH, 1))
        if len(vertices := np.flatnonzero(survey.roles == role)) >= _LEAST_VERTICES
    }
    if len(rows) == 2:
        upper, lower = rows.values()
        upper.opposite, lower.opposite = lower, upper
    return rows
