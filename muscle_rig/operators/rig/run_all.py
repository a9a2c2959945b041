"""Build, Precompute and Simulate in one press."""

from contextlib import closing

import bpy
from bpy.types import Object

from ...core.errors import RigError
from ...core.progress import Progress, Steps, pause, together, within
from ...core.worker.process import Runner
from ...scene.face.lightening import lightened
from ...scene.session import session
from ...scene.simulation.shot import Shot
from ...scene.skin import upkeep as skin
from ..base import OverFrames, until_stopped
from .base import Building


class RunAll(OverFrames, Building):
    bl_idname = "muscle_rig.run_all"
    bl_label = "Build and Simulate"
    bl_description = "Build, Precompute and Simulate the scene's frames in one go"

    def build(self, face: Object, run: Runner) -> Steps[None]:
        scene, frames = bpy.context.scene, self.frames()
        made = yield from within(0, 0.35, self.built(face, run))
        rigged, morphs = made.rigged, made.morphs
        shot, wrinkles, is_installed = Shot(rigged, scene, frames), None, False
        # Whoever is watching gets the frame on screen first, and sees it while the others are solved.
        watched = scene.frame_current if session.running else None

        def wrinkling() -> Steps[None]:
            nonlocal wrinkles
            wrinkles = yield from skin.renewal(rigged, run)
            if is_installed:
                yield from pause(Progress(1.0, "Adding the wrinkles"))
                skin.install(rigged, wrinkles)
                wrinkles = None

        def simulating() -> Steps[None]:
            nonlocal is_installed
            with closing(within(0.35, 1, shot.simulate(morphs, run, watched))) as steps:
                with lightened(rigged.parts):  # without a graphics card, drawing would take the solver's cores
                    for progress in steps:
                        yield progress
                        if watched is not None and shot.is_solved(watched):
                            yield from pause(progress)
                            self.install(made)
                            is_installed = True
                            shot.install()
                            break
                yield from together(steps, wrinkling())
            yield from pause(Progress(1.0, "Finishing"))

        try:
            yield from until_stopped(simulating(), lambda: shot.solved_count)
        except RigError as error:
            if not is_installed:
                raise
            self.report({"ERROR"}, f"{error} The rig and the finished frames are kept.")
        if not is_installed:
            self.install(made)
        self.tell(shot.summary(), shot.install())
        if wrinkles:
            skin.install(rigged, wrinkles)
