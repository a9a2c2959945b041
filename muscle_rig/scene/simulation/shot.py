"""Gathers a result for each pose of a shot: from the .blend, from a cache folder, or from the solver."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import Depsgraph, Scene

from ...core.anatomy.morphs import Morphs
from ...core.cache.folder import FrameCache, Lack
from ...core.cache.formats import CachedFrame
from ...core.cache.index import STALE, FrameIndex
from ...core.cache.plan import Plan
from ...core.errors import RigError
from ...core.face.pose import Pose
from ...core.frame_ranges import describe_frames
from ...core.progress import Progress, Steps, within
from ...core.worker import kernels
from ...core.worker.jobs import Solved
from ...core.worker.process import Runner
from ...core.worker.sharing import solve_each
from ..playback import frame_store, staleness
from ..playback.conditions import read_conditions
from ..playback.player import CURRENT
from ..rig import compiling
from ..rig.collider_doubts import collider_doubts
from ..rig.histories import new_recall
from ..rig.rigged import Rigged
from ..rig.settings import read_settings
from .installation import install_frames
from .visiting import visit_poses

_MOST_PROP_BYTES = 2 * 2**30  # in one run: every pose holds its own copy of the colliders


def planned(rigged: Rigged, scene: Scene, frames: range, index: FrameIndex) -> Steps[Plan]:
    """Read the frames' poses. index: of those that are solved already."""
    yield from compiling.loaded()
    span = min(scene.frame_start, frames[0]), max(scene.frame_end, frames[-1])
    plan, recall = Plan(index, read_conditions(rigged, scene), rigged.built.rig, span), new_recall(rigged, scene, span)
    rolled = range(frames.start - recall.behind, frames.stop + recall.ahead)
    coming, waiting = iter(rolled), dict[int, Pose]()  # for the frames after them

    def read(depsgraph: Depsgraph) -> None:
        frame = next(coming)
        pose, to_world = rigged.placed_pose(depsgraph, frame in frames or recall.needs_props)
        if recall.is_needed:
            recall.note(frame, pose, to_world)
            plan.heads |= {frame: to_world[:3]} if frame in frames else {}
        if frame in frames:
            waiting[frame] = pose
        if (ready := frame - recall.ahead) in frames:
            plan.add(ready, replace(waiting.pop(ready), history=recall.history(ready)))
            recall.forget_before(ready)
        frame_store.check_size(rigged, len(plan.unsolved))
        if plan.prop_bytes > _MOST_PROP_BYTES:
            raise RigError("The colliders fill the memory. Simulate fewer frames at a time.")

    yield from visit_poses(rigged, scene, [recall.shown(frame) for frame in rolled], read)
    if recall.jolted:
        plan.warnings.append(
            f"At frames {describe_frames(sorted(recall.jolted))} the head moves more violently than any head could, "
            "so its jiggle was limited. Ease the motion, or set Inertia to 0."
        )
    frame_store.check_size(rigged, len(set((plan.shown() | plan.wanted).values())))
    return plan


class Shot:
    """Nothing changes until `install`, which keeps whatever is finished by then."""

    def __init__(self, rigged: Rigged, scene: Scene, frames: range, folder: Path | None = None) -> None:
        self._rigged, self._scene, self._frames, self._folder = rigged, scene, frames, folder
        self._unwritten: dict[int, list[int]] = defaultdict(list)  # the frames that the cache lacks, by pose
        self._doubts: list[str] = []
        self.lacks: dict[int, Lack] = {}  # by frame
        self.solved_count = 0

    def read(self, renew: bool = False) -> Steps[None]:
        """renew: a cached frame of other physics does not count."""
        rigged, face = self._rigged, self._rigged.face
        self.plan = yield from within(0, 0.5, planned(rigged, self._scene, self._frames, frame_store.load_index(face)))
        self.offsets = dict(enumerate(frame_store.load_offsets(face)))  # by pose
        if self._folder is None:
            return
        self._cache = FrameCache(self._folder, self.plan.conditions, len(frame_store.stored_vertices(rigged)))
        for done, (frame, number) in enumerate(self.plan.wanted.items()):
            yield Progress(0.5 + 0.5 * done / len(self._frames), f"Looking for frame {frame} in the cache")
            found = self._cache.find(frame, self.plan.signatures[number])
            if not isinstance(found, CachedFrame) or (renew and found.slot.is_outdated):
                self.lacks[frame] = found if isinstance(found, Lack) else Lack.OTHER_PHYSICS
                self._unwritten[number].append(frame)
            elif number in self.plan.unsolved:
                self.plan.solved(number, found.slot.converged, found.slot.contact_resolved, found.slot.physics)
                self.offsets[number] = found.offsets

    def simulate(self, morphs: Morphs, run: Runner, first: int | None = None) -> Steps[None]:
        """Each frame that the cache lacks is written as soon as it is solved. first: a frame to begin with."""
        yield from within(0, 0.05, self.read(renew=True))
        self._doubts = list(collider_doubts(self._rigged, bpy.context.evaluated_depsgraph_get()))
        for number in self._unwritten.keys() & self.plan.slots.keys():
            self._write(number)
        urgent = None if first is None else self.plan.wanted.get(first)
        numbers = sorted(self.plan.unsolved, key=lambda number: number != urgent)
        poses = [self.plan.unsolved[number] for number in numbers]
        to_local = frame_store.localiser(self._rigged)

        def keep(done: int, solved: Solved) -> None:
            self.plan.solved(numbers[done], solved.converged, solved.contact_resolved)
            self.offsets[numbers[done]] = to_local(solved.offsets)
            self.solved_count += 1
            self._write(numbers[done])

        if poses:
            rig, settings = self._rigged.built.rig, read_settings(self._rigged)
            yield from within(0.05, 0.05, compiling.compiled(kernels.SOLVER))
            yield from within(0.05, 1, solve_each(run, rig, morphs, settings, poses, keep))

    def is_solved(self, frame: int) -> bool:
        return bool(self.solved_count) and self.plan.wanted.get(frame) in self.plan.slots

    def finished(self) -> list[int]:
        shown = self.plan.shown()
        return [frame for frame in self._frames if shown.get(frame, STALE) != STALE]

    def summary(self) -> str:
        rest = f" Stopped with {len(self.plan.unsolved)} to go: Simulate goes on from there." * bool(self.plan.unsolved)
        return f"Simulated frames {describe_frames(self.finished())}; poses solved: {self.solved_count}.{rest}"

    def install(self) -> list[str]:
        """Show the finished frames. Returns what the artist should know of them."""
        finished, (index, kept) = self.finished(), self.plan.index()
        states = staleness.states_by_frame(self._rigged.face) | dict.fromkeys(finished, CURRENT)
        install_frames(self._rigged, index, [self.offsets[number] for number in kept], states, self._scene, finished)
        return [*self._doubts, *self.plan.warnings, *index.troubles(finished)]

    def describe_lacks(self, frames: list[int]) -> Iterator[str]:
        for lack in Lack:
            if some := [frame for frame in frames if self.lacks[frame] == lack]:
                yield f"Frames {describe_frames(some)} {lack.value}."

    def _write(self, number: int) -> None:
        for frame in self._unwritten.get(number, ()):
            try:
                self._cache.write(frame, self.plan.slots[number], self.offsets[number])
            except RigError as error:
                raise RigError(f"{error} The frames that are in the cache are kept, and a rerun skips them.") from error
