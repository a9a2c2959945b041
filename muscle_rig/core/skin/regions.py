"""The families of lines, read from wrinkles.toml, which explains their fields."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from ..arrays import Floats

LAYERS, AGED_LAYER = 3, 2
_SOFTNESS = 0.11  # spacings
_LEAST_SOFTNESS = 0.45  # mm


@dataclass(frozen=True, eq=False)
class Region:
    """One side of one."""

    name: str
    guides: Floats  # (G, P, 2)
    layer: int
    spacing: float
    length: float
    depth: float
    onset: float
    full: float
    wander: float
    shares: Sequence[float] = (0.45, 0.95, 1, 0.95, 0.45)
    minor: float = 0.28
    pooling: float = 0.0
    either_way: bool = False
    tolerance: float = 1.0
    overhang: float = 0.0
    ageing: float = 1.0
    rounding: float = 0.022

    @property
    def softness(self) -> float:
        """The blur, in mm, after which a mesh with edges of about twice that can hold its lines."""
        return max(max(_SOFTNESS, self.rounding) * self.spacing, _LEAST_SOFTNESS)

    def places(self, count: int) -> Floats:
        """On the chart, across the guides and along them, (count, count, 2)."""
        places = self.guides
        for axis, known in enumerate(self.guides.shape[:2]):
            places = CubicSpline(np.linspace(0, 1, known), places, axis)(np.linspace(0, 1, count))
        return places


@cache
def load_regions() -> tuple[Region, ...]:
    data = tomllib.loads(Path(__file__).with_name("wrinkles.toml").read_text("utf-8"))
    del data["version"]
    return tuple(
        Region(name, **fields | {"guides": np.array(fields["guides"], float) * (side, 1)})
        for name, fields in data.items()
        for side in ((1,) if fields.pop("central", False) else (-1, 1))
    )
