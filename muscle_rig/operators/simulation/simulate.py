"""Simulate: solve the frames that have no current result."""

from contextlib import nullcontext

import bpy
from bpy.types import Object

from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...scene.rig.precomputing import load_precomputed
from ...scene.session import session
from ...scene.simulation import watcher
from ...scene.simulation.installation import install_rig
from ...scene.simulation.shot import Shot
from ...scene.skin import upkeep as skin
from ..base import LongOperator, OverFrames, until_stopped


class Simulate(OverFrames, LongOperator):
    bl_idname = "muscle_rig.simulate"
    bl_label = "Simulate"
    bl_description = "Solve the scene's frames, except those that are still current. Esc keeps the finished ones"
    needs_rig = True

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene, frames = bpy.context.scene, self.frames()
        rigged, morphs = yield from within(0, 0.04, load_precomputed(face, run))
        wrinkles = yield from within(0.04, 0.05, skin.renewal(rigged, run))
        shot = Shot(rigged, scene, frames)
        if session.running:
            shot.skip_known()
        yield from until_stopped(within(0.05, 1, shot.simulate(morphs, run)), lambda: shot.solved_count)
        with watcher.changing(face) if shot.is_partial else nullcontext():
            install_rig(rigged, morphs)
            self.tell(shot.summary(), shot.install())
            skin.install(rigged, wrinkles)
