"""From the controls w to the pose, for a fit that may run in a worker."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..face.pose import Pose
from ..physics.derivatives.models import PoseDerivatives

ACTIVE = 0.01  # of its span: a control that is further from rest counts as used

PoseAt = Callable[[Floats], Pose]
DerivativesAt = Callable[[Floats], PoseDerivatives]


@dataclass(frozen=True)
class Controls:
    """The C controls that a fit may change, at one frame."""

    minimum: Floats  # (C,), may be infinite
    maximum: Floats
    spans: Floats  # (C,): a change that counts as large
    rest: Floats  # (C,): in the neutral
    keys: Ints  # (C,): the key whose weight each is, if it does nothing else; otherwise -1
    values: Floats  # (C,): as they are in the scene
    pose: Pose  # at those values

    def amounts(self, values: Floats) -> Floats:
        """How far each is from rest, in spans."""
        return (values - self.rest) / self.spans

    def active(self, values: Floats) -> Bools:
        return np.abs(self.amounts(values)) > ACTIVE


@dataclass(frozen=True)
class ControlMap:
    """Only Blender can evaluate drivers and constraints, so it is asked, unless every control is a plain key."""

    controls: Controls
    ask_pose: PoseAt
    ask_derivatives: DerivativesAt

    @property
    def is_linear(self) -> bool:
        return bool((self.controls.keys >= 0).all())

    def pose(self, values: Floats) -> Pose:
        if not self.is_linear:
            return self.ask_pose(values)
        weights = self.controls.pose.weights.copy()
        weights[self.controls.keys] += values - self.controls.values
        return replace(self.controls.pose, weights=weights)

    def derivatives(self, values: Floats) -> PoseDerivatives:
        """By a whole span of each control."""
        pose, spans = self.controls.pose, self.controls.spans
        if self.is_linear:
            weights, bones = np.eye(len(pose.weights))[self.controls.keys], np.zeros((len(spans), *pose.bones.shape))
        else:
            weights, bones = self.ask_derivatives(values)
        return PoseDerivatives(weights * spans[:, None], bones * spans[:, None, None, None])
