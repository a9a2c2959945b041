"""Rows of teeth: a face's own, or simple ones."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..arrays import Floats
from ..face.survey import Role, Survey
from ..geometry.patches import resampled, tube_triangles
from ..geometry.surface import Surface, unit
from .models import joined

# From the biting edge to the root's tip: height, in crowns; width; and how much of the thickness the edge has regained.
_PROFILE = np.array(
    [
        (0.03, 0, 0),
        (0, 0.6, 0),
        (0.04, 0.88, 0),
        (0.18, 1, 0.25),
        (0.45, 1, 0.7),
        (0.75, 0.88, 1),
        (1, 0.72, 1),
        (1.2, 0.55, 0.7),
        (1.35, 0, 0),
    ]
)
_AROUND = np.linspace(0, 2 * np.pi, 12, endpoint=False)
_SQUARENESS = 0.65  # the exponent of a cross-section: 1 is an ellipse, 0 a rectangle
_LARGEST_TOOTH = 32.0  # mm, with its root; gums are larger
_LEAST_TEETH = 8


def own_teeth(survey: Survey, role: Role) -> Surface | None:
    """Without their gums. None unless they are modelled one by one: a strip is nothing without its texture."""
    points, triangles = survey.face.neutral, survey.face.triangles
    triangles = triangles[(survey.roles[triangles] == role).all(axis=1)]
    if not len(triangles):
        return None
    edges = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    parts = connected_components(coo_array((np.ones(triangles.size), edges), shape=(len(points),) * 2))[1]
    teeth = [part for part in np.unique(parts[triangles]) if np.ptp(points[parts == part], 0).max() < _LARGEST_TOOTH]
    if len(teeth) < _LEAST_TEETH:
        return None
    used, corners = np.unique(triangles[np.isin(parts[triangles[:, 0]], teeth)], return_inverse=True)
    return Surface(points[used], corners.reshape(-1, 3))


def row_of_teeth(arch: Floats, crowns: Floats, lean: float, rootward: int) -> Surface:
    """Both halves. skull.toml explains the arguments. rootward: 1 if the roots point up, -1 if down."""
    curve = resampled(arch, (200,))
    lengths = np.r_[0, np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1))]
    places = np.searchsorted(lengths[:-1], np.cumsum(crowns[:, 0]) - crowns[:, 0] / 2)
    circle = np.array([np.cos(_AROUND), rootward * np.sin(_AROUND)])
    sideways, inward = np.sign(circle) * np.abs(circle) ** _SQUARENESS / 2
    heights, widths, regained = _PROFILE.T[..., None]
    teeth = []
    tangents = unit(np.gradient(curve, axis=0) * (1, 1, 0))
    for centre, along, (width, thickness, height, edge) in zip(curve[places], tangents[places], crowns):
        depths = thickness * widths * (edge + (1 - edge) * regained) * inward + lean * height * heights
        local = np.stack(np.broadcast_arrays(width * widths * sideways, depths, rootward * height * heights), axis=-1)
        points = (centre + local @ [along, np.cross((0, 0, 1), along), (0, 0, 1)]).reshape(-1, 3)
        triangles = tube_triangles(np.arange(len(points)).reshape(local.shape[:2]))
        teeth += [Surface(points, triangles), Surface(points * (-1, 1, 1), triangles[:, ::-1])]
    return joined(teeth)
