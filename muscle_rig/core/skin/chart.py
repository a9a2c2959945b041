"""One flat map for every face, so that wrinkles need no UVs: the template's head, unrolled about its upright axis."""

import numpy as np

from ..arrays import Floats
from ..face.feature_points import REFERENCE, FeaturePoints
from ..geometry.warp import radial_warp

CORNER, SIZE = np.array([-104.0, -124.0]), 208.0  # mm: the square that pictures cover
_AXIS, _RADIUS = 65.0, 80.0  # mm: behind the eyes, and from there to the skin


def charted(features: FeaturePoints, points: Floats) -> Floats:
    """Points on the neutral, (P, 3), in millimetres on the chart, (P, 2)."""
    x, y, z = radial_warp(features.positions, REFERENCE)(points).T
    return np.c_[_RADIUS * np.arctan2(x, _AXIS - y), z]


def in_picture(chart: Floats) -> Floats:
    """From 0 to 1 across the square."""
    return (chart - CORNER) / SIZE
