"""Empties by which the artist corrects the feature points. Their locations are in the face's local space, at rest."""

from collections.abc import Iterable, Mapping

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.face.feature_points import NAMES, REFERENCE, midplane, opposite
from ...core.geometry.alignment import transformed
from ..blender.helpers import add_helper, helpers, remove_helpers
from ..blender.meshes import basis
from .binding import Binding
from .poses import read_pose
from .shape_keys import face_region

_KIND = "feature point"
_SIZE = 0.015  # of the distance across all points
_UNPOSED = np.eye(4)


def handles(face: Object) -> dict[str, Object]:
    return {obj["feature"]: obj for obj in helpers(face, _KIND) if obj.get("feature") in NAMES}


def are_shown(face: Object) -> bool:
    return any(not handle.hide_viewport for handle in handles(face).values())


def show(parts: list[Object], binding: Binding, found: Floats, depsgraph: Depsgraph) -> None:
    """Put a handle at each point, except for those that the artist has moved. found: (28, 3), in the raw frame."""
    to_world = read_pose(parts, binding, depsgraph).to_world @ binding.to_face[0]
    to_posed = np.linalg.solve(np.array(parts[0].matrix_world), to_world)
    show_at(parts[0], transformed(np.linalg.inv(binding.to_face[0]), found), to_posed)


def show_at(face: Object, points: Floats, to_posed: Floats = _UNPOSED) -> None:
    """Likewise for points in the face's local space, which bones have moved by `to_posed`, (4, 4)."""
    existing = handles(face)
    for name, point in zip(NAMES, points):
        handle = existing.get(name) or _new_handle(face, name, point)
        if not _is_moved(handle):
            handle.location = point
            handle["found"] = tuple(handle.location)
        handle.matrix_parent_inverse = Matrix(to_posed.tolist())
        handle.empty_display_size = _SIZE * float(np.linalg.norm(np.ptp(points, axis=0)))
        handle.hide_viewport = False


def keep_for_build(face: Object, points: Floats) -> None:
    """Where lips and lids are sealed Build has little to go by, so it takes these points, (28, 3), as placed."""
    shown = are_shown(face)
    show_at(face, points)
    for handle in handles(face).values():
        handle["kept"], handle.hide_viewport = True, not shown


def place(face: Object, points: Mapping[str, Floats]) -> None:
    """Move handles as the artist would. points: local."""
    existing = handles(face)
    for name, point in points.items():
        existing[name].location = point
        existing[name]["found"] = (np.nan,) * 3  # so that it counts as moved even if it was there before


def local_points(face: Object) -> dict[str, Floats]:
    return {name: np.array(handle.location) for name, handle in handles(face).items()}


def mirror(face: Object, names: Iterable[str]) -> None:
    """Put the partners of these points opposite them, across the plane that parts the face's other pairs."""
    to_world = np.array(face.matrix_world)
    points = {name: transformed(to_world, point) for name, point in local_points(face).items()}
    names = [name for name in names if opposite(name) != name]
    normal, middle = midplane(points)
    images = {opposite(name): points[name] - 2 * ((points[name] - middle) @ normal) * normal for name in names}
    place(face, {name: transformed(np.linalg.inv(to_world), image) for name, image in images.items()})


def check_complete(face: Object) -> None:
    if (present := handles(face)) and (missing := [name for name in NAMES if name not in present]):
        raise RigError(
            f"These feature points are missing: {', '.join(missing)}. "
            "Bring them back with Show Points, or use Reset Feature Points."
        )


def hide(face: Object) -> None:
    """They stay in the file, because they are the record of what the artist moved."""
    for handle in handles(face).values():
        handle.hide_viewport = True


def remove(face: Object) -> None:
    remove_helpers(face, _KIND)


def placed_points(face: Object, binding: Binding) -> dict[str, Floats]:
    """The points that the artist has moved, or a transfer has left, in the raw frame."""
    kept = {name: np.array(handle.location) for name, handle in handles(face).items() if handle.get("kept")}
    return {name: transformed(binding.to_face[0], point) for name, point in (kept | moved_points(face)).items()}


def moved_points(face: Object) -> dict[str, Floats]:
    """The points that the artist has moved, in the face's local space."""
    placed = {name: np.array(handle.location) for name, handle in handles(face).items() if _is_moved(handle)}
    for name, point in placed.items():
        if not np.isfinite(point).all():
            raise RigError(f'The location of the feature point "{name}" is not a number. Move it back to the face.')
    return placed


def rough_points(face: Object, to_frame: Floats) -> Floats:
    """For a face on which none were found: an average face's points, upright in that frame, about its keys; (28, 3)."""
    region = transformed(to_frame, basis(face)[face_region(face)])
    points = REFERENCE * np.ptp(region[:, 0]) / np.ptp(REFERENCE[:, 0])
    return points - points.mean(axis=0) + region.mean(axis=0)


def _new_handle(face: Object, name: str, point: Floats) -> Object:
    handle = add_helper(face, name, _KIND)
    handle.location = point
    handle["feature"], handle["found"] = name, tuple(handle.location)
    handle.empty_display_type, handle.show_in_front = "SPHERE", True
    handle.lock_rotation = handle.lock_scale = (True, True, True)
    return handle


def _is_moved(handle: Object) -> bool:
    return tuple(handle.location) != tuple(handle["found"])
