"""Fit: keyframe the controls and the head to follow the plate."""

from collections.abc import Iterator

import bpy
from bpy.props import EnumProperty
from bpy.types import Object

from ...core.errors import RigError
from ...core.fitting.footage import jobs
from ...core.fitting.footage.take import outward
from ...core.fitting.footage.tracking import Options
from ...core.frame_ranges import describe_frames
from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...scene.footage.mismatches import mismatches
from ...scene.footage.properties import plate_settings
from ...scene.footage.records import is_calibrated, load_calibration, save_errors
from ...scene.footage.take import Take
from ...scene.rig.precomputing import load_precomputed
from ...scene.rig.settings import read_settings
from ...scene.simulation.installation import install_rig
from ..base import FitOperator, OverFrames
from .base import require_plate

_MODELS = [
    ("SIMULATION", "Simulation", "Fit the simulated face, and simulate the frames"),
    ("BLENDSHAPES", "Plain Keys", "Fit the shape keys as they are, which is quicker"),
]


class FitPlate(OverFrames, FitOperator):
    bl_idname = "muscle_rig.fit_plate"
    bl_label = "Fit to Plate"
    bl_description = "Keyframe the controls and the head to follow the plate. Esc keeps the finished frames"

    model: EnumProperty(name="Model", description="Which face is fitted", items=_MODELS)

    @classmethod
    def require(cls, face: Object) -> None:
        require_plate(face)
        if not is_calibrated(bpy.context.scene.camera.data):
            raise RigError("The plate is not calibrated. Press Calibrate.")

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene = bpy.context.scene
        frames, chosen = self.frames(), plate_settings(scene)
        rigged, morphs = yield from within(0, 0.02, load_precomputed(face, run))
        calibration, simulating = load_calibration(scene.camera.data, rigged), self.model == "SIMULATION"
        take = Take(scene, rigged)
        model = rigged.built.rig, morphs if simulating else None, read_settings(rigged)
        task = calibration, take.shut, Options(chosen.head, chosen.shading), outward(frames, calibration.frame)
        calls = take.fetch, take.control_rig.pose, take.control_rig.derivatives, take.keep, take.skip
        with take.borrowed():
            is_whole = yield from self.keeping(
                take.fitted, within(0.02, 0.95, run(jobs.fit_plate, *model, *task, *calls))
            )
        if not take.fitted:
            raise RigError(" ".join(_skipped(take.skipped)))

        held_back = take.keyframe(chosen.smoothing)
        save_errors(scene.camera.data, {frame: fitted.errors for frame, fitted in take.fitted.items()})
        install_rig(rigged, morphs)
        done = sorted(take.fitted)
        if simulating:
            yield from within(0.95, 1, self.simulate_fitted(rigged, morphs, done, is_whole, run))
        self.tell(f"Fitted frames {describe_frames(done)}.", mismatches(take.plate))
        if held_back:
            self.report(
                {"WARNING"},
                f"In frames {describe_frames(held_back)} the actor moves further than the neck reaches, so the head "
                "falls short. Animate the body to follow, or choose the root bone as Head Control, and fit again.",
            )
        if bad := [frame for frame in done if take.fitted[frame].errors.are_large]:
            self.report({"WARNING"}, f"Frames {describe_frames(bad)} fit badly. Check their curves in the overlay.")
        if take.skipped:
            self.report({"ERROR"}, " ".join([*_skipped(take.skipped), f"Frames {describe_frames(done)} were fitted."]))


def _skipped(reasons: dict[int, str]) -> Iterator[str]:
    first, *others = sorted(reasons)
    yield reasons[first]
    if others:
        yield f"Nor could frames {describe_frames(others)} be fitted."
