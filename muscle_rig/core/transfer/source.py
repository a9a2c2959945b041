"""The face that gives its deformations, in its canonical frame."""

from dataclasses import dataclass
from functools import cached_property

from ..arrays import Ints
from ..face.survey import Role, Survey
from ..registration.skin import Skin, skin_of, still_skin
from ..registration.template import Template, head_triangles, template_of
from .openings import find_openings
from .rims import Rim


@dataclass(frozen=True)
class Source:
    survey: Survey

    @cached_property
    def skin(self) -> Skin:
        return skin_of(self.survey.face, self.survey.roles == Role.SKIN)

    @cached_property
    def triangles(self) -> Ints:
        """Those of the skin of the head and neck, (T, 3)."""
        return head_triangles(self.survey)

    @cached_property
    def template(self) -> Template:
        return template_of(self.survey)

    @cached_property
    def rims(self) -> dict[str, Rim]:
        """Traced without the keys where that can be done, as the target's are, so that the two agree."""
        near = self.survey.features.positions
        found = find_openings(still_skin(self.survey.face, self.skin.mask), near)
        if len(found) < 3:
            found = find_openings(self.skin, near) | found
        return {name: opening.rim for name, opening in found.items()}
