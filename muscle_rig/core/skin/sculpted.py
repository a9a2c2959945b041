"""The wrinkles that a sculpt has already, in its neutral or in its keys."""

import numpy as np

from ..arrays import Floats
from ..geometry.surface import Surface, unit
from .gauge import Gauge

_FINE = 0.42  # wavelengths: the blur that tells a wrinkle from the form under it
_PASSED = 0.5  # of its height, on a mesh that just holds it; more on a finer one
_AROUND = 5.0  # mm, over which its depth is taken


class Furrows:
    """fibres: across each layer's lines, as `Gauge.fibres` gives them. wavelengths: of ours, (V,)."""

    def __init__(self, gauge: Gauge, fibres: Floats, wavelengths: Floats) -> None:
        self._gauge, self._fibres = gauge, fibres
        self._fine, self._around = gauge.blur(_FINE * wavelengths), gauge.blur(_AROUND)
        self._metrics = gauge.metrics(gauge.rest.vertices).T
        self.at_rest = self._roughness(gauge.rest.vertices)

    def added_by(self, positions: Floats) -> Floats:
        """From ridge to floor, in mm, around each vertex, (V, L)."""
        heights = self._roughness(positions) - self.at_rest
        return np.sqrt(8 * self._around(heights**2))[:, None] * self.alignment(heights)

    def alignment(self, heights: Floats) -> Floats:
        """1 where they run as a layer's lines do, and 0 where they cross them, as a lip's border does; (V, L)."""
        triangles, (aa, ab, bb) = self._gauge.rest.triangles, self._metrics
        a, b = heights[triangles.T[1:]] - heights[triangles[:, 0]]
        whole = (a * a * bb - 2 * a * b * ab + b * b * aa) / (aa * bb - ab**2)
        across = (self._fibres[..., 0] * a[:, None] + self._fibres[..., 1] * b[:, None]) ** 2
        slopes = self._around(self._gauge.from_triangles @ np.c_[whole, across])
        return np.sqrt((2 * slopes[:, 1:] / slopes[:, :1].clip(1e-12) - 1).clip(0))

    def _roughness(self, positions: Floats) -> Floats:
        """Each vertex's height over the smoothed skin, (V,). Smoothing twice leaves out the curve of the head."""
        smooth = self._fine(positions)
        normals = unit(self._gauge.from_triangles @ Surface(smooth, self._gauge.rest.triangles).area_vectors())
        heights = np.einsum("vi,vi->v", positions - smooth, normals)
        return (heights - self._fine(heights)) / _PASSED
