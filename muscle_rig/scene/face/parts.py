"""Which objects make up one face."""

import bpy
from bpy.types import Object

from ...core.errors import RigError
from ..blender.meshes import is_display, mesh_of
from .placement import skeleton
from .surroundings import Head, is_related
from .vetting import check_face, check_part


def find_parts(obj: Object | None) -> list[Object]:
    """The object, then the teeth, eyes, lashes and the like that belong to it, by name."""
    face = check_face(obj)
    return [face, *(part for part in neighbours(face) if not objection(part))]


def neighbours(face: Object) -> list[Object]:
    """The objects that belong to the face, whether or not we can read them."""
    others = candidates(face)
    return sorted(filter(Head(face).holds, others), key=lambda part: part.name_full) if others else []


def candidates(face: Object) -> list[Object]:
    """The meshes that are shown, and are neither another character's nor colliders."""
    has_settings = "muscle_rig" in face.bl_rna.properties and face.is_property_set("muscle_rig")
    colliders = face.muscle_rig.colliders if has_settings else None  # type: ignore[attr-defined]
    excluded = {face, *(colliders.all_objects if colliders else ())}
    return [
        other
        for other in bpy.context.evaluated_depsgraph_get().view_layer.objects
        if other not in excluded and other.type == "MESH" and len(mesh_of(other).polygons)
        if not (is_display(other) or other.hide_render or other.hide_viewport or _wraps(other, face))
        if is_related(other, face) or not (other.parent or skeleton(other))
    ]


def objection(part: Object) -> str:
    """Why the object cannot be a part, or nothing."""
    try:
        check_part(part)
    except RigError as error:
        return str(error)
    return ""


def continues(other: Object, face: Object) -> bool:
    """Whether the two are one skin that was separated along a seam."""
    head = Head(face)
    return head.is_continued_by(head.surface_of(other))


def _wraps(other: Object, face: Object) -> bool:
    """Whether a modifier makes it follow the face, and so the correction, already."""
    return any(
        face == (getattr(modifier, "target", None) or getattr(modifier, "object", None))
        for modifier in other.modifiers
        if modifier.type in ("SURFACE_DEFORM", "MESH_DEFORM", "SHRINKWRAP")
    )
