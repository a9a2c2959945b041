"""What a muscle does to the flesh when the artist flexes it: a morph of its own, as if it had a key.

Slices across the muscle are drawn to where its contraction takes them, and the flesh around follows as smoothly as its
ties allow. Volume and contact then act on that as on any morph.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import diags_array

from ..arrays import Floats
from ..face.feature_points import REFERENCE
from ..geometry import tetrahedra
from ..geometry.cholesky import factorised
from ..geometry.ramps import smoothstep
from ..geometry.warp import radial_warp
from .flesh import lid_weights
from .layers import USUAL_LEVEL, Layers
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
_SPENT = 0.85  # the share of what keys or other muscles have done that a muscle then need not do
_UNDONE = 0.6  # the share of it that a slack muscle gives up; the key's other muscles still pull
_LEAST_PULL = 0.5  # mm
_LID_SLIP = 0.6  # the share of a pull from elsewhere that the fold of a lid takes up


class _Action(NamedTuple):
    morph: Floats  # (2, N, 3): the pull and the bulge
    line_motions: Floats  # (M, LINE_POINTS, 3): what the pull does to every centre line


class Flexing:
    def __init__(self, rig: Rig, layers: Layers) -> None:
        self._rig, self._layers, flesh = rig, layers, rig.flesh
        self._volumes = tetrahedra.volumes(flesh.nodes, flesh.tets)
        self._filled = flesh.node_volumes()
        solid = self._volumes * flesh.fractions.clip(_LEAST_FRACTION)
        at_nodes = tetrahedra.to_nodes(flesh.tets, solid, len(flesh.nodes))
        ties = at_nodes * (np.interp(layers.fat, (0, 1), _REACH) ** -2 + layers.ligaments**2 / _TIE_LENGTH**2)
        ties[rig.pins.nodes] += rig.pins.volumes / _TIE_LENGTH**2
        ties += 1e3 * at_nodes * flesh.is_border
        self._cholesky = factorised(tetrahedra.laplacian(flesh.nodes, flesh.tets, solid) + diags_array(ties))
        self._warp = radial_warp(REFERENCE, rig.survey.features.positions)
        self._known: dict[int, _Action] = {}

    def __call__(self, extras: Floats, lines: Floats) -> Floats:
        """The pull and the bulge, (2, N, 3). extras: (M,). lines: the centre lines as the keys pose them."""
        progress = self._progress(extras, lines - self._rig.muscles.lines).clip(0, 1)
        # A muscle adds only what the keys have left it to do. It can let go of what they did, but cannot push.
        return self._summed(extras, np.where(extras > 0, 1 - _SPENT * progress, _UNDONE * progress))

    def derivative(self, extras: Floats, lines: Floats, line_derivatives: Floats) -> Floats:
        progress = self._progress(extras, lines - self._rig.muscles.lines)
        changes = self._progress(extras, line_derivatives) * ((progress > 0) & (progress < 1))
        return self._summed(extras, np.where(extras > 0, -_SPENT, _UNDONE) * changes)

    def _summed(self, extras: Floats, shares: Floats) -> Floats:
        used = np.flatnonzero(extras)
        actions, total = [self._action(muscle) for muscle in used], np.zeros((2, *self._rig.flesh.nodes.shape))
        # Muscles that pull the same flesh the same way share the work, as ropes side by side do.
        helping = np.array([self._progress(extras, action.line_motions)[used].clip(0, 1) for action in actions])
        np.fill_diagonal(helping, 0)
        for muscle, action, helpers in zip(used, actions, helping.T):
            helped = 1 + _SPENT * helpers @ (extras[used] * np.sign(extras[muscle])).clip(0)
            total += extras[muscle] * shares[muscle] / helped * action.morph.astype(float)
        return total

    def _progress(self, extras: Floats, line_motions: Floats) -> Floats:
        """How much of each flexed muscle's own pull is in a motion of the centre lines, (M,)."""
        progress = np.zeros(len(extras))
        for muscle in np.flatnonzero(extras):
            own, other = self._action(muscle).line_motions[muscle], line_motions[muscle]
            if self._rig.muscles.ends[muscle, 0] == Holder.JAW:  # riding on the jaw is no contraction
                own, other = own - own[0], other - other[0]
            progress[muscle] = np.vdot(own, other) / (np.vdot(own, own) + _LEAST_PULL**2 * LINE_POINTS)
        return progress

    def _action(self, muscle: int) -> _Action:
        if muscle not in self._known:
            muscles, morph = self._rig.muscles, self._morph(muscle)
            line_motions = (muscles.embedding @ morph[0]).reshape(muscles.lines.shape)
            self._known[muscle] = _Action(morph.astype(np.float32), line_motions)
        return self._known[muscle]

    def _morph(self, muscle: int) -> Floats:
        muscles, slices = self._rig.muscles, self._slices(muscle)
        name, side = muscles.names[muscle][:-2], muscles.names[muscle][-2:]
        action = read_toml("living.toml")["actions"].get(name, {}) if side in SIDES else {}
        responses = self._cholesky.solve(slices.T)
        coupling = slices @ responses
        spread = responses @ np.linalg.pinv(coupling + _GIVE * np.diag(coupling.diagonal()))
        pull = spread @ self._contraction(muscle, action, SIDES.get(side, np.ones(3)))
        if lid_weights(self._rig.survey, muscles.lines[muscle]).mean() < 0.5:
            pull *= 1 - _LID_SLIP * lid_weights(self._rig.survey, self._rig.flesh.nodes)[:, None]
        belly = spread @ np.sin(np.pi * _SLICES) * action.get("bulge", _BULGE * muscles.sizes[muscle, 1])
        # A bulge lies over its muscle, where a pull reaches far.
        belly *= np.abs(belly) / np.abs(belly).max().clip(1e-9)
        bulk = slices.mean(axis=0) @ self._layers.muscle / USUAL_LEVEL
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
