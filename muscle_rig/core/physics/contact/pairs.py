"""From one detector's gaps to springs: the push, and for lips and lids the seal and the grip."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import njit

from ...arrays import Floats, Ints
from ...geometry.ramps import smoothstep
from .gaps import UNNUDGED, WATCHED, Detector, Gaps, Measure
from .probes import Sculpt

_CLOSED = 0.8, 0.2  # mm: the gaps in the sculpt between which the seal takes hold
_GRIP = 150.0  # kPa for each mm of slip
_GRIPPED = 2.0  # mm: the overlap in the sculpt at which the grip is whole
_NUDGE = 1e-5  # mm
_SINKING = 0.02  # the share of the sculpt's overlap that the push leaves, and so begins earlier by


class Pairs(NamedTuple):
    """The probes that each spring joins, (C, 4), and their shares; then the columns of a Penalty."""

    joined: Ints
    shares: Floats
    normals: Floats
    gaps: Floats
    pushes: Floats
    pulls: Floats
    slacks: Floats


class Pairing:
    """One detector in one pose."""

    def __init__(self, detector: Detector, measure: Measure, sculpt: Sculpt, meant: Floats, areas: Floats) -> None:
        """meant: the overlaps that the sculptor made, which are left alone. areas: of all probes."""
        self.detector, self.measure, self._meant, self._areas = detector, measure, meant, areas
        self._least = detector.margin - meant
        self._pulls = self._slacks = np.zeros(len(meant))
        self._grip: list[Pairs] = []
        if detector.seal:
            sculpted = self.measure(sculpt.points, UNNUDGED)
            overlaps = (self._least - sculpted.distances).clip(0) * sculpted.weights
            self._least += _SINKING * overlaps.clip(max=6)
            self._pulls = detector.seal * smoothstep(sculpted.distances, *_CLOSED)
            self._slacks = (sculpted.distances - self._least).clip(0)
            self._grip = self._gripping(sculpted, smoothstep(overlaps, 0, _GRIPPED))

    def pairs(self, gaps: Gaps, moved: Floats) -> list[Pairs]:
        """moved: how far each probe was from the sculpt when the gaps were measured."""
        near = np.flatnonzero(((gaps.distances < WATCHED) | (self._pulls > 0)) & (gaps.weights > 0))
        (joined, shares), normals = self._joined(gaps, near), gaps.normals[near]
        opened = _openings(joined, shares, normals, moved)
        areas = self._areas[joined[:, 0]] * gaps.weights[near]
        springs = areas * self.detector.push, areas * self._pulls[near], self._slacks[near]
        return [
            Pairs(joined, shares, normals, gaps.distances[near] - self._least[near] - opened, *springs),
            *self._grip,
        ]

    def stiffnesses(self, points: Floats) -> Iterator[tuple[Ints, Floats, Floats]]:
        """For the push and seal, then the grip: the probes joined, (C, 4), their shares, and blocks, (C, 4, 3, 3).

        A block is the derivative of the gradient at one of the probes by the pair's relative motion. Unlike a
        Penalty's Hessian, it takes in that the normal turns and the point of contact slides.
        """
        gaps = self.measure(points, UNNUDGED)
        near = np.flatnonzero(self._tensions(gaps))
        joined, shares = self._joined(gaps, near)
        here, blocks = self._gradients(gaps, near), []
        for nudge in _NUDGE * np.eye(3):
            ahead, behind = self.measure(points, nudge), self.measure(points, -nudge)
            # On the edge of a triangle, take the side that stays on it.
            stays = (
                (self._joined(ahead, near)[0] == joined).all(axis=1),
                (self._joined(behind, near)[0] == joined).all(axis=1),
            )
            steps = self._gradients(ahead, near) - here, here - self._gradients(behind, near)
            total = sum(stay[:, None, None] * step for stay, step in zip(stays, steps))
            blocks.append(total / (_NUDGE * np.sum(stays, axis=0).clip(1)[:, None, None]))
        yield joined, shares, np.stack(blocks, axis=-1)
        for grip in self._grip:
            yield grip.joined, grip.shares, np.einsum("c,cj,ci,ck->cjik", grip.pushes, grip.shares, *[grip.normals] * 2)

    def loaded(self, gaps: Gaps) -> Ints:
        """The probes that are pushed, pulled or gripped."""
        gripped = [grip.joined[:, 0] for grip in self._grip]
        return np.concatenate([self.detector.probes[self._tensions(gaps) != 0], *gripped])

    def _tensions(self, gaps: Gaps) -> Floats:
        clearances = gaps.distances - self._least
        pressures = self.detector.push * clearances.clip(max=0) + self._pulls * (clearances - self._slacks).clip(0)
        return pressures * self._areas[self.detector.probes] * gaps.weights

    def _gradients(self, gaps: Gaps, rows: Ints) -> Floats:
        return np.einsum("c,cj,ci->cji", self._tensions(gaps)[rows], self._joined(gaps, rows)[1], gaps.normals[rows])

    def depths(self, gaps: Gaps) -> Floats:
        """Each probe's overlap beyond what was meant."""
        return (-(gaps.distances + self._meant) * gaps.weights).clip(0)

    def _gripping(self, sculpted: Gaps, weights: Floats) -> list[Pairs]:
        """Lips that are pressed together stick. Without that they would creep over each other and never settle."""
        near = np.flatnonzero(weights)
        (joined, shares), normals = self._joined(sculpted, near), sculpted.normals[near]
        stiffness, zeros = _GRIP * self._areas[joined[:, 0]] * weights[near], np.zeros(len(near))
        forward = np.cross(normals, (1, 0, 0))
        return [
            Pairs(joined, shares, way, zeros, stiffness, stiffness, zeros)
            for way in (forward, np.cross(normals, forward))
        ]

    def _joined(self, gaps: Gaps, rows: Ints) -> tuple[Ints, Floats]:
        joined, shares = np.zeros((len(rows), 4), int), np.zeros((len(rows), 4))
        joined[:, 0], shares[:, 0] = self.detector.probes[rows], 1
        if gaps.partners:
            joined[:, 1:], shares[:, 1:] = gaps.partners[0][rows], -gaps.partners[1][rows]
        return joined, shares


@njit(cache=True, fastmath=True)
def _openings(joined: Ints, shares: Floats, normals: Floats, moved: Floats) -> Floats:
    """How much of each gap is due to the probes' motion."""
    openings = np.zeros(len(joined))
    for pair in range(len(joined)):
        for end in range(4):
            for axis in range(3):
                openings[pair] += shares[pair, end] * normals[pair, axis] * moved[joined[pair, end], axis]
    return openings
