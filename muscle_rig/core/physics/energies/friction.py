"""Skin that a prop holds is drawn along with it, by springs to where the history says it has been taken."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ...arrays import Ints
from ...face.survey import Role
from ...geometry.surface import tangents
from ..contact.penalty import Penalty
from ..drive import Drive
from .energy import Unposed
from .load import Load

_STIFFNESS = 250.0  # kPa for each mm, in the rubber's terms


class Friction(Unposed[Penalty | Load]):
    def posed(self, at: Drive) -> Penalty | Load:
        if (grips := at.pose.history.grips) is None:
            return Load(None)
        rows, tree = self._skin
        blend = self.body.rig.flesh.embedding[np.repeat(rows[tree.query(grips.points)[1]], 2)]
        ways = tangents(grips.normals).reshape(-1, 3)
        gaps = -np.sum(ways * np.repeat(grips.drags, 2, axis=0), axis=1)
        stiffness = np.repeat(_STIFFNESS * self.body.stress_scale * grips.areas, 2)
        return Penalty(blend, ways, gaps, stiffness, stiffness, np.zeros(len(gaps)))

    @cached_property
    def _skin(self) -> tuple[Ints, KDTree]:
        """The visible skin's vertices, as rows of the embedding."""
        survey, moved = self.body.rig.survey, self.body.rig.moved
        rows = np.flatnonzero((survey.roles[moved] == Role.SKIN) & ~survey.lining[moved])
        return rows, KDTree(survey.face.neutral[moved[rows]])
