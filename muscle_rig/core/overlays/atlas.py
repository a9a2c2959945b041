"""The skull and the muscles as an atlas would draw them in one face. The simulation's own are far plainer."""

from collections.abc import Collection

import numpy as np

from ..anatomy.rig import Rig
from ..anatomy.template import SIDES
from ..arrays import Floats
from ..face.pose import Pose
from .bundles import Bundles
from .envelope import Envelope
from .eyeballs import Eyeball
from .models import Model, joined, together
from .placing import fitted_skull, head_warp
from .sheet_motion import SheetMotion
from .sheets import lay_sheets


class Atlas:
    def __init__(self, rig: Rig, own_muscles: Collection[str]) -> None:
        survey, envelope = rig.survey, Envelope(rig.survey)
        warp = head_warp(survey.features, envelope)
        cranium, jaw = fitted_skull(survey, warp, envelope)
        sheets = lay_sheets(rig.muscles, own_muscles, warp, joined([cranium.surface, jaw.surface]), envelope)
        grids = np.array([sheet.grid for sheet in sheets])
        self._motion = SheetMotion(grids, rig.muscles, survey, envelope.skin, cranium.surface)
        self._bundles, self._eyeballs = Bundles(sheets, rig.muscles.names), [Eyeball(survey, side) for side in SIDES]
        # The eyes go with the muscles, so that hiding those leaves a bare skull.
        soft = together([self._bundles.model, *(eyeball.model for eyeball in self._eyeballs)])
        self.models: dict[str, Model] = {"Cranium": cranium, "Jaw": jaw, "Muscles": soft}
        self.muscle_of_vertex = np.full(len(soft.surface.vertices), -1)  # -1 in an eye
        self.muscle_of_vertex[: len(self._bundles.muscle_of_vertex)] = self._bundles.muscle_of_vertex

    def muscles(self, pose: Pose, jaw: Floats, activations: Floats) -> Floats:
        """That model's vertices. jaw: its rigid motion, (3, 4)."""
        bundles = self._bundles.vertices(self._motion.grids(pose, jaw), activations)
        return np.concatenate([bundles, *(eyeball.vertices(pose) for eyeball in self._eyeballs)])
