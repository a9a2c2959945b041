"""All that the flesh's forces take from a pose, and how that changes with the pose."""

from typing import NamedTuple

import numpy as np

from ..anatomy.morphs import Morphs
from ..arrays import Floats
from ..pose import Pose
from ..rig import Rig
from .activation import activation_slopes, activations, centre_lines
from .settings import Settings


class Drive(NamedTuple):
    morph: Floats  # (N, 3): X_morphed - X_rest
    pin_offsets: Floats  # (P, 3): from the morph to each pin's place on its bone
    lines: Floats  # (M, LINE_POINTS, 3)
    own: Floats  # (M,): the activations that the pose asks for
    activations: Floats  # (M,): with the artist's added


def drive(rig: Rig, morphs: Morphs, settings: Settings, pose: Pose) -> Drive:
    morph = morphs.positions(rig.survey, rig.flesh, pose) - rig.flesh.nodes
    jaw = rig.survey.jaw.motion(pose.weights, pose.bones)
    lines = centre_lines(rig.muscles, morph, jaw)
    own = activations(rig.muscles, lines, settings)
    return Drive(morph, _pin_offsets(rig, morph, jaw), lines, own, (own + pose.extra_activations).clip(0, 1))


def drive_slope(
    rig: Rig, morphs: Morphs, settings: Settings, pose: Pose, at: Drive, weights: Floats, bones: Floats
) -> Drive:
    """The derivative of `drive` along a change of the pose's weights, (K,), and bones, (B, 3, 4)."""
    morph = morphs.slope(rig.survey, rig.flesh, pose, weights, bones)
    # Centre lines and pins are affine in the morph and the jaw.
    jaw = np.eye(3, 4) + rig.survey.jaw.motion_slope(pose.weights, pose.bones, weights, bones)
    lines = centre_lines(rig.muscles, morph, jaw) - rig.muscles.lines
    own = activation_slopes(rig.muscles, at.lines, lines, settings)
    return Drive(
        morph, _pin_offsets(rig, morph, jaw), lines, own, own * (at.activations == at.own + pose.extra_activations)
    )


def _pin_offsets(rig: Rig, morph: Floats, jaw: Floats) -> Floats:
    rest = rig.flesh.nodes[rig.pins.nodes]
    return rig.pins.on_jaw[:, None] * (rest @ jaw[:, :3].T + jaw[:, 3] - rest) - morph[rig.pins.nodes]
