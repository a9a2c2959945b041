"""All that one equilibrium depends on, besides the rig and the settings."""

from dataclasses import dataclass

from ..arrays import Floats
from ..geometry.surface import Surface


@dataclass(frozen=True)
class Pose:
    weights: Floats  # (K,): b
    bones: Floats  # (B, 3, 4): each bone's motion from rest, relative to the head, in the canonical frame
    extra_activations: Floats  # (M,)
    props: tuple[Surface, ...] = ()  # what the skin may not enter, in the same frame
