"""Build, Precompute and Simulate in one press."""

import bpy
from bpy.types import Object

from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...scene.rig.precomputing import precomputed
from ...scene.simulation.shot import Shot
from ..base import OverFrames, until_stopped
from .base import Building


class RunAll(OverFrames, Building):
    bl_idname = "muscle_rig.run_all"
    bl_label = "Build and Simulate"
    bl_description = "Build, Precompute and Simulate the scene's frames in one go"

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene, frames = bpy.context.scene, self.frames()
        made = yield from within(0, 0.3, self.built(face, run))
        rigged, morphs = yield from within(0.3, 0.35, precomputed(made.rigged, None, run))
        shot = Shot(rigged, scene, frames)
        yield from until_stopped(within(0.35, 1, shot.simulate(morphs, run)), lambda: shot.solved_count)
        self.install(made, rigged, morphs)
        self.tell(shot.summary(), shot.install())
