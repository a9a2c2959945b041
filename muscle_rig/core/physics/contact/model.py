"""All the contact of a rig, made ready for one pose after another."""

from collections.abc import Callable, Container

import numpy as np
from scipy.sparse import bsr_array, eye_array, kron

from ...anatomy.rig import Rig
from ...arrays import Floats, Sparse
from ...compiled.blends import blended
from ...face.pose import Pose
from ...geometry.samples import blend_matrix
from ..sculpted import Sculpted
from ..settings import Settings
from .detectors import find_detectors
from .gaps import UNNUDGED, Gaps
from .pairs import Pairing
from .penalty import Penalty
from .probes import Probes, Sculpt
from .props import Props


class Contact:
    def __init__(self, rig: Rig, settings: Settings, morph_of: Callable[[Pose], Floats]) -> None:
        self.probes = Probes(rig, settings.subdivided)
        self.detectors, self._props = find_detectors(rig, self.probes), Props(np.arange(self.probes.on_skin))
        self._starts = np.cumsum([len(detector.probes) for detector in self.detectors.values()])[:-1]
        self._meant = Sculpted(rig, settings, lambda pose: self._overlaps(self.probes.sculpt(pose, morph_of(pose))))

    def posed(self, pose: Pose, morph: Floats, only: Container[str] | None = None) -> "PosedContact":
        """only: the kinds of contact to look for, by name."""
        sculpt = self.probes.sculpt(pose, morph)
        kinds = dict(zip(self.detectors, zip(self.detectors.values(), self._allowances(pose))))
        if pose.props:
            kinds["props"] = self._props, np.zeros(len(self._props.probes))
        pairings = {
            name: Pairing(detector, sculpt, meant, self.probes.areas)
            for name, (detector, meant) in kinds.items()
            if only is None or name in only
        }
        return PosedContact(self.probes, sculpt, pairings)

    def _allowances(self, pose: Pose) -> list[Floats]:
        return np.split(self._meant(pose.weights).clip(0), self._starts)

    def _overlaps(self, sculpt: Sculpt) -> Floats:
        """How far each detector's probes are inside its margin, end to end."""
        found = [(detector, detector.posed(sculpt)(sculpt.points, UNNUDGED)) for detector in self.detectors.values()]
        return np.concatenate([(kind.margin - gaps.distances).clip(0) * (gaps.weights > 0) for kind, gaps in found])


class PosedContact:
    def __init__(self, probes: Probes, sculpt: Sculpt, pairings: dict[str, Pairing]) -> None:
        self._probes, self._sculpt, self._pairings = probes, sculpt, pairings
        self._gaps: dict[str, Gaps] = {}

    def penalty(self, u: Floats) -> Penalty:
        """Measure all gaps at u."""
        moved = blended(self._probes.embedding, u)
        points = self._sculpt.points + moved
        self._gaps = {name: pairing.measure(points, UNNUDGED) for name, pairing in self._pairings.items()}
        pairs = [own for name, pairing in self._pairings.items() for own in pairing.pairs(self._gaps[name], moved)]
        joined, shares, *columns = (np.concatenate(column) for column in zip(*pairs))
        blend = blend_matrix(joined, shares, len(points))
        blend.eliminate_zeros()
        return Penalty(blend @ self._probes.embedding, *columns)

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

    def touching(self) -> dict[str, Floats]:
        """At the last measurement, where each kind of contact bears a load, (n, 3)."""
        found = {name: pairing.loaded(self._gaps[name]) for name, pairing in self._pairings.items()}
        return {name: self._sculpt.points[probes] for name, probes in found.items() if len(probes)}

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
