"""Build, Precompute and Simulate in one press."""

import bpy
from bpy.types import Object

from ..core.progress import Steps
from ..scene.installation import install_build
from .base import LongOperator, Runner, within
from .build import built, chosen_quality, quality_argument, report_build
from .check_face import require_local
from .precompute import precomputed
from .simulate import chosen_frames, frame_argument, keep_shot, simulated


class RunAll(LongOperator):
    bl_idname = "muscle_rig.run_all"
    bl_label = "Build and Simulate"
    bl_description = "Build, Precompute and Simulate the scene's frames in one go"

    quality: quality_argument()
    frame_start: frame_argument("Start")
    frame_end: frame_argument("End")

    @classmethod
    def require(cls, face: Object) -> None:
        require_local(face)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene = bpy.context.scene
        frames = chosen_frames(self, scene)
        rigged, found = yield from within(0, 0.3, built(face, chosen_quality(self, face), run))
        rigged, morphs = yield from within(0.3, 0.35, precomputed(rigged, None, run))
        shot = yield from within(0.35, 1, simulated(rigged, morphs, scene, frames, run))
        install_build(rigged, morphs, scene)
        keep_shot(self, rigged, shot, scene)
        report_build(self, face, found)
