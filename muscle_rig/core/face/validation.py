"""What no survey can be made of."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Floats, Ints
from ..errors import RigError
from .feature_points import NAMES
from .model import Face
from .survey import Role

MOST_VERTICES = 2_000_000
MOST_SKIN_VERTICES = 500_000
MOST_KEYS = 1_000
FEWEST_SKIN_VERTICES = 40  # a cartoon's head may be a plain ball behind its cards


class NoFaceError(RigError):
    def __init__(self, reason: str) -> None:
        self.reason = reason
        super().__init__(
            f"This mesh does not look like a face: {reason}. Select the mesh of the face. "
            "If this is it, place the feature points at the corners of its eyes and mouth, and build again."
        )


def validate(face: Face) -> None:
    if len(face.neutral) > MOST_VERTICES:
        raise RigError(
            f"The face has {len(face.neutral):,} vertices, and the limit is {MOST_VERTICES:,}. "
            "Build on a lighter mesh, and subdivide it with a modifier."
        )
    if len(face.key_names) > MOST_KEYS:
        raise RigError(
            f"The face has {len(face.key_names):,} shape keys, and the limit is {MOST_KEYS:,}. "
            "Build on a copy without the keys that you do not animate."
        )
    if not np.isfinite(face.neutral).all():
        raise RigError("Some vertices have coordinates that are NaN or infinite. Move or delete them in Edit Mode.")
    if not np.isfinite(face.keys.data).all():
        key = np.searchsorted(face.keys.indptr, np.isfinite(face.keys.data).argmin(), "right") - 1
        raise RigError(
            f'The shape key "{face.key_names[key]}" has coordinates that are NaN or infinite. Repair or delete it.'
        )
    if not np.isfinite(face.skin_weights.data).all():
        raise RigError("Some bone weights are NaN or infinite. Paint them again.")
    if not len(face.triangles):
        raise RigError("The mesh has no polygons. Select the mesh of the face's skin.")


def validate_skin(vertex_count: int) -> None:
    if vertex_count < FEWEST_SKIN_VERTICES:
        raise NoFaceError(f"its skin has only {vertex_count} vertices")
    if vertex_count > MOST_SKIN_VERTICES:
        raise RigError(
            f"The skin has {vertex_count:,} vertices, and the limit is {MOST_SKIN_VERTICES:,}. "
            "Build on a lighter mesh, and subdivide it with a modifier."
        )


def validate_hints(face: Face, placed: Mapping[str, Floats], roles: Ints | None) -> None:
    for name, point in placed.items():
        if name not in NAMES:
            raise RigError(f'There is no feature point called "{name}". Use one of: {", ".join(NAMES)}.')
        if np.shape(point) != (3,) or not np.isfinite(point).all():
            raise RigError(f'The feature point "{name}" has no valid position. Place it again, or remove it.')
    if roles is not None and (np.shape(roles) != (len(face.neutral),) or not np.isin(roles, [-1, *Role]).all()):
        raise RigError("The roles that were set do not fit this mesh. Clear them, and set them again.")
