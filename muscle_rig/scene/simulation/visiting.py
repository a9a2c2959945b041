"""Goes through a shot's frames to read a face's poses, in the quickest way that gives the same."""

from collections.abc import Callable, Sequence

import bpy
from bpy.types import Depsgraph, Scene

from ...core.errors import RigError
from ...core.progress import Progress, Steps
from ..blender.timeline import go_to, has_animated_gravity, needs_own_scene, time_of, visit_frames
from ..face.lightening import lightened
from ..rig.rigged import Rigged, stand_in_with
from ..session import session


def visit_poses(rigged: Rigged, scene: Scene, frames: Sequence[int], read: Callable[[Depsgraph], None]) -> Steps[None]:
    """A window would draw every frame that its scene goes to, so a button's work uses a stand-in where it can."""
    if session.running and _may_stand_in(rigged, scene):
        with session.unwatched():
            with stand_in_with(rigged.parts, rigged.colliders(), scene, rigged.company_objects()) as at:
                if is_enough := not needs_own_scene(depsgraph := at(frames[0])):
                    yield from _visit_unseen(depsgraph, frames, read)
            if is_enough:
                go_to(scene, time_of(scene))  # drops values that were not keyframed, as visiting the frames would
                return
    with lightened([*rigged.parts, *(part for other in rigged.company[1:] for part in other.parts)]):
        yield from visit_frames(scene, frames, lambda _: read(bpy.context.evaluated_depsgraph_get()))


def _visit_unseen(depsgraph: Depsgraph, frames: Sequence[int], read: Callable[[Depsgraph], None]) -> Steps[None]:
    for done, frame in enumerate(frames):
        yield Progress(done / len(frames), f"Reading frame {frame}")
        depsgraph.scene.frame_current = frame  # `frame_set` redraws every window, whatever the scene
        depsgraph.update()
        try:
            read(depsgraph)
        except RigError as error:
            raise RigError(f"At frame {frame}: {error}") from error


def _may_stand_in(rigged: Rigged, scene: Scene) -> bool:
    """A subclass poses the face in the scene itself, and a stand-in would not notice that a part is disabled."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    is_enabled = all(obj.evaluated_get(depsgraph).is_evaluated for obj in (*rigged.parts, *rigged.colliders()))
    return type(rigged) is Rigged and is_enabled and not has_animated_gravity(scene)
