"""Blender's side of a fit's puppet: it poses the face on request, and puts everything back afterwards."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Depsgraph

from ..core.arrays import Floats
from ..core.derivatives.models import Slopes
from ..core.errors import RigError
from ..core.fitting.puppet import Controls
from ..core.pose import Pose
from .controls import Control, control_values, find_controls, pose_derivatives, set_controls
from .rigged import Rigged
from .staleness import unwatched


class Strings:
    """`pose` and `slopes` are what a `Puppet` asks. Call them, and `show`, only inside `borrowed`."""

    def __init__(self, rigged: Rigged, locked: Collection[str] = ()) -> None:
        """locked: the names of controls to leave alone."""
        self._rigged, binding = rigged, rigged.built.binding
        self.every = find_controls(rigged.parts, binding)
        # The keys that give the character its build are no expression.
        unlocked = [control for control in self.every if not {control.name} & {*locked, *binding.rest_values}]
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
        with unwatched():
            self.show(values)
            return self._rigged.pose(bpy.context.evaluated_depsgraph_get())

    def slopes(self, values: Floats) -> Slopes:
        built = self._rigged.built
        with unwatched():
            weights, bones = pose_derivatives(self._rigged.parts, built.binding, self.controls, values)
        to_canonical = built.rig.survey.to_canonical
        return Slopes(weights, to_canonical[:3, :3] @ bones @ np.linalg.inv(to_canonical))

    def performing(self, frames: range, values: Floats) -> Rigged:
        """The face as if it had these values, (F, C), keyframed: it can be simulated before the scene is changed."""
        return _Performer(self._rigged.parts, self._rigged.built, lambda frame: self.pose(values[frames.index(frame)]))

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Afterwards the frame and every control are as they were."""
        scene = bpy.context.scene
        now = scene.frame_current, scene.frame_subframe
        saved = [(channel, channel.get()) for control in self.every for channel in control.channels]
        try:
            yield
        finally:
            if (scene.frame_current, scene.frame_subframe) != now:
                scene.frame_set(now[0], subframe=now[1])
            for channel, value in saved:
                channel.set(value)
            bpy.context.view_layer.update()


@dataclass(frozen=True)
class _Performer(Rigged):
    pose_at: Callable[[int], Pose]

    def pose(self, depsgraph: Depsgraph, with_props: bool = True) -> Pose:
        return self.pose_at(depsgraph.scene.frame_current)


def _rest_value(control: Control) -> float:
    channel = control.channels[0]
    holder, field, custom = channel.locate()
    if custom:
        default = holder.id_properties_ui(field).as_dict()["default"]
        return default[channel.index] if isinstance(default, Sequence) else default
    return float(field == "scale" or (field, channel.index) in (("rotation_quaternion", 0), ("rotation_axis_angle", 2)))
