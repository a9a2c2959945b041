"""An object's rig: finding it, loading it and replacing it."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.anatomy.morphs import Morphs
from ...core.arrays import Floats
from ...core.cache.formats import FRAMES
from ...core.errors import RigError
from ...core.face.pose import Pose
from ...core.face.upright import gravity_change
from ...core.geometry.alignment import transformed
from ...core.geometry.surface import Surface
from ..blender import storage
from ..blender.keyframes import all_curves
from ..blender.meshes import gather, is_display, mesh_of
from ..blender.timeline import scene_gravity, stand_in, time_of
from ..data.rig_formats import MORPHS, RIG, WRINKLES
from ..face import bends
from ..face.binding import Built
from ..face.deformations import skin_stage
from ..face.lightening import unfollowed
from ..face.limbs import body_meshes
from ..face.poses import is_collapsed, read_pose, read_props, read_weights
from ..face.props import prop_objects
from ..face.renamed_keys import former_names
from ..session import is_main_thread, session
from . import touching

StandIn = AbstractContextManager[Callable[[float], Depsgraph]]


@dataclass(frozen=True)
class Rigged:
    """A face with its rig, whether stored or still in the making."""

    parts: list[Object]  # the face first
    built: Built
    cast: "list[Rigged] | None" = field(default=None, kw_only=True)  # those that touch, if not as the scene has them

    @property
    def face(self) -> Object:
        return self.parts[0]

    def pose(self, depsgraph: Depsgraph, with_props: bool = True) -> Pose:
        """The pose at the depsgraph's time, in the canonical frame. It has no history."""
        return self.placed_pose(depsgraph, with_props)[0]

    def placed_pose(self, depsgraph: Depsgraph, with_props: bool = True) -> tuple[Pose, Floats]:
        """And `to_world`, which is 0 while the head is scaled to nothing."""
        rig, to_canonical = self.built.rig, self.built.rig.survey.to_canonical
        data, binding = properties(self.face.evaluated_get(depsgraph)), self.built.binding
        added = dict(zip(data.muscles.keys(), gather(data.muscles, "extra_activation", np.float32).tolist()))
        extras = np.array([added.get(name, 0.0) for name in rig.muscles.names])
        motions = np.tile(np.eye(4), (len(binding.bone_names), 1, 1))
        if is_collapsed(self.parts, binding, depsgraph):  # no bone or prop has a place beside it
            return Pose(read_weights(self.parts, binding, depsgraph), motions[:, :3], extras), np.zeros((4, 4))
        raw = read_pose(self.parts, binding, depsgraph)
        motions[:, :3] = raw.bones
        bones = (to_canonical @ motions @ np.linalg.inv(to_canonical))[:, :3]
        props = read_props(properties(self.face).colliders, raw, depsgraph) if with_props else ()
        placed = tuple(Surface(transformed(to_canonical, prop.vertices), prop.triangles) for prop in props)
        weight = properties(self.face).gravity
        change = gravity_change(to_canonical, raw.to_world, scene_gravity(depsgraph)) if weight else None
        air = data.air if properties(self.face).living else 0.0
        pose = Pose(raw.weights, bones, extras, placed, None if change is None else weight * change, air)
        to_world = raw.to_world @ np.linalg.inv(to_canonical)
        if self.can_bend:
            made_from = self.built.build_id, self.built.keys_hash, bends.layout(self.parts)
            reader = session.of(self.face).remember(
                "bends", lambda: bends.BendReader(self.parts, self.built), made_from
            )
            pose = reader.bent(self.parts, pose, to_world, depsgraph)
        return self._touched(pose, to_world, depsgraph) if with_props and self.company else pose, to_world

    @cached_property
    def company(self) -> "list[Rigged]":
        """Itself, and the other characters that it may touch. Empty if it touches none, nor its own limbs."""
        if self.cast is not None:
            others = [other for other in self.cast if other.face != self.face]
            return [self, *others] if len(others) < len(self.cast) else []
        return [self, *load_touching(_sharing_scenes(self.face))] if is_touching(self.face) else []

    @cached_property
    def body(self) -> list[Object]:
        """The meshes that may have its limbs. A collider is felt as that, and another face as a head."""
        colliders, meshes = self.colliders(), body_meshes(self.face)
        return [obj for obj in meshes if obj not in colliders and (obj == self.face or not is_rigged(obj))]

    def limb_objects(self) -> list[Object]:
        """Its own and the others'."""
        return [obj for rigged in self.company for obj in touching.limbs(rigged)]

    def company_objects(self) -> list[Object]:
        """Those whose places, keys and bones a touch is read from."""
        parts = (part for other in self.company[1:] for part in _enabled_parts(other.face))
        return [*dict.fromkeys([*parts, *self.limb_objects()])]

    def sees_company(self, depsgraph: Depsgraph) -> bool:
        needed = *(other.face for other in self.company[1:]), *self.limb_objects()
        return all(obj.evaluated_get(depsgraph).is_evaluated for obj in needed)

    def _touched(self, pose: Pose, to_world: Floats, depsgraph: Depsgraph) -> Pose:
        if self.sees_company(depsgraph) or not is_main_thread():
            return touching.touched(self, pose, to_world, depsgraph)
        with stand_in([], depsgraph.scene, self.company_objects()) as at:
            return touching.touched(self, pose, to_world, at(time_of(depsgraph.scene)))

    @property
    def can_bend(self) -> bool:
        return self.built.binding.sees_bends and any(map(bends.can_bend, self.parts))

    def colliders(self) -> list[Object]:
        collection = properties(self.face).colliders
        return prop_objects(obj for obj in collection.all_objects if obj not in self.parts) if collection else []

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


def shot_faces(scene: Scene) -> list[Object]:
    """The built faces that the scene can keep frames of. Quick enough for every redraw."""
    return [face for face in rigged_faces(scene.objects) if not face.library]


def linked_faces(objects: Iterable[Object]) -> list[Object]:
    """The built faces without an override: among these objects, or in a collection that one is an instance of."""
    shown = (own for obj in objects for own in (obj, *getattr(obj.instance_collection, "all_objects", ())))
    return [face for face in dict.fromkeys(rigged_faces(shown)) if face.library]


def can_touch(face: Object) -> bool:
    return bool(properties(face).touch and properties(face).contact)


def is_touching(face: Object) -> bool:
    """Older files and scripts keep their results, until Simulate Shot has had the face."""
    return is_rigged(face) and properties(face).is_in_shot and can_touch(face)


def load_touching(faces: Iterable[Object]) -> list[Rigged]:
    loaded = []
    for face in filter(is_touching, faces):
        with suppress(RigError):  # it shows no frames itself, and says why
            loaded.append(load_rigged(face))
    return loaded


def _sharing_scenes(face: Object) -> list[Object]:
    casts = (shot_faces(scene) for scene in bpy.data.scenes)
    return [*dict.fromkeys(other for cast in casts if face in cast for other in cast if other != face)]


def face_of(obj: Object | None) -> Object | None:
    """The face that a part, one of our own objects or a skeleton belongs to; otherwise the object itself."""
    if obj is None or is_rigged(obj):
        return obj
    if is_display(obj):
        return obj.parent or obj
    if linked := linked_faces([obj]):  # so that whoever has linked a character is told what it still needs
        return linked[0]
    if obj.type == "ARMATURE":  # it is the active object for as long as the animator poses
        faces = rigged_faces(obj.children)
        return faces[0] if len(faces) == 1 else obj
    owner = properties(obj).face if obj.is_property_set("muscle_rig") else None
    return owner if owner and owner.users_collection and obj in own_parts(owner) else obj


def own_parts(face: Object) -> list[Object]:
    """The face, and the other parts that are still its own: a copy of the head alone has none."""
    others = (member.object for member in properties(face).members)
    return [face, *(part for part in others if part and properties(part).face == face)]


def stand_in_for(face: Object, scene: Scene, with_props: bool = True) -> StandIn:
    """In which the face's pose can be read at any time."""
    meshes = prop_objects(getattr(properties(face).colliders, "all_objects", ()) if with_props else ())
    props = [obj for obj in meshes if obj.users_scene or not face.users_scene]  # an instance brings its own
    return stand_in_with(_enabled_parts(face), props, scene, company_of(face) if with_props else [])


def company_of(face: Object) -> list[Object]:
    """`Rigged.company_objects`; none for a face that cannot be loaded."""
    with suppress(RigError):
        return load_rigged(face).company_objects() if is_touching(face) else []
    return []


def _enabled_parts(face: Object) -> list[Object]:
    return [part for part in own_parts(face) if face.hide_viewport or not part.hide_viewport]


def stand_in_with(parts: list[Object], props: list[Object], scene: Scene, company: Iterable[Object] = ()) -> StandIn:
    """parts: the face first. Its mesh is evaluated only if its own properties are animated, or a driver reads them."""
    props = [obj for obj in props if obj not in parts]
    is_animated = any(curve.data_path.startswith("muscle_rig.") for curve in all_curves(parts[0]))
    is_subdivided = any(modifier.type in ("SUBSURF", "MULTIRES") for part in parts for modifier in part.modifiers)
    posed = dict.fromkeys([*parts, *company])
    return stand_in(parts[:1] * is_animated + props, scene, posed, unfollowed(parts) if is_subdivided else ())


def check_rigged(face: Object) -> None:
    if not is_rigged(face):
        raise RigError(f'"{face.name}" has no rig yet. Press Build first.')


def load_rigged(face: Object) -> Rigged:
    check_rigged(face)
    check_versions(face)
    built = storage.load(properties(face).stored_rig, RIG)
    parts = own_parts(face)
    if len(parts) != len(built.binding.to_face) or not all(part.users_collection for part in parts):
        raise RigError(f'A part of "{face.name}" was deleted, or was not duplicated with it. Build again.')
    names = tuple(tuple(keys.key_blocks.keys()) for part in parts if (keys := mesh_of(part).shape_keys))
    made_from = storage.content_id(properties(face).stored_rig), names
    former = session.of(face).remember("former names", lambda: former_names(parts, built), made_from)
    return Rigged(parts, replace(built, binding=replace(built.binding, former_names=former)))


def load_morphs(face: Object) -> Morphs | None:
    stored = properties(face).stored_morphs
    return storage.load(stored, MORPHS) if stored else None


def content_ids(face: Object) -> tuple[str, ...]:
    """They change with the stored rig and its morphs."""
    return tuple(
        storage.content_id(mesh) for mesh in (properties(face).stored_rig, properties(face).stored_morphs) if mesh
    )


def check_versions(face: Object) -> None:
    data = properties(face)
    frames = data.frame_store, data.bake_made_from, data.report_made_from
    for stored, format in ((data.stored_rig, RIG), (data.stored_morphs, MORPHS), *((own, FRAMES) for own in frames)):
        storage.check_version(stored, format, face.name)
    for modifier in filter(skin_stage, face.modifiers):
        storage.check_version(modifier.node_group, WRINKLES, face.name)


def check_editable(parts: Iterable[Object]) -> None:
    for part in parts:
        if part.library:
            raise RigError(f'"{part.name}" is linked from a library. Use Object > Library Override > Make first.')


def check_local(face: Object) -> None:
    if face.override_library:
        raise RigError(f'"{face.name}" is a library override. Do this in the file that it is linked from.')


def save_rig(face: Object, built: Built, morphs: Morphs | None) -> None:
    """Each is stored only if it is not the one that `load_rigged` or `load_morphs` gave."""
    data = properties(face)
    if getattr(storage.loaded(data.stored_rig), "rig", None) is not built.rig:
        storage.replace(data, "stored_rig", built, RIG)
    if morphs is None or storage.loaded(data.stored_morphs) is not morphs:
        storage.replace(data, "stored_morphs", morphs, MORPHS)
