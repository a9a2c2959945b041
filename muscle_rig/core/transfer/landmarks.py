"""The landmark model looks at shaded pictures of both faces. Whatever it gets wrong on both alike does no harm."""

import numpy as np

from ..arrays import Floats
from ..footage.landmark_model import LandmarkModel
from ..geometry.parallel_rays import first_hits
from ..geometry.surface import Surface, unit
from ..registration.bending import Pins
from ..registration.relief import MIDDLE, centrality

_SIDE = 270.0  # mm of the picture
_ERROR = 5.0  # mm: more than any one landmark has, because neighbours err alike
_LIGHT = unit(np.array([0, -1, 0.6]))
_SKIN = np.array([0.95, 0.76, 0.66])


def landmark_pins(model: LandmarkModel, source: Surface, target: Surface) -> Pins | None:
    """Both surfaces lie in the source's canonical frame. None if the model does not see both faces."""
    sources, targets = _landmarks(model, source), _landmarks(model, target)
    if sources is None or targets is None:
        return None
    kept = (centrality(sources) > 0.5) & np.isfinite(sources + targets).all(1)
    return Pins(sources[kept], targets[kept], np.tile([_ERROR, 10 * _ERROR, _ERROR], (np.count_nonzero(kept), 1)))


def _landmarks(model: LandmarkModel, surface: Surface) -> Floats | None:
    size = model.marker_size
    pixels = (np.indices((size, size)).T.reshape(-1, 2) + 0.5) / size
    hits, barycentric, _ = first_hits(surface, _in_space(pixels))
    normals = unit(np.einsum("pc,pci->pi", barycentric, surface.vertex_normals()[surface.triangles[hits]]))
    shades = np.where(hits < 0, 0.2, 0.15 + 0.85 * (normals * -np.sign(normals[:, 1:2]) @ _LIGHT).clip(0))
    if (shares := model.mark(shades.reshape(size, size, 1) * _SKIN, least_odds=0)) is None:
        return None
    x, z = _in_space(shares).T
    return np.c_[x, first_hits(surface, np.c_[x, z])[2], z]


def _in_space(shares: Floats) -> Floats:
    """From shares of the picture, counted from its top left corner, to x and z."""
    return (shares - 0.5) * (_SIDE, -_SIDE) + MIDDLE[::2] + (0, 10)
