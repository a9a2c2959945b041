"""List the frames where the plain keys are worst, and go to them."""

import bpy
import numpy as np
from bpy.props import IntProperty
from bpy.types import Context, Object

from ...core.arrays import Floats
from ...core.cache.index import FrameIndex
from ...core.overlays.inspection import inspect
from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...scene.playback import dependents
from ...scene.rig.precomputing import load_precomputed
from ...scene.rig.rigged import properties
from ...scene.rig.settings import read_settings
from ...scene.simulation.shot import planned
from ..base import FaceOperator, LongOperator, OverFrames

_MOST_ROWS = 5  # of each kind
_APART = 6  # frames; nearer peaks are one moment
_NOTICED = {"VOLUME": 0.05, "OVERLAP": 0.25}  # a share of the lips' volume; mm


class ShotReport(OverFrames, LongOperator):
    bl_idname = "muscle_rig.shot_report"
    bl_label = "Shot Report"
    bl_description = "List the frames where the plain keys change the lips' volume most, or overlap most"
    needs_rig = True

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene, frames = bpy.context.scene, self.frames()
        rigged, morphs = yield from within(0, 0.05, load_precomputed(face, run))
        plan = yield from within(0.05, 0.2, planned(rigged, scene, frames, FrameIndex()))
        poses = list(plan.unsolved.values())
        measures = yield from within(0.2, 1, run(inspect, rigged.built.rig, morphs, read_settings(rigged), poses))
        for number in range(len(poses)):
            plan.solved(number)
        dependents.record(face, dependents.REPORT, plan.index()[0])
        rows = properties(face).report
        rows.clear()
        for (kind, least), values in zip(_NOTICED.items(), measures[list(plan.wanted.values())].T):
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


def _worst(values: Floats, least: float) -> list[int]:
    """The highest peaks that are far enough apart. Of a level stretch, its first frame."""
    padded, peaks = np.pad(values, 1), list[int]()
    rising = np.flatnonzero((values >= least) & (values > padded[:-2]) & (values >= padded[2:]))
    for peak in rising[np.argsort(-values[rising], kind="stable")].tolist():
        if len(peaks) < _MOST_ROWS and all(abs(peak - other) >= _APART for other in peaks):
            peaks.append(peak)
    return peaks
