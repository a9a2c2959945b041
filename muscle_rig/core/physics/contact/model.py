"""All the contact of a rig, made ready for one pose after another."""

from collections.abc import Callable, Container
from copy import copy
from functools import cache

import numpy as np
from scipy.sparse import bsr_array, eye_array, kron

from ...anatomy.rig import Rig
from ...arrays import Bools, Floats, Sparse
from ...compiled.blends import blended, blended_rows
from ...face.pose import Pose
from ...geometry.samples import blend_matrix
from ..drive import Drive
from ..moduli import stress_scale
from ..sculpted import Sculpted
from ..settings import Settings
from .detectors import find_detectors
from .gaps import UNNUDGED, Detector, Gaps
from .heads import Head
from .hidden import Hidden
from .pairs import Pairing, Pairs
from .penalty import Penalty
from .probes import Probes, Sculpt
from .props import Props


class Contact:
    def __init__(self, rig: Rig, settings: Settings, drive_of: Callable[[Pose], Drive]) -> None:
        self.probes = Probes(rig, settings.subdivided)
        self.detectors, self._props = (
            find_detectors(rig, self.probes, settings.living),
            Props(np.arange(self.probes.on_skin), cache(lambda: Head(rig, settings.subdivided))),
        )
        ends = np.cumsum([len(detector.probes) for detector in self.detectors.values()])
        self._rows = dict(zip(self.detectors, np.split(np.arange(ends[-1]), ends[:-1])))  # of what is meant
        self._has_props = True
        self._meant = Sculpted(rig, settings, lambda pose: self._overlaps(self.probes.sculpt(drive_of(pose))))
        self._areas = self.probes.areas * stress_scale(settings)  # every push, seal and grip is for each unit of area
        self._hidden = Hidden(self.probes, self.detectors) if settings.living else None

    def posed(self, at: Drive, only: Container[str] | None = None, with_hidden: bool = True) -> "PosedContact":
        """only: the kinds of contact to look for, by name. with_hidden: False saves time far from teeth and bones."""
        props = {"props": self._props} if at.pose.has_obstacles and self._has_props else {}
        sculpt, detectors = self.probes.sculpt(at), self.detectors | props
        meant = dict(zip(detectors, [*self._allowances(at.pose), np.zeros(len(self._props.probes))]))
        names = [name for name in detectors if only is None or name in only]
        hidden = self._hidden if with_hidden else None
        needed = {*names, *(hidden.teeth if hidden else ())}
        measures, given = {name: detectors[name].posed(sculpt) for name in needed}, None
        if hidden:
            keyed = sculpt.points if at.flexed is None else sculpt.points - blended(self.probes.embedding, at.flexed)
            gaps = {name: measures[name](keyed, UNNUDGED) for name in hidden.teeth + hidden.bones if name in needed}
            overlaps = {name: _overlap(detectors[name], own) for name, own in gaps.items()}
            meant |= {name: overlaps[name] for name in hidden.bones if name in needed}
            given = hidden.given(gaps, {name: overlaps[name] - meant[name] for name in hidden.teeth})
            sculpt = self.probes.displaced(sculpt, given)
        pairings = {name: Pairing(detectors[name], measures[name], sculpt, meant[name], self._areas) for name in names}
        return PosedContact(self.probes, sculpt, pairings, given)

    def narrowed(self, posed: "PosedContact") -> "Contact | None":
        """What `posed` last found in play, and nothing else: the same forces very near there, at less cost."""
        kinds, is_watched, is_needed = posed.in_play(self._hidden.teeth if self._hidden else [])
        if not kinds:
            return None
        own, to = copy(self), self.probes.narrowing(is_watched, is_needed)
        own.probes, own._areas, own._props = self.probes.narrowed(to), self._areas[to.kept], self._props.narrowed(to)
        own.detectors = {name: kind.narrowed(to) for name, kind in self.detectors.items() if name in kinds}
        own._rows = {name: self._rows[name][to.rows(self.detectors[name])] for name in own.detectors}
        own._hidden = self._hidden and self._hidden.narrowed(to, own.probes, own.detectors)
        own._has_props = "props" in kinds
        return own

    def _allowances(self, pose: Pose) -> list[Floats]:
        meant = self._meant(pose)
        return [meant[rows].clip(0) for rows in self._rows.values()]

    def _overlaps(self, sculpt: Sculpt) -> Floats:
        kinds = self.detectors.values()
        return np.concatenate([_overlap(kind, kind.posed(sculpt)(sculpt.points, UNNUDGED)) for kind in kinds])


def _overlap(detector: Detector, gaps: Gaps) -> Floats:
    """How far its probes are inside its margin."""
    return (detector.margin - gaps.distances).clip(0) * (gaps.weights > 0)


class PosedContact:
    def __init__(self, probes: Probes, sculpt: Sculpt, pairings: dict[str, Pairing], given: Floats | None) -> None:
        """given: how the probes' vertices have given way by themselves."""
        self._probes, self._sculpt, self._pairings, self._given = probes, sculpt, pairings, given
        self._gaps: dict[str, Gaps] = {}
        self._pairs: dict[str, list[Pairs]] = {}

    def add_given(self, correction: Floats) -> None:
        """To a correction of `rig.moved`: the part that does not go through the flesh."""
        if self._given is not None:
            correction[self._probes.rows] += self._given

    def penalty(self, u: Floats, drift: float = 0.0) -> Penalty:
        """Measure the gaps at u. A kind whose probes have moved by less than `drift`, mm, keeps its last ones."""
        moved = blended(self._probes.embedding, u)
        points = self._sculpt.points + moved
        for name, pairing in self._pairings.items():
            if not drift or pairing.drift(moved) > drift:
                self._gaps[name] = pairing.measure(points, UNNUDGED)
                self._pairs[name] = pairing.pairs(self._gaps[name], moved)
        pairs = [own for name in self._pairings for own in self._pairs[name]]
        joined, shares, *columns = (np.concatenate(column) for column in zip(*pairs))
        return Penalty(blended_rows(joined, shares, self._probes.embedding), *columns)

    def jacobian(self, u: Floats) -> Sparse:
        """The derivative of contact's gradient by u, (3 N, 3 N), with the gaps measured anew."""
        embedding = self._probes.embedding
        points = self._sculpt.points + blended(embedding, u)
        parts = [part for pairing in self._pairings.values() for part in pairing.stiffnesses(points)]
        joined, shares, blocks = (np.concatenate(column) for column in zip(*parts))
        relative = blend_matrix(joined, shares, len(points)) @ embedding
        rows = np.arange(joined.size)
        local = bsr_array(
            (blocks.reshape(-1, 3, 3), rows // 4, np.r_[rows, joined.size]), (3 * joined.size, 3 * len(joined))
        )
        return (kron(embedding[joined.ravel()].T, eye_array(3)) @ (local @ kron(relative, eye_array(3)))).tocsr()

    def in_play(self, teeth: list[str]) -> tuple[set[str], Bools, Bools]:
        """At the last measurement: the kinds that act, the probes that they act on, and those with their partners."""
        kinds, is_watched = set[str](), np.zeros(len(self._sculpt.points), bool)
        if self._given is not None:
            is_watched[: self._probes.on_skin] = self._probes.blend @ self._given.any(axis=1).astype(float) > 0
            kinds |= {name for name in teeth if is_watched[self._pairings[name].detector.probes].any()}
        for name, pairing in self._pairings.items():
            if len(loaded := pairing.loaded(self._gaps[name])):
                is_watched[loaded] = True
                kinds.add(name)
        is_needed = is_watched.copy()
        for name in kinds:
            pairing = self._pairings[name]
            for gaps in self._gaps[name], pairing.measure(self._sculpt.points, UNNUDGED):
                if gaps.partners:
                    is_needed[gaps.partners[0][is_watched[pairing.detector.probes]]] = True
        return kinds, is_watched, is_needed

    def overlaps(self) -> dict[str, float]:
        """At the last measurement, the deepest overlap of each kind beyond what was meant, mm."""
        return {name: float(p.depths(self._gaps[name]).max(initial=0)) for name, p in self._pairings.items()}

    def sculpted_depths(self) -> Floats:
        """Each probe's deepest overlap beyond what was meant, before any correction."""
        depths = np.zeros(len(self._sculpt.points))
        for pairing in self._pairings.values():
            own = pairing.depths(pairing.measure(self._sculpt.points, UNNUDGED))
            np.maximum.at(depths, pairing.detector.probes, own)
        return depths

    def resolved(self) -> bool:
        return all(depth <= self._pairings[name].detector.excess for name, depth in self.overlaps().items())
