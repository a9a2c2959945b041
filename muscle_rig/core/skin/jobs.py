"""What takes long enough for a worker to do it."""

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats
from ..face.survey import Survey
from ..progress import Progress, Steps
from .chart import charted
from .folding import Folding, folding_of, outer_triangles
from .relief import Relief, draw_relief

_WIDEST = 2.0  # times the usual spacing, where the map is 1


def find_folding(survey: Survey) -> Steps[Folding]:
    yield Progress(0.0, "Finding where the skin folds")
    return folding_of(survey)


def draw(survey: Survey, seed: int, spacing_map: Floats | None) -> Steps[Relief]:
    """spacing_map: (V,), from 0 to 1."""
    yield Progress(0.0, "Drawing the wrinkles")
    if spacing_map is None:
        return draw_relief(seed, lambda places: np.ones(places.shape[:-1]))
    skin = np.unique(survey.face.triangles[outer_triangles(survey)])
    tree, levels = KDTree(charted(survey.features, survey.face.neutral[skin])), spacing_map[skin].clip(0, 1)
    return draw_relief(seed, lambda places: _WIDEST ** (2 * levels[tree.query(places, 4)[1]].mean(axis=-1) - 1))
