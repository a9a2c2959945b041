"""List the frames where the plain keys are worst, and go to them."""

import bpy
import numpy as np
from bpy.props import IntProperty
from bpy.types import Context, Object

from ..core.arrays import Floats, Ints
from ..core.inspection import inspect
from ..core.progress import Steps
from ..scene.frame_index import Conditions, FrameIndex, Plan
from ..scene.rigged import load_morphs, load_rigged, properties
from ..scene.settings import read_settings
from .base import FaceOperator, LongOperator, NeedsRig, Runner, within
from .precompute import precomputed
from .simulate import chosen_frames, frame_argument, read_poses

_MOST_ROWS = 5  # of each kind
_APART = 6  # frames; nearer peaks are one moment
_NOTICED = {"VOLUME": 0.05, "OVERLAP": 0.25}  # a share of the lips' volume; mm


class ShotReport(NeedsRig, LongOperator):
    bl_idname = "muscle_rig.shot_report"
    bl_label = "Shot Report"
    bl_description = "List the frames where the plain keys change the lips' volume most, or overlap most"

    frame_start: frame_argument("Start")
    frame_end: frame_argument("End")

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene = bpy.context.scene
        frames = chosen_frames(self, scene)
        rigged, morphs = yield from within(0, 0.05, precomputed(load_rigged(face), load_morphs(face), run))
        plan = Plan(FrameIndex(), Conditions(), rigged.built.binding.key_names)
        yield from within(0.05, 0.2, read_poses(rigged, scene, frames, plan))
        measures = yield from within(0.2, 1, run(inspect, rigged.built.rig, morphs, read_settings(rigged), plan.poses))
        rows = properties(face).report
        rows.clear()
        for (kind, least), values in zip(_NOTICED.items(), measures[[plan.number(frame) for frame in frames]].T):
            for peak in _worst(np.abs(values), least):
                row = rows.add()
                row.kind, row.frame, row.value = kind, frames[peak], values[peak]
        self.report({"INFO"}, f"Frames to look at: {len(rows)}." if rows else "The plain keys get nothing much wrong.")


class GoToFrame(FaceOperator):
    bl_idname = "muscle_rig.go_to_frame"
    bl_label = "Go to Frame"
    bl_description = "Go to this frame"
    bl_options = {"UNDO", "INTERNAL"}

    frame: IntProperty(name="Frame", description="A frame of the scene")

    def apply(self, context: Context, face: Object) -> None:
        context.scene.frame_set(self.frame)


def _worst(values: Floats, least: float) -> Ints:
    from scipy.signal import find_peaks  # late, or it would slow Blender's start

    peaks = find_peaks(np.pad(values, 1), height=least, distance=_APART)[0] - 1
    return peaks[np.argsort(-values[peaks])[:_MOST_ROWS]]
