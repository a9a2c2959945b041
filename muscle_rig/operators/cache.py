"""Simulate into a cache folder, and play what such a folder holds."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Object, Scene

from ..core.anatomy.morphs import Morphs
from ..core.arrays import Floats
from ..core.errors import RigError
from ..core.progress import Progress, Steps
from ..core.worker import jobs
from ..core.worker.sharing import solve_each
from ..scene import frame_store, staleness
from ..scene.collider_doubts import collider_doubts
from ..scene.conditions import read_conditions
from ..scene.frame_cache import CachedFrame, FrameCache, Lack
from ..scene.frame_index import Plan, Slot, describe_frames
from ..scene.installation import install_frames, install_rig
from ..scene.player import CURRENT
from ..scene.rigged import Rigged, load_morphs, load_rigged, properties
from ..scene.settings import read_settings
from .base import LongOperator, NeedsRig, Runner, within
from .precompute import precomputed
from .simulate import chosen_frames, frame_argument, read_poses


def folder_argument() -> Any:
    return StringProperty(name="Folder", description="The face's Cache Folder if not given", options={"SKIP_SAVE"})


def chosen_folder(given: str, face: Object) -> Path:
    folder = given or properties(face).cache_folder
    if not folder or (folder.startswith("//") and not bpy.data.filepath):
        raise RigError("The cache has no place yet. Save the .blend, or choose a Cache Folder.")
    return Path(bpy.path.abspath(folder)).resolve()


class _CachedShot:
    """Gathers a result for each pose of a shot: from the .blend, from the cache, or from the solver."""

    def __init__(self, rigged: Rigged, scene: Scene, frames: range, folder: Path) -> None:
        self._rigged, self._scene, self._frames = rigged, scene, frames
        index, conditions = frame_store.load_index(rigged.face), read_conditions(rigged, scene)
        self._plan = Plan(index, conditions, rigged.built.binding.key_names)
        self._cache = FrameCache(folder, conditions, len(frame_store.stored_vertices(rigged)))
        # All three by slot number.
        self._slots = dict(enumerate(index.slots))
        self._offsets = dict(enumerate(frame_store.load_offsets(rigged.face)))
        self._unwritten: dict[int, list[int]] = defaultdict(list)
        self.lacks: dict[int, Lack] = {}  # by frame

    def read(self) -> Steps[None]:
        yield from within(0, 0.5, read_poses(self._rigged, self._scene, self._frames, self._plan))
        for done, frame in enumerate(self._frames):
            yield Progress(0.5 + 0.5 * done / len(self._frames), f"Looking for frame {frame} in the cache")
            number = self._plan.number(frame)
            found = self._cache.find(frame, self._plan.signature(number))
            if not isinstance(found, CachedFrame):
                self.lacks[frame] = found
                self._unwritten[number].append(frame)
            elif number not in self._slots:
                self._note(number, found.slot, found.offsets)

    def complete(self, morphs: Morphs, run: Runner) -> Steps[int]:
        """Write each frame that the cache lacks as soon as it is solved. Returns how many poses were."""
        for number in self._unwritten.keys() & self._slots.keys():
            self._write(number)
        unsolved = [number for number in self._unwritten if number not in self._slots]

        def keep(done: int, solved: jobs.Solved) -> None:
            self._note(unsolved[done], solved, frame_store.local_offsets(self._rigged, [solved.offsets])[0])
            self._write(unsolved[done])

        if not unsolved:
            return 0
        poses = [self._plan.pose(number) for number in unsolved]
        rig, settings = self._rigged.built.rig, read_settings(self._rigged)
        return (yield from solve_each(run, rig, morphs, settings, poses, keep))

    def finished(self) -> list[int]:
        return [frame for frame in self._frames if self._plan.number(frame) in self._slots]

    def install(self) -> list[str]:
        """Show the finished frames. Returns what went wrong in their solves."""
        finished = self.finished()
        self._plan.withdraw(set(self._frames).difference(finished))
        kept = self._plan.kept()
        index = self._plan.index_of([self._slots[number] for number in kept])
        states = staleness.states_by_frame(self._rigged.face) | dict.fromkeys(finished, CURRENT)
        install_frames(self._rigged, index, [self._offsets[number] for number in kept], states, self._scene)
        return list(index.troubles(finished))

    def describe(self, frames: list[int]) -> Iterator[str]:
        for lack in Lack:
            if some := [frame for frame in frames if self.lacks[frame] == lack]:
                yield f"Frames {describe_frames(some)} {lack.value}."

    def _note(self, number: int, outcome: Slot | jobs.Solved, offsets: Floats) -> None:
        self._slots[number] = Slot(self._plan.signature(number), outcome.converged, outcome.contact_resolved)
        self._offsets[number] = offsets

    def _write(self, number: int) -> None:
        for frame in self._unwritten[number]:
            try:
                self._cache.write(frame, self._slots[number], self._offsets[number])
            except RigError as error:
                raise RigError(f"{error} The frames that are in the cache are kept, and a rerun skips them.") from error


class _CacheOperator(NeedsRig, LongOperator):
    def _read(self, face: Object, run: Runner) -> Steps[tuple[Rigged, Morphs, _CachedShot]]:
        scene = bpy.context.scene
        frames, folder = chosen_frames(self, scene), chosen_folder(self.folder, face)
        rigged, morphs = yield from within(0, 0.3, precomputed(load_rigged(face), load_morphs(face), run))
        shot = _CachedShot(rigged, scene, frames, folder)
        yield from within(0.3, 1, shot.read())
        return rigged, morphs, shot

    def _install(self, rigged: Rigged, morphs: Morphs, shot: _CachedShot, warnings: list[str]) -> None:
        if not rigged.face.override_library:
            install_rig(rigged, morphs)
        for warning in (*warnings, *shot.install()):
            self.report({"WARNING"}, warning)


class SimulateToCache(_CacheOperator):
    bl_idname = "muscle_rig.simulate_to_cache"
    bl_label = "Simulate to Cache"
    bl_description = "Solve the frames that the cache folder lacks, and play them all. Esc loses no finished frame"

    folder: folder_argument()
    frame_start: frame_argument("Start")
    frame_end: frame_argument("End")

    def work(self, face: Object, run: Runner) -> Steps[None]:
        rigged, morphs, shot = yield from within(0, 0.1, self._read(face, run))
        solved_count = yield from within(0.1, 1, shot.complete(morphs, run))
        unusable = [frame for frame, lack in shot.lacks.items() if lack != Lack.MISSING]
        warnings = [f"{text} They were written anew." for text in shot.describe(unusable)]
        self._install(
            rigged, morphs, shot, [*warnings, *collider_doubts(rigged, bpy.context.evaluated_depsgraph_get())]
        )
        frames = shot.finished()
        counts = f"already there: {len(frames) - len(shot.lacks)}; poses solved: {solved_count}"
        self.report({"INFO"}, f"Cached frames {describe_frames(frames)}; {counts}.")


class LoadCache(_CacheOperator):
    bl_idname = "muscle_rig.load_cache"
    bl_label = "Load Cache"
    bl_description = "Play the frames that the cache folder holds for this rig and animation, and solve none"

    folder: folder_argument()
    frame_start: frame_argument("Start")
    frame_end: frame_argument("End")

    def work(self, face: Object, run: Runner) -> Steps[None]:
        rigged, morphs, shot = yield from self._read(face, run)
        finished = shot.finished()
        lacks = list(shot.describe(sorted(set(shot.lacks).difference(finished))))
        if not finished:
            raise RigError(f"{' '.join(lacks)} Check the Cache Folder, or press Simulate to Cache.")
        self._install(rigged, morphs, shot, [f"{text} They show the plain keys." for text in lacks])
        self.report({"INFO"}, f"Playing frames {describe_frames(finished)}.")
