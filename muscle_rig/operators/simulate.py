"""Simulate: solve the frames that have no current result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.props import IntProperty
from bpy.types import Object, Scene

from ..core.anatomy.morphs import Morphs
from ..core.arrays import Floats
from ..core.errors import RigError
from ..core.progress import Progress, Steps
from ..core.worker.sharing import solve_all
from ..scene import frame_store, staleness
from ..scene.collider_doubts import collider_doubts
from ..scene.conditions import read_conditions
from ..scene.frame_index import FrameIndex, Plan, Slot, describe_frames
from ..scene.installation import install_frames, install_rig
from ..scene.player import CURRENT
from ..scene.rigged import Rigged, load_morphs, load_rigged
from ..scene.settings import read_settings
from .base import LongOperator, NeedsRig, Runner, within
from .precompute import precomputed

LAST_FRAME = 1_048_574  # Blender's own limit
_MOST_FRAMES = 100_000  # in one run
_MOST_PROP_BYTES = 2 * 2**30  # likewise: every pose holds its own copy of the colliders


@dataclass(frozen=True)
class Shot:
    frames: range
    index: FrameIndex
    offsets: list[Floats]  # of each of the index's slots
    solved_count: int
    doubts: list[str]


def frame_argument(name: str) -> Any:
    description = "The scene's own if not given"
    return IntProperty(name=name, description=description, min=-LAST_FRAME, max=LAST_FRAME, options={"SKIP_SAVE"})


class Simulate(NeedsRig, LongOperator):
    bl_idname = "muscle_rig.simulate"
    bl_label = "Simulate"
    bl_description = "Solve the scene's frames. Those whose result is still current are kept"

    frame_start: frame_argument("Start")
    frame_end: frame_argument("End")

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene = bpy.context.scene
        frames = chosen_frames(self, scene)
        rigged, morphs = yield from within(0, 0.05, precomputed(load_rigged(face), load_morphs(face), run))
        shot = yield from within(0.05, 1, simulated(rigged, morphs, scene, frames, run))
        if not face.override_library:  # a copy in the shot file would outlive the next Build in the library
            install_rig(rigged, morphs)
        keep_shot(self, rigged, shot, scene)


def chosen_frames(operator: LongOperator, scene: Scene) -> range:
    given = operator.properties.is_property_set
    start, end = (getattr(operator if given(name) else scene, name) for name in ("frame_start", "frame_end"))
    if end < start:
        raise RigError(f"The last frame, {end}, comes before the first, {start}. Swap them.")
    if end - start >= _MOST_FRAMES:
        raise RigError(f"One run takes at most {_MOST_FRAMES:,} frames, not {end - start + 1:,}. Shorten the range.")
    return range(start, end + 1)


def simulated(rigged: Rigged, morphs: Morphs, scene: Scene, frames: range, run: Runner) -> Steps[Shot]:
    settings = read_settings(rigged)
    plan = Plan(frame_store.load_index(rigged.face), read_conditions(rigged, scene), rigged.built.binding.key_names)
    yield from within(0, 0.05, read_poses(rigged, scene, frames, plan))
    doubts = list(collider_doubts(rigged, bpy.context.evaluated_depsgraph_get()))
    solved = []
    if plan.poses:
        solved = yield from within(0.05, 1, solve_all(run, rigged.built.rig, morphs, settings, plan.poses))
    slots = [Slot(pose, result.converged, result.contact_resolved) for pose, result in zip(plan.signatures, solved)]
    offsets = frame_store.load_offsets(rigged.face) + frame_store.local_offsets(rigged, [s.offsets for s in solved])
    return Shot(frames, plan.index(slots), [offsets[slot] for slot in plan.kept()], len(solved), doubts)


def keep_shot(operator: LongOperator, rigged: Rigged, shot: Shot, scene: Scene) -> None:
    states = staleness.states_by_frame(rigged.face) | dict.fromkeys(shot.frames, CURRENT)
    install_frames(rigged, shot.index, shot.offsets, states, scene)
    operator.report({"INFO"}, f"Simulated frames {describe_frames(shot.frames)}; poses solved: {shot.solved_count}.")
    for trouble in (*shot.doubts, *shot.index.troubles(shot.frames)):
        operator.report({"WARNING"}, trouble)


def read_poses(rigged: Rigged, scene: Scene, frames: range, plan: Plan) -> Steps[None]:
    def read(frame: int) -> None:
        plan.add(frame, rigged.pose(bpy.context.evaluated_depsgraph_get()))
        frame_store.check_size(rigged, len(plan.poses))
        if plan.prop_bytes > _MOST_PROP_BYTES:
            raise RigError("The colliders fill the memory. Simulate fewer frames at a time.")

    yield from visit_frames(scene, frames, read)
    frame_store.check_size(rigged, len(plan.kept()))


def visit_frames(scene: Scene, frames: range, visit: Callable[[int], None]) -> Steps[None]:
    """Afterwards the scene is back at its own frame."""
    now = scene.frame_current, scene.frame_subframe
    with staleness.unwatched():
        try:
            for done, frame in enumerate(frames):
                yield Progress(done / len(frames), f"Reading frame {frame}")
                scene.frame_set(frame)
                try:
                    visit(frame)
                except RigError as error:
                    raise RigError(f"At frame {frame}: {error}") from error
        finally:
            scene.frame_set(now[0], subframe=now[1])
