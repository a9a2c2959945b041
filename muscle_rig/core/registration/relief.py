"""A face's ridges and hollows as seen from the front. Faces are alike in these, whatever their outline and depth."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..arrays import Floats
from ..geometry.parallel_rays import first_hits, water_levels
from ..geometry.surface import Surface

MIDDLE = np.array([0.0, 0.0, -35.0])  # of the face, in the canonical frame
_BACK = 70.0  # mm: whatever is further back, or missing, is a wall here


@dataclass(frozen=True)
class View:
    """A square picture about the middle of the face."""

    pixel: float  # mm
    points: Floats  # (N, N, 3), by x and z; holes and empty sockets are filled to their brims

    def relief(self, blur: float) -> Floats:
        """From -1 on ridges to 1 in hollows that are a few times `blur` wide, (N, N)."""
        fine, coarse = (ndimage.gaussian_filter(self.points[..., 1], n * blur / self.pixel) for n in (1, 2.5))
        return np.tanh((fine - coarse) / (0.5 * blur))

    def gradients(self, image: Floats) -> Floats:
        """The gradient of an image in space, (N, N, 3)."""
        along_x, along_z = np.gradient(image, self.pixel)
        return np.stack([along_x, np.zeros_like(image), along_z], -1)

    def sample(self, image: Floats, points: Floats) -> Floats:
        """An image, (N, N), in front of or behind points, (..., 3)."""
        where = np.moveaxis((points - self.points[0, 0])[..., ::2], -1, 0) / self.pixel
        return ndimage.map_coordinates(image, where, order=1, mode="nearest")


def view_of(surface: Surface, pixel: float, reach: float = 110) -> View:
    across = np.arange(-round(reach / pixel), round(reach / pixel) + 1) * pixel
    x, z = np.meshgrid(across, across + MIDDLE[2], indexing="ij")
    depths = first_hits(surface, np.c_[x.ravel(), z.ravel()])[2].reshape(x.shape)
    return View(pixel, np.stack([x, water_levels(depths.clip(-_BACK, _BACK)), z], -1))


def centrality(points: Floats) -> Floats:
    """1 from the brows to the lips, and 0 outside the oval that hair and beards leave bare."""
    x, _, z = np.moveaxis(points - MIDDLE, -1, 0)
    return (4 * (1 - np.hypot(x / (58 + 0.15 * z.clip(-80, 50)), z / 80))).clip(0, 1)


def correlation(images: Floats, template: Floats, weights: Floats) -> Floats:
    """images: (..., P). template, weights: (P,)."""
    shares = weights / weights.sum()
    images, template = images - (images @ shares)[..., None], template - template @ shares
    return images @ (shares * template) / np.sqrt((images**2 @ shares + 1e-3) * (template**2 @ shares + 1e-3))
