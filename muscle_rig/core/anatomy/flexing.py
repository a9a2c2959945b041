"""What a muscle does to the flesh when the artist flexes it: a morph of its own, as if it had a key.

Slices across the muscle are drawn to where its contraction takes them, and the flesh around follows as smoothly as its
ties allow. Volume and contact then act on that as on any morph.
"""

from itertools import product
from typing import Any

import numpy as np
from scipy.sparse import diags_array

from ..arrays import Floats
from ..face.feature_points import REFERENCE
from ..geometry import tetrahedra
from ..geometry.cholesky import factorised
from ..geometry.ramps import smoothstep
from ..geometry.warp import radial_warp
from .layers import Layers
from .muscles import LINE_POINTS, line_lengths
from .rig import Rig
from .template import SIDES, Holder, load_sites, read_toml

_SLICES = np.linspace(0, 1, 4)  # from origin to insertion
_REACH = 14.0, 26.0  # mm over which a pull dies away, in lean flesh and in fat
_TIE_LENGTH = 7.0  # mm: the same at a ligament or a pin
_LEAST_FRACTION = 0.25
_GIVE = 0.02  # of a slice, so that a short muscle is not made to kink
_BULGE = 0.15  # of its thickness, unless its action says otherwise
_LINE_VOLUME = 1.0  # mm^3
_MODIOLUS = 15.0  # mm from the corner of the mouth
_USUAL_BULK = 0.5


class Flexing:
    def __init__(self, rig: Rig, layers: Layers) -> None:
        self._rig, self._layers, flesh = rig, layers, rig.flesh
        self._volumes = tetrahedra.volumes(flesh.nodes, flesh.tets)
        self._filled = tetrahedra.to_nodes(flesh.tets, self._volumes * flesh.fractions, len(flesh.nodes))
        solid = self._volumes * flesh.fractions.clip(_LEAST_FRACTION)
        at_nodes = tetrahedra.to_nodes(flesh.tets, solid, len(flesh.nodes))
        ties = at_nodes * (np.interp(layers.fat, (0, 1), _REACH) ** -2 + layers.ligaments**2 / _TIE_LENGTH**2)
        ties[rig.pins.nodes] += rig.pins.volumes / _TIE_LENGTH**2
        ties += 1e3 * at_nodes * flesh.is_border
        self._cholesky = factorised(tetrahedra.laplacian(flesh.nodes, flesh.tets, solid) + diags_array(ties))
        self._warp = radial_warp(REFERENCE, rig.survey.features.positions)
        self._morphs: dict[int, Floats] = {}

    def __call__(self, amounts: Floats) -> Floats:
        """The pull and the bulge, (2, N, 3), of so much of each muscle, (M,)."""
        total = np.zeros((2, *self._rig.flesh.nodes.shape))
        for muscle in np.flatnonzero(amounts).tolist():
            if muscle not in self._morphs:
                self._morphs[muscle] = self._morph(muscle).astype(np.float32)
            total += amounts[muscle] * self._morphs[muscle].astype(float)
        return total

    def _morph(self, muscle: int) -> Floats:
        muscles, slices = self._rig.muscles, self._slices(muscle)
        name, side = muscles.names[muscle][:-2], muscles.names[muscle][-2:]
        action = read_toml("living.toml")["actions"].get(name, {}) if side in SIDES else {}
        responses = self._cholesky.solve(slices.T)
        coupling = slices @ responses
        spread = responses @ np.linalg.pinv(coupling + _GIVE * np.diag(coupling.diagonal()))
        pull = spread @ self._contraction(muscle, action, SIDES.get(side, np.ones(3)))
        belly = spread @ np.sin(np.pi * _SLICES) * action.get("bulge", _BULGE * muscles.sizes[muscle, 1])
        # A bulge lies over its muscle, where a pull reaches far.
        belly *= np.abs(belly) / np.abs(belly).max().clip(1e-9)
        bulk = slices.mean(axis=0) @ self._layers.muscle / _USUAL_BULK
        return bulk * np.stack([pull, belly[:, None] * self._layers.normals])

    def _slices(self, muscle: int) -> Floats:
        """The mean over each slice of the muscle's flesh, as a blend of nodes, (S, N)."""
        flesh, muscles, fibres = self._rig.flesh, self._rig.muscles, self._rig.muscles.fibres
        own = fibres.muscles == muscle
        origin_held, insertion_held = muscles.ends[muscle] != Holder.SKIN
        anchor = 0.5 if origin_held == insertion_held else float(insertion_held)
        along = fibres.reaches[own] / line_lengths(muscles.lines[muscle]) + anchor
        shares = (1 - np.abs(along - _SLICES[:, None]) / _SLICES[1]).clip(0) ** 2
        volumes, tets = self._volumes[fibres.tets[own]] * fibres.fractions[own], flesh.tets[fibres.tets[own]]
        sums = np.array([tetrahedra.to_nodes(tets, volumes * share, len(flesh.nodes)) for share in shares])
        # A lid's muscle may be too thin to fill any cell, so its centre line counts too.
        sums += (
            _LINE_VOLUME * muscles.embedding[LINE_POINTS * muscle + np.rint(_SLICES * (LINE_POINTS - 1)).astype(int)]
        )
        slices = sums / sums.sum(axis=1, keepdims=True)
        # The modiolus is a knot: a muscle that ends in it takes the corner of the mouth along.
        for end, side in product((0, -1), SIDES):
            corner = self._rig.survey.features["mouth_corner" + side]
            if np.linalg.norm(muscles.lines[muscle, end] - corner) < _MODIOLUS:
                knot = self._filled * smoothstep(np.linalg.norm(flesh.nodes - corner, axis=1), _MODIOLUS, 0)
                slices[end] = knot / knot.sum()
        return slices

    def _contraction(self, muscle: int, action: dict[str, Any], mirror: Floats) -> Floats:
        """How each slice moves, (S, 3)."""
        muscles = self._rig.muscles
        line, (origin_held, insertion_held) = muscles.lines[muscle], muscles.ends[muscle] != Holder.SKIN
        shortening = action.get("travel", 1.0) * muscles.shortenings[muscle]

        def at(along: Floats) -> Floats:
            return np.transpose([np.interp(along, np.linspace(0, 1, LINE_POINTS), column) for column in line.T])

        if origin_held and insertion_held:  # it can only draw its curve tight
            freedom = np.sqrt(np.sin(np.pi * _SLICES).clip(0))
            motion = shortening * (line[0] + _SLICES[:, None] * (line[-1] - line[0]) - at(_SLICES))
        else:
            by_ends = 0.0 if origin_held else 1.0 if insertion_held else 0.5
            anchor = {"origin": 0.0, "insertion": 1.0}.get(action.get("toward", ""), by_ends)
            freedom = _SLICES if origin_held else 1 - _SLICES if insertion_held else 0.5 + _SLICES / 2
            motion = at(_SLICES + shortening * (anchor - _SLICES)) - at(_SLICES)
        if "pull" in action:
            site, *step = action["pull"]
            start, end = self._warp((load_sites()[site] + np.array([(0, 0, 0), step])) * mirror)
            motion += freedom[:, None] * (end - start)
        return motion
