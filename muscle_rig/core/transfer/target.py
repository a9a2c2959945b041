"""The face that receives the deformations. Only its shape is looked at, never its keys."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Ints
from ..face.welding import first_occurrences
from ..geometry.surface import Surface
from ..geometry.winding import border_sides, pieces
from ..registration.skin import Skin
from .rims import Rim


@dataclass(frozen=True)
class Target:
    skin: Skin  # straightened: turned, and scaled along each axis, to lie as the source does
    roles: Ints  # (V,)
    lining: Bools  # (V,)
    rims: dict[str, Rim]  # of the openings that are not sealed
    features: Floats  # (28, 3), straightened

    @property
    def stretch(self) -> Floats:
        return stretch_of(self.skin)

    @property
    def points(self) -> Floats:
        """Upright and life size, but in its own proportions, so that what is rigid stays so; (V, 3)."""
        return self.skin.points * self.stretch


def weld_seams(mesh: Surface) -> tuple[Surface, Ints]:
    """The mesh with its coincident borders joined, and each vertex's number in it. Lips that only touch stay apart."""
    border = np.unique(border_sides(mesh.triangles))
    size = np.ptp(mesh.vertices[np.unique(mesh.triangles)], axis=0).max()
    places, firsts, copies = np.unique(mesh.vertices[border], axis=0, return_index=True, return_inverse=True)
    close = firsts[KDTree(places).query_pairs(1e-6 * size, output_type="ndarray")]
    welded = pieces(np.r_[border[close], np.c_[border, border[firsts[copies.ravel()]]]], len(mesh.vertices))
    return Surface(mesh.vertices[first_occurrences(welded)].astype(float), welded[mesh.triangles]), welded


def stretch_of(skin: Skin) -> Floats:
    """From the straightened skin to its own proportions, (3,)."""
    scales = np.linalg.norm(skin.frame[:3, :3], axis=1)
    return np.cbrt(scales.prod()) / scales
