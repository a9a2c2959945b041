"""Build, Precompute and Simulate in one press."""

import bpy
from bpy.types import Object

from ..core.progress import Steps
from .base import Runner, within
from .build import Building
from .precompute import precomputed
from .simulate import chosen_frames, frame_argument, keep_shot, simulated


class RunAll(Building):
    bl_idname = "muscle_rig.run_all"
    bl_label = "Build and Simulate"
    bl_description = "Build, Precompute and Simulate the scene's frames in one go"

    frame_start: frame_argument("Start")
    frame_end: frame_argument("End")

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene = bpy.context.scene
        frames = chosen_frames(self, scene)
        made = yield from within(0, 0.3, self.built(face, run))
        rigged, morphs = yield from within(0.3, 0.35, precomputed(made.rigged, None, run))
        shot = yield from within(0.35, 1, simulated(rigged, morphs, scene, frames, run))
        self.install(made, rigged, morphs)
        keep_shot(self, rigged, shot, scene)
