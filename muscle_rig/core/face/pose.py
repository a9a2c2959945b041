"""All that one equilibrium depends on, besides the rig and the settings."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints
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
class Bends:
    """What bendy bones, Preserve Volume and lattices add to linear skinning, where they add anything."""

    vertices: Ints  # (P,)
    offsets: Floats  # (P, 3)
    turns: Floats  # (P, 3, 3): likewise to the derivative of each by its place before the bones act

    def spread(self, values: Floats, vertices: Ints) -> Floats:
        """Its offsets or turns for any vertices of the face."""
        rows = np.full(max(self.vertices.max(), vertices.max(initial=0)) + 1, -1)
        rows[self.vertices] = np.arange(len(self.vertices))
        return np.concatenate([values, np.zeros_like(values[:1])])[rows[vertices]]


@dataclass(frozen=True)
class Neighbour:
    """Another character's head, as its plain keys pose it."""

    surface: Surface
    give: Floats  # (V,): how much flesh lies under each vertex
    frame: Floats  # (4, 4): from its own canonical frame


@dataclass(frozen=True)
class Pose:
    weights: Floats  # (K,): b
    bones: Floats  # (B, 3, 4): each bone's motion from rest, relative to the head, in the canonical frame
    extra_activations: Floats  # (M,)
    props: tuple[Surface, ...] = ()  # what the skin may not enter, in the same frame
    gravity: Floats | None = None  # (3,), in g: the scene's as the head feels it, less the upright one
    air: float = 0.0  # in the mouth: 1 puffs the cheeks, -1 sucks them in
    history: History = History()
    bends: Bends | None = None
    shaping: Bends | None = None  # what lattices alone do to the neutral, which is as the artist means it
    neighbours: tuple[Neighbour, ...] = ()  # they yield too

    @property
    def has_obstacles(self) -> bool:
        return bool(self.props or self.neighbours)

    @property
    def is_boned(self) -> bool:
        return self.bends is not None or bool((self.bones != np.eye(3, 4)).any())

    def stepped(self, change: "Pose", step: float) -> "Pose":
        """With the weights and bones moved along those of `change`."""
        return replace(self, weights=self.weights + step * change.weights, bones=self.bones + step * change.bones)
