"""Simulate into a cache folder, and play what such a folder holds."""

import bpy
from bpy.types import Object

from ...core.anatomy.morphs import Morphs
from ...core.cache.folder import Lack
from ...core.errors import RigError
from ...core.frame_ranges import describe_frames
from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...scene.rig.precomputing import load_precomputed
from ...scene.rig.rigged import Rigged
from ...scene.simulation.installation import install_rig
from ...scene.simulation.shot import Shot
from ..base import LongOperator, OverFrames, until_stopped
from .base import chosen_folder, folder_argument


class _CacheOperator(OverFrames, LongOperator):
    needs_rig = True

    def _start(self, face: Object, run: Runner) -> Steps[tuple[Rigged, Morphs, Shot]]:
        scene = bpy.context.scene
        frames, folder = self.frames(), chosen_folder(self.folder, face)
        rigged, morphs = yield from within(0, 0.05, load_precomputed(face, run))
        return rigged, morphs, Shot(rigged, scene, frames, folder)


class SimulateToCache(_CacheOperator):
    bl_idname = "muscle_rig.simulate_to_cache"
    bl_label = "Simulate to Cache"
    bl_description = "Solve the frames that the cache folder lacks, and play them all. Esc loses no finished frame"

    folder: folder_argument()

    def work(self, face: Object, run: Runner) -> Steps[None]:
        rigged, morphs, shot = yield from self._start(face, run)
        yield from until_stopped(within(0.05, 1, shot.simulate(morphs, run)), lambda: shot.solved_count)
        frames = shot.finished()
        written = [frame for frame in frames if frame in shot.lacks]
        unusable = shot.describe_lacks([frame for frame in written if shot.lacks[frame] != Lack.MISSING])
        install_rig(rigged, morphs)
        counts = f"already there: {len(frames) - len(written)}; poses solved: {shot.solved_count}"
        warnings = [f"{text} They were written anew." for text in unusable] + shot.install()
        self.tell(f"Cached frames {describe_frames(frames)}; {counts}.", warnings)


class LoadCache(_CacheOperator):
    bl_idname = "muscle_rig.load_cache"
    bl_label = "Load Cache"
    bl_description = "Play the frames that the cache folder holds for this rig and animation, and solve none"

    folder: folder_argument()

    def work(self, face: Object, run: Runner) -> Steps[None]:
        rigged, morphs, shot = yield from self._start(face, run)
        yield from within(0.05, 1, shot.read())
        finished = shot.finished()
        lacks = list(shot.describe_lacks(sorted(set(shot.lacks).difference(finished))))
        if not finished:
            raise RigError(f"{' '.join(lacks)} Check the Cache Folder, or press Simulate to Cache.")
        install_rig(rigged, morphs)
        warnings = [f"{text} They show the plain keys." for text in lacks] + shot.install()
        self.tell(f"Playing frames {describe_frames(finished)}.", warnings)
