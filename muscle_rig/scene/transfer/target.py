"""Which objects give and take a transfer, and the target as arrays. Its frame is the world, with bones at rest."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, Ints
from ...core.errors import RigError
from ...core.geometry.alignment import transformed
from ...core.geometry.surface import Surface
from ...core.progress import Steps
from ...core.transfer.transferring import BareFace
from ...core.worker.process import Runner
from ..blender.meshes import is_display, mesh_of, triangles
from ..blender.mirroring import mirror_of
from ..face import feature_handles
from ..face.binding import Binding
from ..face.masking import without_hidden_pieces
from ..face.parts import neighbours, objection
from ..face.placement import lineage, rest_matrix
from ..face.sample_face import add_sample_face
from ..face.shape_keys import key_blocks, rest_values, shaped_basis
from ..face.skinning import inverse
from ..face.vetting import check_part, check_whole
from ..rig.corrections import EXCLUDED, choose_parts, chosen_roles
from ..rig.precomputing import Surveyed, surveyed
from ..rig.rigged import face_of, properties


@dataclass(frozen=True)
class TargetObjects:
    parts: list[Object]  # the face first
    starts: Ints  # (P + 1,): where each part's vertices begin
    to_frame: Floats  # (P, 4, 4), from each part's local space


def source_name(name: str, target: Object) -> str:
    """Without one, that of the other selected mesh that has shape keys; empty for the sample face."""
    keyed = [obj for obj in bpy.context.selected_objects if obj != target and obj.type == "MESH" and key_blocks(obj)]
    if not name and len(keyed) > 1:
        raise RigError("Several faces could be the source. Choose one under Transfer, or select only one.")
    return name or next((obj.name for obj in keyed), "")


@contextmanager
def chosen_source(name: str, target: Object) -> Iterator[Object]:
    if name := source_name(name, target):
        yield _find_source(name, target)
    else:
        with the_sample(target) as sample:
            yield sample


@contextmanager
def the_sample(target: Object) -> Iterator[Object]:
    """It is in the scene only meanwhile, well clear of the target."""
    sample, corners = add_sample_face(), _corners(target)
    try:
        sample.location = corners.max(axis=0) + np.ptp(corners, axis=0).max() + 1
        bpy.context.view_layer.update()
        yield sample
    finally:
        materials = set(mesh_of(sample).materials)
        bpy.data.batch_remove({sample, sample.data})
        bpy.data.batch_remove([material for material in materials if not material.users])


def _find_source(name: str, target: Object) -> Object:
    source = bpy.context.scene.objects.get(name)
    if source is None:
        raise RigError(f'The scene has no object "{name}". Choose a face with shape keys as the source.')
    if source.type != "MESH":
        raise RigError(f'The source "{name}" is not a mesh. Choose a face with shape keys.')
    if target in (source, face_of(source)) or source.data == target.data:
        raise RigError(f'"{name}" is both the source and the target. Select the face that is to get the keys.')
    if not key_blocks(source):
        raise RigError(f'The source "{name}" has no shape keys. Choose a face that has, and select the one without.')
    return source


def divide_parts(source: Object, target: Object) -> tuple[list[Object], list[Object]]:
    """The objects of each face. The two may stand in the same place, so kinship counts before place does."""
    check_part(target)
    rules = [rule for rule in properties(target).parts if rule.object] if target.is_property_set("muscle_rig") else []
    excluded = {rule.object for rule in rules if rule.role == EXCLUDED and not rule.vertex_group}
    if target.is_property_set("muscle_rig") and properties(target).colliders:
        excluded.update(properties(target).colliders.all_objects)
    listed = [rule.object for rule in rules if rule.object.users_collection]
    own = [
        part
        for part in choose_parts(source)
        if part == source or not (part == target or part in listed or _is_kin(part, target, source))
        if key_blocks(part) or _is_kin(part, source, target)
    ]
    inside = [
        other
        for other in bpy.context.view_layer.objects
        if other.type == "MESH" and not (other.hide_render or other.hide_viewport)
        if not (is_display(other) or _is_kin(other, source, target))
        if face_of(other) in (other, target) and _lies_within(other, target) and not objection(other)
        if not (other.library or mesh_of(other).library or mirror_of(other))
    ]
    others = (part for part in dict.fromkeys(listed + inside) if part != target and part not in {*own, *excluded})
    return own, [target, *sorted(others, key=lambda part: part.name_full)]


def read_target(
    parts: list[Object], model_path: str, points: Mapping[str, Floats] | None = None
) -> tuple[BareFace, TargetObjects]:
    """points: feature points in the face's local space, in place of those that the artist has moved."""
    face = parts[0]
    check_whole(parts)
    for part in parts:
        check_part(part)
        inverse(rest_matrix(part), part)
    build = rest_values(face, bpy.context.evaluated_depsgraph_get())
    objects = TargetObjects(
        parts, np.cumsum([0] + [len(mesh_of(part).vertices) for part in parts]), np.array([*map(rest_matrix, parts)])
    )
    laid = list(zip(parts, objects.to_frame, objects.starts))
    mesh = Surface(
        np.concatenate([transformed(matrix, shaped_basis(part, build)) for part, matrix, _ in laid]),
        np.concatenate([without_hidden_pieces(p, triangles(mesh_of(p), matrix)) + start for p, matrix, start in laid]),
    )
    points = feature_handles.moved_points(face) if points is None else points
    placed = {name: transformed(objects.to_frame[0], point) for name, point in points.items()}
    roles = chosen_roles(parts, cast(Binding, objects)) if face.is_property_set("muscle_rig") else None
    return BareFace(mesh, int(objects.starts[1]), placed, roles, model_path), objects


def keep_apart(target: Object, sources: list[Object]) -> None:
    """Build would take a source that stands inside the target, with keys of the same names, for a part of it."""
    for part in set(neighbours(target)) & set(sources):
        if all(rule.object != part for rule in properties(target).parts):
            rule = properties(target).parts.add()
            rule.object, rule.role = part, EXCLUDED


def _is_kin(part: Object, face: Object, other: Object) -> bool:
    """Whether parenting ties the part more closely to the face than to the other."""
    line = set(lineage(part))
    return len(line & set(lineage(face))) > len(line & set(lineage(other)))


def _lies_within(part: Object, face: Object) -> bool:
    """In its box or a little beyond, as teeth and eyes behind a mask are; and much smaller than it."""
    own, box = _corners(part), _corners(face)
    size = np.ptp(box, axis=0).max()
    inside = (own > box.min(0) - 0.3 * size).all() and (own < box.max(0) + 0.3 * size).all()
    return bool(inside and np.ptp(own, axis=0).max() < 0.8 * size)


def _corners(obj: Object) -> Floats:
    corners: Sequence[Sequence[float]] = [tuple(corner) for corner in obj.bound_box]
    return transformed(np.array(obj.matrix_world), np.array(corners))


def surveyed_source(parts: list[Object], run: Runner) -> Steps[Surveyed]:
    try:
        return (yield from surveyed(parts, run))
    except RigError as error:
        raise RigError(f'The source "{parts[0].name}" cannot be used. {error}') from error
