"""The face's controls, as Blender evaluates them. It poses the face on request, and puts everything back afterwards."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Depsgraph

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.face.pose import Pose
from ...core.fitting.controls import Controls
from ...core.physics.derivatives.models import PoseDerivatives
from ..blender.timeline import go_to, time_of
from ..rig.rigged import Rigged
from ..session import session
from .finding import Control, control_values, find_controls, pose_derivatives, set_controls


class ControlRig:
    """`pose` and `derivatives` are what a `ControlMap` asks. Call them, and `show`, only inside `borrowed`."""

    def __init__(self, rigged: Rigged, locked: Collection[str] = ()) -> None:
        """locked: the names of controls to leave alone."""
        self._rigged, binding = rigged, rigged.built.binding
        self.every = find_controls(rigged.parts, binding)
        # The keys that give the character its build are no expression.
        fixed = {*locked, *(binding.names_now()[name] for name in binding.rest_values)}
        unlocked = [control for control in self.every if control.name not in fixed]
        self.controls = [control for control in unlocked if control.minimum < control.maximum]
        if not self.controls:
            raise RigError(f'Every control of "{rigged.face.name}" is locked, so nothing can be fitted. Unlock some.')

    def read(self) -> Controls:
        """At the scene's frame."""
        low, high, spans, keys = np.array([(c.minimum, c.maximum, c.span, c.key) for c in self.controls]).T
        rest = np.clip([_rest_value(control) for control in self.controls], low, high)
        pose = self._rigged.pose(bpy.context.evaluated_depsgraph_get())
        return Controls(low, high, spans, rest, keys.astype(int), control_values(self.controls), pose)

    def show(self, values: Floats) -> None:
        set_controls(self.controls, values)

    def pose(self, values: Floats) -> Pose:
        with session.unwatched():
            self.show(values)
            return self._rigged.pose(bpy.context.evaluated_depsgraph_get())

    def derivatives(self, values: Floats) -> PoseDerivatives:
        built = self._rigged.built
        with session.unwatched():
            weights, bones = pose_derivatives(self._rigged.parts, built.binding, self.controls, values)
        to_canonical = built.rig.survey.to_canonical
        return PoseDerivatives(weights, to_canonical[:3, :3] @ bones @ np.linalg.inv(to_canonical))

    def performing(self, frames: range, values: Floats) -> Rigged:
        """The face as if it had these values, (F, C), keyframed: it can be simulated before the scene is changed."""

        def show_at(frame: int) -> None:
            self.show(values[min(max(frame, frames[0]), frames[-1]) - frames[0]])

        return _Performer(self._rigged.parts, self._rigged.built, show_at)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Afterwards the frame and every control are as they were."""
        scene, now = bpy.context.scene, time_of(bpy.context.scene)
        saved = [(channel, channel.get()) for control in self.every for channel in control.channels]
        try:
            yield
        finally:
            if time_of(scene) != now:
                go_to(scene, now)
            for channel, value in saved:
                channel.set(value)
            bpy.context.view_layer.update()


@dataclass(frozen=True)
class _Performer(Rigged):
    show_at: Callable[[int], None]

    def placed_pose(self, depsgraph: Depsgraph, with_props: bool = True) -> tuple[Pose, Floats]:
        self.show_at(depsgraph.scene.frame_current)
        with session.unwatched():
            return super().placed_pose(bpy.context.evaluated_depsgraph_get(), with_props)


def _rest_value(control: Control) -> float:
    channel = control.channels[0]
    holder, field, custom = channel.locate()
    if custom:
        default = holder.id_properties_ui(field).as_dict()["default"]
        return default[channel.index] if isinstance(default, Sequence) else default
    return float(field == "scale" or (field, channel.index) in (("rotation_quaternion", 0), ("rotation_axis_angle", 2)))
