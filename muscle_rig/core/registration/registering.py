"""The one way to find a face: every kind of evidence proposes a frame, and each is judged by what is seen in it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import RigError
from ..face.feature_points import CENTRAL, NAMES
from ..face.model import Face
from ..face.validation import FEWEST_SKIN_VERTICES, NoFaceError, validate_skin
from ..geometry.alignment import procrustes, transformed
from ..geometry.surface import Surface
from . import by_motion, by_points, by_shape, confidence
from .bending import Fit, Pins
from .cards import bends_skin
from .sighting import Proposal, Sightings, sight
from .skin import Skin, moved_skins, skin_in_view, vertex_areas
from .template import Template

_SEEN_TO = 1.5  # mm: how closely the template is held to a point that was seen


class Evidence(NamedTuple):
    face: Face  # welded, in any frame and unit; it need have no key or bone
    placed: Mapping[str, Floats]  # the artist's feature points
    roles: Ints  # (V,): the artist's, or -1
    own_triangles: Bools  # (T,): those among which the skin is


@dataclass(frozen=True)
class Registration:
    seen: Sightings
    confidence: float
    likeness: float  # to the template, from 0 to 1; 0 also where there was no need to look
    straightened: Skin  # turned, and scaled along each axis, to lie as the template does
    template: Template

    @property
    def is_sure(self) -> bool:
        return self.confidence >= confidence.SURE

    def completed(self) -> Sightings:
        """Where a human face does not show a point, as a scan's sealed lips do not, the bent template gives it."""
        seen, skin = self.seen, self.straightened
        if self.likeness < confidence.ALIKE or seen.is_complete:
            return seen
        to_straight = skin.frame @ np.linalg.inv(seen.skin.frame)
        sources = self.template.features[[*map(NAMES.index, seen.certain)]]
        targets = transformed(to_straight, np.reshape([*seen.certain.values()], (-1, 3)))
        fit = Fit(self.template, skin.surface, skin.surface)
        for blur in (6, 3.5, 2):
            fit.settle([Pins(sources, targets, np.full(sources.shape, _SEEN_TO))], blur, 2)
        fitted = dict(zip(NAMES, transformed(np.linalg.inv(to_straight), fit(self.template.features))))
        return replace(seen, points={name: fitted[name] for name in CENTRAL} | seen.points)


def register(evidence: Evidence, template: Template) -> Registration:
    """The first proposal that is sure and shows every central point, else the surest."""
    validate_skin(min(np.count_nonzero(vertex_areas(evidence.face)), FEWEST_SKIN_VERTICES))
    skins, best = list(moved_skins(evidence.face, evidence.roles)), None
    for proposals in _by_each_kind(evidence, skins, template):
        for proposal in islice(proposals, confidence.MOST_PROPOSALS):
            found = _judged(proposal, evidence, template)
            is_whole = found.seen.is_complete or (found.seen.is_plain and "chin" in found.seen.points)
            if found.is_sure and (is_whole or proposal.straightened or evidence.placed):
                return found
            best = max(filter(None, (best, found)), key=lambda each: (each.confidence, len(each.seen.points)))
        if best and best.is_sure:
            return best
    if best and best.confidence >= confidence.POSSIBLE:
        return best
    if skins and evidence.face.keys.nnz and not any(map(bends_skin, skins)):
        raise RigError("This is no face of flesh: its keys only move loose parts, and it has no mouth.")
    raise NoFaceError("its eyes, nose and mouth were not found")


def _by_each_kind(evidence: Evidence, skins: list[Skin], template: Template) -> Iterator[Iterator[Proposal]]:
    """The artist's word is final. Then come what moves, which is quick to look at, and the shape."""
    mesh = Surface(evidence.face.neutral, evidence.face.triangles[evidence.own_triangles])

    def skin_in(frame: Floats) -> Skin:
        return skin_in_view(evidence.face, evidence.own_triangles, frame, evidence.roles)

    if (frame := by_points.rough_frame(mesh, evidence.placed, template)) is not None:
        yield iter([by_points.proposal(skin_in(frame), evidence.placed, template)])
        return
    for skin in skins:
        yield by_motion.proposals(skin)
    frames = [found for found in by_shape.search(mesh, template) if found[1] > confidence.UNLIKE]
    yield (_by_shape(skin_in(frame), likeness, template) for frame, likeness in frames)


def _by_shape(straightened: Skin, likeness: float, template: Template) -> Proposal:
    own = template.features
    points = transformed(np.linalg.inv(straightened.frame), own)
    skin = replace(straightened, frame=procrustes(points, own))
    named = dict(zip(NAMES, transformed(skin.frame, points)))
    eye, mouth = (named["lid_upper.L"] + named["lid_lower.L"]) / 2, named["upper_lip_inner"]
    return Proposal(skin, eye, mouth, likeness, straightened if likeness > confidence.ALIKE else None)


def _judged(proposal: Proposal, evidence: Evidence, template: Template) -> Registration:
    seen, likeness = sight(proposal, evidence.placed), proposal.likeness
    sureness = confidence.of(seen, likeness, proposal.is_named)
    if not likeness and (sureness < confidence.SURE or not seen.is_complete):
        likeness = by_shape.likeness(seen.skin.surface, template)
        sureness = confidence.of(seen, likeness, proposal.is_named)
    straightened = proposal.straightened or seen.skin.reframed(by_points.straightening(seen.certain, template))
    return Registration(seen, sureness, likeness, straightened, template)
