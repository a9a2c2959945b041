"""Gathers a result for each pose of a shot: from the .blend, from a cache folder, or from the solver."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Depsgraph, Scene

from ...core.anatomy.morphs import Morphs
from ...core.cache.folder import FrameCache, Lack
from ...core.cache.formats import CachedFrame
from ...core.cache.index import STALE, FrameIndex
from ...core.cache.plan import Plan
from ...core.cache.rounding import Offsets
from ...core.errors import RigError
from ...core.face.pose import Pose
from ...core.frame_ranges import Intervals, describe_frames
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
from ..rig.histories import Lookback, new_recall
from ..rig.rigged import Rigged
from ..rig.settings import read_settings
from ..session import session
from ..standby.standby import Standby
from . import checking, watcher
from .installation import install_frames, replace_frames
from .visiting import visit_poses

_MOST_FOR_ONE_WORKER = 200  # poses
_MOST_PROP_BYTES = 2 * 2**30  # in one run: every pose holds its own copy of the colliders


def planned(rigged: Rigged, scene: Scene, frames: range, index: FrameIndex, known: Collection[int] = ()) -> Steps[Plan]:
    """Read the frames' poses. index: of those that are solved already. known: frames that need not be read."""
    yield from compiling.loaded()
    span = min(scene.frame_start, frames[0]), max(scene.frame_end, frames[-1])
    plan = Plan(index, read_conditions(rigged, scene), rigged.built.rig, span)
    known = known if (plan.conditions, span) == (index.conditions, index.span) else ()
    recall = Lookback(rigged, scene, span).recall if known else new_recall(rigged, scene, span)
    wanted = np.setdiff1d(frames, [*known])
    near = np.arange(frames.start - recall.behind, frames.stop + recall.ahead)
    near = near[Intervals(wanted, wanted + 1).widened(recall.behind, recall.ahead).holds(near)].tolist()
    unread = set(wanted.tolist())
    rolled = deque(frame for frame in near if frame in unread or frame not in recall)
    waiting = deque[tuple[int, Pose]]()  # for the frames after them

    def read(depsgraph: Depsgraph) -> None:
        frame = rolled.popleft()
        pose, to_world = rigged.placed_pose(depsgraph, frame in unread or recall.needs_props)
        if recall.is_needed:
            recall.note(frame, pose, to_world)
            plan.heads |= {frame: to_world[:3]} if frame in unread else {}
        if frame in unread:
            waiting.append((frame, pose))
        while waiting and (not rolled or waiting[0][0] + recall.ahead < rolled[0]):
            ready, pose = waiting.popleft()
            plan.add(ready, replace(pose, history=recall.history(ready)))
            if not known:
                recall.keep_near(ready)
        frame_store.check_size(rigged, len(plan.unsolved))
        if plan.prop_bytes > _MOST_PROP_BYTES:
            raise RigError("The colliders, bendy bones or lattices fill the memory. Simulate fewer frames at a time.")

    if rolled:
        yield from visit_poses(rigged, scene, [recall.shown(frame) for frame in rolled], read)
    if jolted := sorted(recall.jolted.intersection(frames)):
        plan.warnings.append(
            f"At frames {describe_frames(jolted)} the head moves more violently than any head could, "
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
        self.offsets: dict[int, Offsets] = {}  # by pose
        self.solved_count = 0
        self._known: set[int] = set()

    def skip_known(self) -> None:
        """Read only the frames that may have changed, where a window has followed every edit."""
        face = self._rigged.face
        outdated = frame_store.load_index(face).frames_whose(lambda slot: slot.is_outdated)
        self._known = checking.known_frames(face, self._scene).difference(outdated.tolist())

    def read(self, renew: bool = False) -> Steps[None]:
        """renew: a cached frame of other physics does not count."""
        rigged, face = self._rigged, self._rigged.face
        index = frame_store.load_index(face)
        self.plan = yield from within(0, 0.5, planned(rigged, self._scene, self._frames, index, self._known))
        if not self.is_partial:
            self.offsets = dict(enumerate(frame_store.load_offsets(face)))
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
        pack = frame_store.packer(self._rigged)

        def keep(done: int, solved: Solved) -> None:
            self.plan.solved(numbers[done], solved.converged, solved.contact_resolved)
            self.offsets[numbers[done]] = pack(solved.offsets)
            self.solved_count += 1
            self._write(numbers[done])

        if poses and (standby := self._standby(len(poses))):
            yield from within(0.05, 1, _solve_on(standby, poses, keep))
        elif poses:
            rig, settings = self._rigged.built.rig, read_settings(self._rigged)
            yield from within(0.05, 0.05, compiling.compiled(kernels.SOLVER))
            yield from within(0.05, 1, solve_each(run, rig, morphs, settings, poses, keep))

    @property
    def is_partial(self) -> bool:
        """Whether known frames were skipped."""
        return len(self.plan.wanted) < len(self._frames)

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
        finished, face = self.finished(), self._rigged.face
        if self.is_partial:
            self._install_changed([frame for frame in finished if frame in self.plan.wanted])
        else:
            index, kept = self.plan.index()
            states = staleness.states_by_frame(face) | dict.fromkeys(finished, CURRENT)
            install_frames(
                self._rigged, index, [self.offsets[number] for number in kept], states, self._scene, finished
            )
        return [*self._doubts, *self.plan.warnings, *frame_store.load_index(face).troubles(finished)]

    def describe_lacks(self, frames: list[int]) -> Iterator[str]:
        for lack in Lack:
            if some := [frame for frame in frames if self.lacks[frame] == lack]:
                yield f"Frames {describe_frames(some)} {lack.value}."

    def _standby(self, pose_count: int) -> Standby | None:
        """The face's warm worker, if it would be done sooner than new ones."""
        standby = session.standbys.get(self._rigged.face.session_uid)
        if not (session.running and standby and standby.is_warm and standby.built) or pose_count > _MOST_FOR_ONE_WORKER:
            return None
        is_same = (standby.conditions, standby.built.keys_hash) == (self.plan.conditions, self._rigged.built.keys_hash)
        return standby if is_same else None

    def _install_changed(self, frames: list[int]) -> None:
        face, shown = self._rigged.face, self.plan.shown()
        stored = frame_store.load_index(face).slot_numbers()
        changed = [frame for frame in frames if shown[frame] != stored.get(frame)]
        patch, kept = self.plan.index(only=changed)
        frame_of = {number: frame for frame, number in stored.items()}
        offsets = [
            self.offsets[n] if n in self.offsets else frame_store.stored_at(face, [frame_of[n]])[0] for n in kept
        ]
        with watcher.changing(face, frames):
            if changed:
                replace_frames(self._rigged, patch, offsets, self._scene)
            staleness.mark_current(face, frames)

    def _write(self, number: int) -> None:
        for frame in self._unwritten.get(number, ()):
            try:
                self._cache.write(frame, self.plan.slots[number], self.offsets[number])
            except RigError as error:
                raise RigError(f"{error} The frames that are in the cache are kept, and a rerun skips them.") from error


def _solve_on(standby: Standby, poses: list[Pose], keep: Callable[[int, Solved], None]) -> Steps[None]:
    answers = deque[tuple[int, Solved | RigError]]()
    standby.submit(poses, lambda *answer: answers.append(answer), lambda *answer: answers.append(answer))
    try:
        for done in range(len(poses)):
            while not answers:
                yield Progress(done / len(poses), f"Solving {done + 1} of {len(poses)}")
                standby.step()
            number, answer = answers.popleft()
            if isinstance(answer, RigError):
                raise answer
            keep(number, answer)
    finally:
        standby.cancel()
