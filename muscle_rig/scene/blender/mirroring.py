"""The whole mesh that a Mirror modifier makes of a half, numbered as Blender numbers it."""

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, Ints


class Reflection(NamedTuple):
    """In one plane. The vertices are followed by the images of those that are not merged."""

    matrix: Floats  # (4, 4), in the object's space
    is_merged: Floats  # (V,)

    def doubled(self, own: Any, images: Any) -> Any:
        """Values at the vertices and at their images, each (V, ...). A merged vertex has the mean of the two."""
        share = np.reshape(self.is_merged / 2, (-1, *[1] * (own.ndim - 1))).astype(own.dtype)
        return np.concatenate([own + share * (images - own), images[~self.is_merged]])

    def points(self, points: Floats) -> Floats:
        return self.doubled(points, (points @ self.matrix[:3, :3].T + self.matrix[:3, 3]).astype(points.dtype))

    def vectors(self, vectors: Floats) -> Floats:
        return self.doubled(vectors, (vectors @ self.matrix[:3, :3].T).astype(vectors.dtype))

    def images(self) -> Ints:
        """The number of each vertex's image."""
        count = len(self.is_merged)
        return np.where(self.is_merged, np.arange(count), count + np.cumsum(~self.is_merged) - 1)


def mirror_of(part: Object) -> Any:
    return next((m for m in part.modifiers if m.type == "MIRROR" and m.show_viewport and any(m.use_axis)), None)


def reflections(part: Object, points: Floats) -> list[Reflection]:
    """Those of its Mirror, in order. points: the half at rest, (V, 3)."""
    mirror, found = mirror_of(part), []
    to_plane = np.eye(4)
    if mirror and mirror.mirror_object:
        to_plane = np.linalg.lstsq(np.array(mirror.mirror_object.matrix_world), np.array(part.matrix_world), None)[0]
    for axis in np.flatnonzero(mirror.use_axis) if mirror else ():
        # Rounded, or carrying the character about would seem to edit its mesh.
        matrix = np.round(np.linalg.pinv(to_plane) @ np.diag(1 - 2.0 * (np.arange(4) == axis)) @ to_plane, 5) + 0
        apart = np.linalg.norm(points @ matrix[:3, :3].T + matrix[:3, 3] - points, axis=1)
        found.append(Reflection(matrix, (apart < mirror.merge_threshold) & mirror.use_mirror_merge))
        points = found[-1].points(points)
    return found
