"""An object's rig: finding it, loading it and replacing it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ..core.anatomy.morphs import Morphs
from ..core.arrays import Floats
from ..core.errors import RigError
from ..core.geometry.surface import Surface
from ..core.pose import Pose
from ..core.rig import Rig
from . import storage
from .binding import Binding
from .meshes import is_display, transformed
from .poses import read_pose, read_props


@dataclass(frozen=True)
class Built:
    rig: Rig
    binding: Binding
    keys_hash: str  # of the keys as they were when last read
    build_id: str  # of all that Build was given; it outlives edits of the keys


@dataclass(frozen=True)
class Rigged:
    """A face with its rig, whether stored or still in the making."""

    parts: list[Object]  # the face first
    built: Built

    @property
    def face(self) -> Object:
        return self.parts[0]

    def pose(self, depsgraph: Depsgraph, with_props: bool = True) -> Pose:
        """The pose at the depsgraph's time, in the canonical frame."""
        rig, to_canonical = self.built.rig, self.built.rig.survey.to_canonical
        raw = read_pose(self.parts, self.built.binding, depsgraph)
        motions = np.tile(np.eye(4), (len(raw.bones), 1, 1))
        motions[:, :3] = raw.bones
        bones = (to_canonical @ motions @ np.linalg.inv(to_canonical))[:, :3]
        muscles = properties(self.face.evaluated_get(depsgraph)).muscles
        extras = {muscle.name: muscle.extra_activation for muscle in muscles}
        props = read_props(properties(self.face).colliders, raw, depsgraph) if with_props else ()
        return Pose(
            raw.weights,
            bones,
            np.array([extras.get(name, 0.0) for name in rig.muscles.names]),
            tuple(Surface(transformed(to_canonical, prop.vertices), prop.triangles) for prop in props),
        )

    def to_world(self, depsgraph: Depsgraph) -> Floats:
        """From the canonical frame to the world, with the head's motion; (4, 4)."""
        raw = read_pose(self.parts, self.built.binding, depsgraph)
        return raw.to_world @ np.linalg.inv(self.built.rig.survey.to_canonical)

    def from_canonical(self) -> Floats:
        """To each part's local space at rest, (P, 4, 4)."""
        return np.linalg.inv(self.built.rig.survey.to_canonical @ self.built.binding.to_face)


def properties(obj: Object) -> Any:
    return obj.muscle_rig  # type: ignore[attr-defined]


def is_rigged(obj: Object) -> bool:
    # Merely reading the properties would add them to the object.
    return obj.is_property_set("muscle_rig") and properties(obj).stored_rig is not None


def rigged_faces(objects: Iterable[Object]) -> list[Object]:
    return [obj for obj in objects if is_rigged(obj)]


def face_of(obj: Object | None) -> Object | None:
    """The face that a part, one of our own objects or a skeleton belongs to; otherwise the object itself."""
    if obj is None or is_rigged(obj):
        return obj
    if is_display(obj):
        return obj.parent or obj
    if obj.type == "ARMATURE":  # it is the active object for as long as the animator poses
        faces = rigged_faces(obj.children)
        return faces[0] if len(faces) == 1 else obj
    owner = properties(obj).face if obj.is_property_set("muscle_rig") else None
    return owner if owner and owner.users_collection and obj in own_parts(owner) else obj


def own_parts(face: Object) -> list[Object]:
    """The face, and the other parts that are still its own: a copy of the head alone has none."""
    others = (member.object for member in properties(face).members)
    return [face, *(part for part in others if part and properties(part).face == face)]


def check_rigged(face: Object) -> None:
    if not is_rigged(face):
        raise RigError(f'"{face.name}" has no rig yet. Press Build first.')


def load_rigged(face: Object) -> Rigged:
    check_rigged(face)
    check_versions(face)
    built = storage.load(properties(face).stored_rig, Built)
    parts = own_parts(face)
    if len(parts) != len(built.binding.to_face) or not all(part.users_collection for part in parts):
        raise RigError(f'A part of "{face.name}" was deleted, or was not duplicated with it. Build again.')
    return Rigged(parts, built)


def load_morphs(face: Object) -> Morphs | None:
    stored = properties(face).stored_morphs
    return storage.load(stored, Morphs) if stored else None


def check_versions(face: Object) -> None:
    data = properties(face)
    for stored in (data.stored_rig, data.stored_morphs, data.frame_store):
        storage.check_version(stored)


def check_editable(parts: Iterable[Object]) -> None:
    for part in parts:
        if part.library:
            raise RigError(f'"{part.name}" is linked from a library. Use Object > Library Override > Make first.')


def save_rig(face: Object, built: Built | None, morphs: Morphs | None) -> None:
    """Each is stored only if it is not the one that `load_rigged` or `load_morphs` gave."""
    data = properties(face)
    for name, label, value, hint in (("stored_rig", "rig", built, Built), ("stored_morphs", "morphs", morphs, Morphs)):
        old: Mesh | None = getattr(data, name)
        if value is None or old is None or not storage.holds(old, value):
            setattr(data, name, None if value is None else storage.store(label, value, hint))
            storage.release(old)
