"""All that the flesh's forces take from a pose, and how that changes with the pose."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..arrays import Floats
from ..face.pose import Pose
from .activation import activation_derivatives, activations, centre_lines
from .settings import Settings


class Drive(NamedTuple):
    pose: Pose
    morph: Floats  # (N, 3): X_morphed - X_rest
    pin_offsets: Floats  # (P, 3): from the morph to each pin's place on its bone
    lines: Floats  # (M, LINE_POINTS, 3)
    own: Floats  # (M,): the activations that the pose asks for
    activations: Floats  # (M,): with the artist's added
    # Under living tissue, the part of the morph that added activation makes: the pull and the bulge, (2, N, 3).
    flexing: Floats | None = None
    bent: Floats | None = None  # (N, 3): the part of the morph that bends make. They carry the skull along

    @property
    def flexed(self) -> Floats | None:
        """Both together, (N, 3). The keys' skin lacks it, so it is part of the correction."""
        return None if self.flexing is None else self.flexing.sum(axis=0)

    @property
    def keyed(self) -> Floats:
        """The morph without them."""
        return self.morph if self.flexed is None else self.morph - self.flexed

    def with_flexing(self, flexing: Floats) -> "Drive":
        return self._replace(morph=self.morph + flexing.sum(axis=0), flexing=flexing)

    def stepped(self, change: "Drive", step: float) -> "Drive":
        """To first order, the drive of a pose that is moved along a change."""
        fields: list[Any] = [
            own if own is None or other is None else own + step * other for own, other in zip(self[1:], change[1:])
        ]
        return Drive(self.pose.stepped(change.pose, step), *fields)


def drive(rig: Rig, morphs: Morphs, settings: Settings, pose: Pose) -> Drive:
    morph = morphs.positions(rig.survey, rig.flesh, replace(pose, bends=None)) - rig.flesh.nodes
    jaw = rig.survey.jaw.motion(pose.weights, pose.bones)
    lines = centre_lines(rig.muscles, morph, jaw)
    own = activations(rig.muscles, lines, settings)
    at = Drive(pose, morph, _pin_offsets(rig, morph, jaw), lines, own, (own + pose.extra_activations).clip(0, 1))
    if pose.bends is None:
        return at
    bent = rig.flesh.bent(pose.bends)
    return at._replace(morph=morph + bent, bent=bent)


def drive_derivative(rig: Rig, morphs: Morphs, settings: Settings, at: Drive, weights: Floats, bones: Floats) -> Drive:
    """The derivative of `drive` along a change of the pose's weights, (K,), and bones, (B, 3, 4)."""
    pose, change = at.pose, Pose(weights, bones, np.zeros_like(at.own))
    morph = morphs.derivative(rig.survey, rig.flesh, pose, weights, bones)
    # Centre lines and pins are affine in the morph and the jaw.
    jaw = np.eye(3, 4) + rig.survey.jaw.motion_derivative(pose.weights, pose.bones, weights, bones)
    lines = centre_lines(rig.muscles, morph, jaw) - rig.muscles.lines
    own = activation_derivatives(rig.muscles, at.lines, lines, settings)
    is_unclipped = at.activations == at.own + pose.extra_activations
    return Drive(change, morph, _pin_offsets(rig, morph, jaw), lines, own, own * is_unclipped)


def _pin_offsets(rig: Rig, morph: Floats, jaw: Floats) -> Floats:
    rest = rig.flesh.nodes[rig.pins.nodes]
    return rig.pins.on_jaw[:, None] * (rest @ jaw[:, :3].T + jaw[:, 3] - rest) - morph[rig.pins.nodes]
