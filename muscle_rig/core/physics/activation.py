"""A muscle's activation, from how much the pose shortens its centre line. It does not depend on the equilibrium."""

import numpy as np

from ..anatomy.muscles import Muscles, line_lengths
from ..anatomy.template import Holder
from ..arrays import Floats
from ..geometry.surface import unit
from .settings import MuscleSettings, Settings


def centre_lines(muscles: Muscles, displacement: Floats, jaw_motion: Floats) -> Floats:
    """The posed centre lines, (M, LINE_POINTS, 3). displacement: the morph's, (N, 3). jaw_motion: (3, 4).

    A morph drags a muscle's bony end along with the skin above it, which would hide its shortening.
    """
    with_flesh = (muscles.embedding @ displacement).reshape(muscles.lines.shape)
    with_jaw = muscles.lines @ jaw_motion[:, :3].T + jaw_motion[:, 3] - muscles.lines
    on_cranium, on_jaw = (muscles.held_by(holder)[..., None] for holder in (Holder.CRANIUM, Holder.JAW))
    return muscles.lines + (1 - on_cranium - on_jaw) * with_flesh + on_jaw * with_jaw


def muscle_settings(muscles: Muscles, settings: Settings) -> list[MuscleSettings]:
    usual = MuscleSettings()
    return [settings.muscles.get(name, usual) for name in muscles.names]


def activations(muscles: Muscles, lines: Floats, settings: Settings) -> Floats:
    """What the pose itself asks of each muscle, (M,): 0 at and above rest length, 1 at its full shortening."""
    progress = _progress(muscles, lines, settings)[0]
    return progress**2 * (3 - 2 * progress)


def activation_derivatives(muscles: Muscles, lines: Floats, line_derivatives: Floats, settings: Settings) -> Floats:
    """curve'(L) dL/dC, times a change of the centre lines."""
    progress, by_length = _progress(muscles, lines, settings)
    lengthening = np.sum(unit(np.diff(lines, axis=1)) * np.diff(line_derivatives, axis=1), axis=(1, 2))
    return 6 * progress * (1 - progress) * by_length * lengthening


def _progress(muscles: Muscles, lines: Floats, settings: Settings) -> tuple[Floats, Floats]:
    """How far each muscle is along its activation curve, 0 to 1; and the derivative of that by its length."""
    onsets, saturations = np.array([(m.onset, m.saturation) for m in muscle_settings(muscles, settings)]).T
    spans, rest = np.maximum(saturations - onsets, 1e-3), line_lengths(muscles.lines)
    progress = ((1 - line_lengths(lines) / rest) / muscles.shortenings - onsets) / spans
    return progress.clip(0, 1) * settings.activation, -1 / (rest * muscles.shortenings * spans)
