"""From one detector's gaps to springs: the push, and for lips and lids the seal and the grip."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import njit

from ...arrays import Floats, Ints
from ...geometry.ramps import smoothstep
from .gaps import UNNUDGED, WATCHED, Detector, Gaps, Measure, across
from .probes import Sculpt

_CLOSED = 0.8, 0.2  # mm: the gaps in the sculpt between which the seal takes hold
_GRIP = 150.0  # kPa for each mm of slip
_GRIPPED = 2.0  # mm: the overlap in the sculpt at which the grip is whole
_NUDGE = 1e-5  # mm
_SINKING = 0.02  # the share of the sculpt's overlap that the push leaves, and so begins earlier by
_NO_PARTNERS = np.zeros((0, 3), np.int64), np.zeros((0, 3))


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
        self._paired_at: Floats | None = None
        if detector.seal:
            sculpted = self.measure(sculpt.points, UNNUDGED)
            overlaps = (self._least - sculpted.distances).clip(0) * sculpted.weights
            self._least += _SINKING * overlaps.clip(max=6)
            self._pulls = detector.seal * smoothstep(sculpted.distances, *_CLOSED)
            self._slacks = (sculpted.distances - self._least).clip(0)
            self._grip = self._gripping(sculpted, smoothstep(overlaps, 0, _GRIPPED))

    def pairs(self, gaps: Gaps, moved: Floats) -> list[Pairs]:
        """moved: how far each probe was from the sculpt when the gaps were measured."""
        partners, shares = gaps.partners or _NO_PARTNERS
        measured = self.detector.probes, gaps.distances, gaps.normals, gaps.weights, partners, shares
        self._paired_at, springs = moved, (self._least, self.detector.push, self._pulls, self._slacks, self._areas)
        return [Pairs(*_pairs(*measured, *springs, moved)), *self._grip]

    def drift(self, moved: Floats) -> float:
        """The furthest that a probe has moved since the last pairs were made."""
        if self._paired_at is None:
            return np.inf
        return _furthest(self.detector.probes, moved, self._paired_at)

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
        if not len(near := np.flatnonzero(weights)):
            return []
        (joined, shares), normals = self._joined(sculpted, near), sculpted.normals[near]
        stiffness, zeros = _GRIP * self._areas[joined[:, 0]] * weights[near], np.zeros(len(near))
        ways = (np.tile(way, (len(near), 1)) for way in across(normals[0]))  # a seam's are all one, or its opposite
        return [Pairs(joined, shares, way, zeros, stiffness, stiffness, zeros) for way in ways]

    def _joined(self, gaps: Gaps, rows: Ints) -> tuple[Ints, Floats]:
        joined, shares = np.zeros((len(rows), 4), int), np.zeros((len(rows), 4))
        joined[:, 0], shares[:, 0] = self.detector.probes[rows], 1
        if gaps.partners:
            joined[:, 1:], shares[:, 1:] = gaps.partners[0][rows], -gaps.partners[1][rows]
        return joined, shares


@njit(cache=True, fastmath=True)
def _furthest(probes: Ints, moved: Floats, before: Floats) -> float:
    most = 0.0
    for probe in probes:
        square = 0.0
        for axis in range(3):
            square += (moved[probe, axis] - before[probe, axis]) ** 2
        most = max(most, square)
    return np.sqrt(most)


@njit(cache=True, fastmath=True)
def _pairs(
    probes: Ints,
    distances: Floats,
    normals: Floats,
    weights: Floats,
    partners: Ints,
    partner_shares: Floats,
    least: Floats,
    push: float,
    pulls: Floats,
    slacks: Floats,
    areas: Floats,
    moved: Floats,
) -> tuple[Ints, Floats, Floats, Floats, Floats, Floats, Floats]:
    """The members of Pairs. The part of a gap that is due to the probes' motion is taken out."""
    near, count = np.empty(len(probes), np.int64), 0
    for row in range(len(probes)):
        near[count] = row
        count += ((distances[row] < WATCHED) | (pulls[row] > 0)) & (weights[row] > 0)
    joined, shares = np.zeros((count, 4), np.int64), np.zeros((count, 4))
    ways, springs = np.empty((count, 3)), np.empty((4, count))
    for pair in range(count):
        row, ends = near[pair], 4 if len(partners) else 1
        joined[pair, 0], shares[pair, 0] = probes[row], 1
        for end in range(1, ends):
            joined[pair, end], shares[pair, end] = partners[row, end - 1], -partner_shares[row, end - 1]
        gap, area = distances[row] - least[row], areas[probes[row]] * weights[row]
        for axis in range(3):
            ways[pair, axis] = normals[row, axis]
            for end in range(ends):
                gap -= shares[pair, end] * normals[row, axis] * moved[joined[pair, end], axis]
        springs[0, pair], springs[1, pair] = gap, area * push
        springs[2, pair], springs[3, pair] = area * pulls[row], slacks[row]
    return joined, shares, ways, springs[0], springs[1], springs[2], springs[3]
