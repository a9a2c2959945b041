"""Blender's side of a fit to the plate: it hands out frames, gathers the results, and keyframes them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from bpy.types import Scene

from ..core.arrays import Floats
from ..core.errors import RigError
from ..core.fitting.plates.frame import Frame
from ..core.fitting.plates.take import smoothed_heads, smoothed_runs
from ..core.fitting.plates.tracking import Fitted
from ..core.fitting.puppet import Controls
from .actions import control_curves, keyframe
from .head_motion import Head
from .plate_controls import fittable_strings
from .plate_settings import plate_settings
from .plate_views import camera_to_world, read_frame
from .plates import Plate
from .rigged import Rigged
from .staleness import unwatched


class Take:
    def __init__(self, scene: Scene, rigged: Rigged) -> None:
        self._scene, self._rigged, self._plate, settings = scene, rigged, Plate(scene), plate_settings(scene)
        self._plate.roto()  # refuses curves of another size once, not at every frame
        self._head = Head(rigged, settings.head_control) if settings.head == "SOLVE" else None
        self.strings = fittable_strings(rigged, self._head)
        self.fitted: dict[int, Fitted] = {}
        self.skipped: dict[int, str] = {}  # why
        self._cameras: dict[int, Floats] = {}

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Call `fetch` only inside this."""
        with unwatched(), self.strings.borrowed():
            yield

    def fetch(self, frame: int) -> tuple[Frame, Controls] | None:
        self._scene.frame_set(frame)
        try:
            self._cameras[frame] = camera_to_world(self._plate, self._rigged)
            return read_frame(self._plate, self._rigged), self.strings.read()
        except RigError as error:
            self.skip(frame, str(error))
            return None

    def keep(self, frame: int, fitted: Fitted) -> None:
        self.fitted[frame] = fitted

    def skip(self, frame: int, reason: str) -> None:
        self.skipped[frame] = reason

    def keyframe(self, smoothing: float) -> None:
        frames, controls = sorted(self.fitted), self.strings.controls
        low, high, spans = np.transpose([(control.minimum, control.maximum, control.span) for control in controls])
        values = smoothed_runs(frames, np.array([self.fitted[frame].values for frame in frames]), spans, smoothing)
        curves = control_curves(controls, values.clip(low, high))
        if self._head:
            heads = np.array([self._cameras[frame] @ self.fitted[frame].head for frame in frames])
            with self.borrowed():
                curves |= self._head.curves(frames, list(smoothed_heads(frames, heads, smoothing)))
        keyframe(curves, frames, "plate fit")
