"""All that one equilibrium depends on, besides the rig and the settings."""

from dataclasses import dataclass, replace

from ..arrays import Floats
from ..geometry.surface import Surface


@dataclass(frozen=True)
class Grips:
    """Where props hold the skin by friction."""

    points: Floats  # (G, 3), on the neutral
    normals: Floats  # (G, 3): the skin's, in the pose
    drags: Floats  # (G, 3): how far each is drawn along the skin
    areas: Floats  # (G,), less where the touch is light


@dataclass(frozen=True)
class History:
    """What the frames before hand to a frame. Each is None where there is none."""

    sway: Floats | None = None  # (oscillators, 2, 3, 4): the felt acceleration of head and jaw, in g; affine in space
    held_gaps: Floats | None = None  # (stations,): how much of the gap between the lips their stickiness holds back
    grips: Grips | None = None


@dataclass(frozen=True)
class Pose:
    weights: Floats  # (K,): b
    bones: Floats  # (B, 3, 4): each bone's motion from rest, relative to the head, in the canonical frame
    extra_activations: Floats  # (M,)
    props: tuple[Surface, ...] = ()  # what the skin may not enter, in the same frame
    gravity: Floats | None = None  # (3,), in g: the scene's as the head feels it, less the upright one
    air: float = 0.0  # in the mouth: 1 puffs the cheeks, -1 sucks them in
    history: History = History()

    def stepped(self, change: "Pose", step: float) -> "Pose":
        """With the weights and bones moved along those of `change`."""
        return replace(self, weights=self.weights + step * change.weights, bones=self.bones + step * change.bones)
