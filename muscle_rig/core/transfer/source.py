"""The face that gives its deformations, in its canonical frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Ints
from ..face.skin import Skin, find_skin, still_skin
from ..face.survey import Role, Survey
from ..geometry.surface import Surface
from .openings import find_openings
from .relief import MIDDLE
from .rims import Rim

_HEAD = 220.0  # mm from the middle of the face: the source counts only so far


@dataclass(frozen=True)
class Source:
    survey: Survey

    @cached_property
    def skin(self) -> Skin:
        return find_skin(self.survey.face, self.survey.roles)

    @cached_property
    def triangles(self) -> Ints:
        """Those of the skin of the head and neck, (T, 3)."""
        triangles = self.skin.surface.triangles
        return triangles[(np.linalg.norm(self.skin.points - MIDDLE, axis=1) < _HEAD)[triangles].all(1)]

    @cached_property
    def visible(self) -> Surface:
        """The head as a scanner would see it, with eyes and teeth, but no hair."""
        face = self.survey.face
        inset = ~np.isin(self.survey.roles, (Role.SKIN, Role.HAIR, Role.OTHER))
        return Surface(face.neutral, np.r_[self.triangles, face.triangles[inset[face.triangles].all(1)]])

    @cached_property
    def rims(self) -> dict[str, Rim]:
        """Traced without the keys where that can be done, as the target's are, so that the two agree."""
        near = self.survey.features.positions
        found = find_openings(still_skin(self.survey.face, self.skin.mask), near)
        if len(found) < 3:
            found = find_openings(self.skin, near) | found
        return {name: opening.rim for name, opening in found.items()}
