"""Blender's side of a fit to the plate: it hands out frames, gathers the results, and keyframes them."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Scene

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.fitting.controls import Controls
from ...core.fitting.footage.frame import Frame
from ...core.fitting.footage.gaps import shut_gaps
from ...core.fitting.footage.take import smoothed_heads, smoothed_runs
from ...core.fitting.footage.tracking import Fitted
from ..controls.actions import check_keyable, control_curves, keyframe
from ..controls.head_motion import Head
from ..rig.rigged import Rigged
from ..session import session
from .controls import fittable_controls
from .neck import Neck
from .plate import Plate
from .properties import plate_settings
from .views import camera_to_world, read_frame


class Take:
    def __init__(self, scene: Scene, rigged: Rigged) -> None:
        self._scene, self._rigged, self.plate, settings = scene, rigged, Plate(scene), plate_settings(scene)
        self.shut = shut_gaps(self.plate.clip())
        self._head = Head(rigged, settings.head_control) if settings.head == "SOLVE" else None
        self.control_rig = fittable_controls(rigged, self._head)
        channels = [c for control in self.control_rig.controls for c in control.channels]
        check_keyable(channel.owner for channel in channels + (self._head.channels if self._head else []))
        self.fitted: dict[int, Fitted] = {}
        self.skipped: dict[int, str] = {}  # why
        self._cameras: dict[int, Floats] = {}

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Call `fetch` only inside this."""
        with session.unwatched(), self.control_rig.borrowed():
            yield

    def fetch(self, frame: int) -> tuple[Frame, Controls] | None:
        self._scene.frame_set(frame)
        try:
            self._cameras[frame] = camera_to_world(self.plate, self._rigged)
            return read_frame(self.plate, self._rigged), self.control_rig.read()
        except RigError as error:
            self.skip(frame, str(error))
            return None

    def keep(self, frame: int, fitted: Fitted) -> None:
        self.fitted[frame] = fitted

    def skip(self, frame: int, reason: str) -> None:
        self.skipped[frame] = reason

    def keyframe(self, smoothing: float) -> list[int]:
        """Returns the frames in which the neck holds the head back."""
        frames, controls, held_back = sorted(self.fitted), self.control_rig.controls, list[int]()
        low, high, spans = np.transpose([(control.minimum, control.maximum, control.span) for control in controls])
        fits = [self.fitted[frame] for frame in frames]
        values = smoothed_runs(frames, np.array([f.values for f in fits]), spans, smoothing, [f.shut for f in fits])
        curves = control_curves(controls, values.clip(low, high))
        if self._head:
            heads = np.array([self._cameras[frame] @ self.fitted[frame].head for frame in frames])
            with self.borrowed():
                curves |= self._head.curves(frames, list(smoothed_heads(frames, heads, smoothing)))
            neck = Neck(self._head, self._rigged.to_world(bpy.context.evaluated_depsgraph_get()))
            curves, held_back = neck.held(curves, frames)
        keyframe(curves, frames, "plate fit")
        return held_back
