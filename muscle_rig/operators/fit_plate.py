"""Fit: keyframe the controls and the head to follow the plate."""

from collections.abc import Iterator
from contextlib import closing

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Event, Object

from ..core.errors import RigError
from ..core.fitting.plates import jobs
from ..core.fitting.plates.take import outward
from ..core.fitting.plates.tracking import Options
from ..core.progress import Result, Steps
from ..scene.frame_index import describe_frames
from ..scene.installation import install_rig
from ..scene.plate_records import is_calibrated, load_calibration, save_errors
from ..scene.plate_settings import plate_settings
from ..scene.plate_take import Take
from ..scene.rigged import load_morphs, load_rigged
from ..scene.settings import read_settings
from .base import LongOperator, Runner, within
from .calibrate_plate import require_plate
from .precompute import precomputed
from .simulate import chosen_frames, frame_argument, keep_shot, simulated

_MODELS = [
    ("SIMULATION", "Simulation", "Fit the simulated face, and simulate the frames"),
    ("BLENDSHAPES", "Plain Keys", "Fit the shape keys as they are, which is quicker"),
]


class FitPlate(LongOperator):
    bl_idname = "muscle_rig.fit_plate"
    bl_label = "Fit to Plate"
    bl_description = "Keyframe the controls and the head to follow the plate. Esc keeps the finished frames"

    frame_start: frame_argument("Start")
    frame_end: frame_argument("End")
    model: EnumProperty(name="Model", description="Which face is fitted", items=_MODELS)

    _take: Take | None = None
    _stopping = False

    @classmethod
    def require(cls, face: Object) -> None:
        require_plate(face)
        if not is_calibrated(bpy.context.scene.camera.data):
            raise RigError("The plate is not calibrated. Go to a neutral frame, and press Calibrate.")

    def modal(self, context: Context, event: Event) -> set[str]:
        if (event.type, event.value) == ("ESC", "PRESS") and self._take and self._take.fitted:
            self._stopping = True
            return {"RUNNING_MODAL"}
        return super().modal(context, event)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene = bpy.context.scene
        frames, chosen = chosen_frames(self, scene), plate_settings(scene)
        rigged, morphs = yield from within(0, 0.02, precomputed(load_rigged(face), load_morphs(face), run))
        calibration, simulating = load_calibration(scene.camera.data, rigged), self.model == "SIMULATION"
        take = self._take = Take(scene, rigged)
        model = rigged.built.rig, morphs if simulating else None, read_settings(rigged)
        task = calibration, Options(chosen.head, chosen.shading), outward(frames, calibration.frame)
        calls = take.fetch, take.strings.pose, take.strings.slopes, take.keep, take.skip
        with take.borrowed():
            yield from self._until_stopped(within(0.02, 0.95, run(jobs.fit_plate, *model, *task, *calls)))
        if not take.fitted:
            raise RigError(" ".join(_skipped(take.skipped)))

        take.keyframe(chosen.smoothing)
        save_errors(scene.camera.data, {frame: fitted.errors for frame, fitted in take.fitted.items()})
        if not face.override_library:
            install_rig(rigged, morphs)
        done = sorted(take.fitted)
        if simulating:
            steps = simulated(rigged, morphs, scene, range(done[0], done[-1] + 1), run)
            if shot := (yield from self._until_stopped(within(0.95, 1, steps))):
                keep_shot(self, rigged, shot, scene)
            else:
                self.report({"WARNING"}, "The fitted frames show the plain keys until you press Simulate.")
        self.report({"INFO"}, f"Fitted frames {describe_frames(done)}.")
        if bad := [frame for frame in done if take.fitted[frame].errors.are_large]:
            self.report({"WARNING"}, f"Frames {describe_frames(bad)} fit badly. Check their curves in the overlay.")
        if take.skipped:
            self.report({"ERROR"}, " ".join([*_skipped(take.skipped), f"Frames {describe_frames(done)} were fitted."]))

    def _until_stopped(self, steps: Steps[Result]) -> Steps[Result | None]:
        """Once there is a frame to keep, neither Esc nor a failure throws it away."""
        with closing(steps):
            try:
                while not self._stopping:
                    yield next(steps)
            except StopIteration as stop:
                return stop.value
            except RigError as error:
                if not (self._take and self._take.fitted):
                    raise
                self.report({"ERROR"}, f"{error} The finished frames are kept.")
        return None


def _skipped(reasons: dict[int, str]) -> Iterator[str]:
    first, *others = sorted(reasons)
    yield reasons[first]
    if others:
        yield f"Nor could frames {describe_frames(others)} be fitted."
