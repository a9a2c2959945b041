"""The scene's frames: visiting them, and seeing some objects at any of them without changing the scene."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.progress import Progress, Steps
from ..session import session
from .keyframes import all_curves

LAST_FRAME = 1_048_574  # Blender's own limit
_STAND_IN = ".Muscle Rig stand-in"
_EARTH = 9.81


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def time_stretch(scene: Scene) -> float:
    """Scene frames for each frame of the animation."""
    return scene.render.frame_map_new / scene.render.frame_map_old


def time_of(scene: Scene) -> float:
    return scene.frame_current + scene.frame_subframe


def go_to(scene: Scene, time: float) -> None:
    scene.frame_set(math.floor(time), subframe=time % 1)


def visit_frames(scene: Scene, frames: Sequence[int], visit: Callable[[int], None]) -> Steps[None]:
    """Afterwards the scene is back at its own frame."""
    now = time_of(scene)
    with session.unwatched():
        try:
            for done, frame in enumerate(frames):
                yield Progress(done / len(frames), f"Reading frame {frame}")
                scene.frame_set(frame)
                try:
                    visit(frame)
                except RigError as error:
                    raise RigError(f"At frame {frame}: {error}") from error
        finally:
            go_to(scene, now)


@contextmanager
def stand_in(
    meshes: Iterable[Object], scene: Scene, posed: Iterable[Object] = (), coarse: Collection[Object] = ()
) -> Iterator[Callable[[float], Depsgraph]]:
    """Evaluates these meshes at a time, hidden or not and without Simplify. It writes nothing back to them.

    posed: others, of which only the place, the keys' values and the bones are wanted. Their meshes, which take nearly
    all the time, are evaluated only if another object follows them.
    coarse: those whose Subdivision does not matter. It is left out, unless Simplify would change something else too.
    """
    other, lattice = bpy.data.scenes.new(_STAND_IN), bpy.data.lattices.new(_STAND_IN)
    viewer = bpy.data.objects.new(_STAND_IN, lattice)  # an empty takes no modifier

    def at(time: float) -> Depsgraph:
        go_to(other, time)
        return other.view_layers[0].depsgraph

    try:
        for name in ("fps", "fps_base", "frame_map_old", "frame_map_new"):
            setattr(other.render, name, getattr(scene.render, name))
        other.gravity, other.use_gravity = scene.gravity, scene.use_gravity
        other.unit_settings.scale_length = scene.unit_settings.scale_length
        other.render.simplify_subdivision, other.render.use_simplify = 0, bool(coarse)
        other.collection.objects.link(viewer)
        # Editing a driver sets the context's scene to its frame again, which drops all that is not keyframed yet.
        with bpy.context.temp_override(scene=other):
            _depend(viewer, list(meshes), list(posed))
        with session.unwatched():
            needed = {data.original for data in at(time_of(scene)).ids if isinstance(data, Object)} if coarse else set()
            if any(map(has_levels, needed.difference(coarse))):
                other.render.use_simplify = False
            yield at
    finally:
        bpy.data.batch_remove([viewer, lattice, other])


def _depend(viewer: Any, meshes: list[Object], posed: list[Any]) -> None:
    """Blender evaluates whatever a visible object depends on, and no more."""
    driver = viewer.driver_add("location", 0).driver
    driver.type = "SUM"
    for kind, obj in [*(("SHRINKWRAP", obj) for obj in meshes), *(("COPY_TRANSFORMS", obj) for obj in posed)]:
        constraint = viewer.constraints.new(kind)
        constraint.target, constraint.influence = obj, 0
    for obj in meshes:  # for its own properties, which come only with its mesh
        read = driver.variables.new().targets[0]
        read.id, read.data_path = obj, "pass_index"
    for keys in filter(None, (obj.data.shape_keys for obj in posed)):
        read = driver.variables.new().targets[0]
        read.id_type = "KEY"
        read.id, read.data_path = keys, "eval_time"
    for armature in {m.object for obj in posed for m in obj.modifiers if m.type == "ARMATURE" and m.object}:
        modifier = viewer.modifiers.new("", "ARMATURE")
        modifier.object, modifier.use_bone_envelopes = armature, True  # so that it needs every bone
    for lattice in {m.object for obj in posed for m in obj.modifiers if m.type == "LATTICE" and m.object}:
        viewer.modifiers.new("", "LATTICE").object = lattice


def has_levels(obj: Object) -> bool:
    """Whether a render or Simplify may change its shape."""
    return any(modifier.type in ("SUBSURF", "MULTIRES", "SCREW", "NODES") for modifier in obj.modifiers)


def is_stand_in(depsgraph: Depsgraph) -> bool:
    return depsgraph.scene.name.startswith(_STAND_IN)


def has_time(depsgraph: Depsgraph) -> bool:
    """Whether no slider is waiting."""
    return bpy.app.background or depsgraph.mode == "RENDER" or is_stand_in(depsgraph)


def scene_gravity(depsgraph: Depsgraph) -> Floats:
    """In g. Blender leaves gravity at 9.81 units whatever a unit is, and only some artists then correct it."""
    scene = depsgraph.scene_eval
    gravity, unit = np.array(scene.gravity) * scene.use_gravity / _EARTH, scene.unit_settings.scale_length
    size = max(float(np.linalg.norm(gravity)), 1e-9)
    return gravity * min(1, unit, key=lambda scale: abs(math.log(size * scale)))


def has_animated_gravity(scene: Scene) -> bool:
    """A stand-in has only its present value."""
    return any(curve.data_path in ("gravity", "use_gravity") for curve in all_curves(scene))


def needs_own_scene(depsgraph: Depsgraph) -> bool:
    """Whether what a stand-in evaluates moves otherwise in the scene."""
    return has_scene_driver(depsgraph) or any(getattr(data.original, "rigid_body", None) for data in depsgraph.ids)


def has_scene_driver(depsgraph: Depsgraph) -> bool:
    """Such a driver reads the wrong scene, or the wrong time, in a stand-in."""
    animations = filter(None, (getattr(data.original, "animation_data", None) for data in depsgraph.ids))
    return any(
        "bpy." in driver.expression
        or any(own.type == "CONTEXT_PROP" or isinstance(own.targets[0].id, Scene) for own in driver.variables)
        for driver in (curve.driver for animation in animations for curve in animation.drivers)
    )
