"""A face's wrinkles as the artist has set them, for those who need them outside Blender's nodes."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .folding import Folding, for_age
from .regions import load_regions
from .relief import Relief


@dataclass(frozen=True)
class Wrinkles:
    """The skin is raised by the sum of depths times heights, over L layers. V is for the surveyed face's vertices."""

    folding: Folding
    relief: Relief
    age: float
    strengths: Floats  # (V,): the amount times the painted map

    @property
    def chart(self) -> Floats:
        """(V, 2); it is linear over a triangle of `folding.triangles`, and means nothing elsewhere."""
        return self._everywhere(self.folding.spots, 0)

    @property
    def region_names(self) -> list[str]:
        return [*dict.fromkeys(region.name for region in load_regions())]

    @property
    def regions(self) -> Ints:
        """Numbers of `region_names`, (V, L), or -1."""
        numbers = np.array([*(self.region_names.index(region.name) for region in load_regions()), -1])
        return self._everywhere(numbers[self.folding.regions], -1)

    def heights(self, chart_points: Floats) -> Floats:
        """In mm, (P, L)."""
        return self.relief.heights(chart_points)

    def depths(self, positions: Floats) -> Floats:
        """(V, L). positions: canonical, (V, 3)."""
        depths = self.folding.depths(positions[self.folding.vertices], *for_age(self.age))
        return self._everywhere(depths, 0) * self.strengths[:, None]

    def _everywhere(self, values: Floats, elsewhere: float) -> Floats:
        whole = np.full((len(self.strengths), values.shape[1]), elsewhere, values.dtype)
        whole[self.folding.vertices] = values
        return whole
