"""The artist's wrinkle settings, and the arrays that they lead to."""

import numpy as np

from ...core.arrays import Floats
from ...core.progress import finish
from ...core.skin import jobs
from ...core.skin.folding import folding_of
from ...core.skin.wrinkles import Wrinkles
from ..rig.rigged import Rigged, properties
from ..rig.settings import painted


def spacing_map(rigged: Rigged) -> Floats | None:
    return painted(rigged, properties(rigged.face).wrinkle_spacing_group, absent=0.5)


def read_wrinkles(rigged: Rigged) -> Wrinkles:
    data, survey = properties(rigged.face), rigged.built.rig.survey
    relief = finish(jobs.draw(survey, data.wrinkle_seed, spacing_map(rigged)))
    levels = painted(rigged, data.wrinkle_strength_group, absent=0.5)
    strengths = data.wrinkles * (np.ones(len(survey.roles)) if levels is None else 2 * levels)
    return Wrinkles(folding_of(survey), relief, data.age, strengths)
