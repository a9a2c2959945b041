"""Finding the target's face, and laying the source on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import RigError
from ..face.feature_points import NAMES, FeaturePoints
from ..face.model import Face
from ..face.validation import NoFaceError
from ..footage.landmark_model import LandmarkModel
from ..geometry.alignment import transformed
from ..geometry.ramps import smoothstep
from ..geometry.smoothing import smoothed
from ..geometry.surface import Surface
from ..geometry.triangle_tree import TriangleTree
from ..progress import Progress, Steps
from ..registration.bending import Fit, Pins
from ..registration.by_points import check_on_face
from ..registration.lining import find_lining
from ..registration.mouth import GAP
from ..registration.registering import Evidence, register
from ..registration.roles import find_roles
from ..registration.skin import Skin
from .landmarks import landmark_pins
from .openings import Opening, find_balls, find_openings
from .rims import MOUTH, PAIRS, Rim
from .source import Source
from .target import Target

_LIP_ENDS = 5.0  # mm: how exactly the ends of the lips are found, for they fade into creases


@dataclass(frozen=True)
class Match:
    target: Target
    fitted: Floats  # (V, 3): the source's vertices, laid on the straightened target
    notes: tuple[str, ...] = ()


def match(
    source: Source, face: Face, own_triangles: Bools, placed: Mapping[str, Floats], roles: Ints, model: Path | None
) -> Steps[Match]:
    """face: the target, welded, in any frame. placed: its feature points there.

    own_triangles: (T,), those among which the skin is. roles: (V,), the artist's, or -1.
    """
    yield Progress(0.0, "Looking for the face")
    skin, own = _straightened(Evidence(face, placed, roles, own_triangles), source), source.survey.features
    given = {name: transformed(skin.frame, np.asarray(point, float)) for name, point in placed.items()}
    check_on_face(given, skin.surface)
    visible = Surface(skin.points, face.triangles[(skin.mask | find_balls(skin))[face.triangles].all(1)])
    pins, notes = [_placed_pins(given, own)], []
    if model:
        if (marked := landmark_pins(LandmarkModel(model), source.template.visible, visible)) is None:
            notes.append("The landmark model saw no face, so the feature points were found from the shape alone.")
        else:
            pins.append(marked)

    yield Progress(0.2, "Fitting the source to the target")
    fit = Fit(source.template, skin.surface, visible)
    openings: dict[str, Opening] = {}
    for blurs in (6, 3.5), (3, 2, 1.3):
        if len(openings) < 3:
            near = np.array([given.get(name, point) for name, point in zip(NAMES, fit(own.positions))])
            openings = find_openings(skin, near) | openings
        rims = {name: opening.rim for name, opening in openings.items()}
        paired = [name for name in rims if name in source.rims]
        for blur in blurs:
            fit.settle(pins + [_rim_pins(name, source.rims[name], rims[name]) for name in paired], blur, 2)

    yield Progress(0.4, "Finding teeth and eyes")
    fitted = source.skin.points.copy()
    head = np.unique(source.triangles)
    fitted[head] = fit(fitted[head])
    # No bending of space parts lips that touch, so the edges go the last of the way along the skin.
    snaps = np.zeros_like(fitted)
    for name in paired:
        misses = rims[name].edges(skin.points) - source.rims[name].edges(fitted)
        if name == MOUTH:
            misses[..., 0] -= misses[..., 0].clip(-_LIP_ENDS, _LIP_ENDS)
            misses[..., 1] = 0
        snaps += source.rims[name].spread(misses)
    features = fit(own.positions) + np.einsum(
        "pc,pci->pi", own.barycentric, snaps[source.skin.face.triangles[own.triangles]]
    )
    features = np.array([given.get(name, point) for name, point in zip(NAMES, _onto(skin, features))])

    opening = sum((each.displacement for each in openings.values()), _loose_opening(skin, features))
    lining = find_lining(skin, [each.aperture for each in openings.values()], opening)
    found = find_roles(skin, FeaturePoints(own.triangles, own.barycentric, own.inferred, features), lining, opening)
    target = Target(skin, np.where(roles < 0, found, roles), lining, rims, features)
    return Match(target, fitted + snaps, tuple(notes))


def no_face(reason: str) -> RigError:
    return RigError(
        f"This mesh does not look like a face: {reason}. If it is one, "
        "place the feature points at the corners of its eyes and mouth, and try again."
    )


def _straightened(evidence: Evidence, source: Source) -> Skin:
    try:
        found = register(evidence, source.template)
    except NoFaceError as error:
        raise no_face(error.reason) from None
    if not found.is_sure:
        raise no_face("its eyes and mouth could not be told for sure")
    return found.straightened


def _loose_opening(skin: Skin, features: Floats) -> Floats:
    """Drops the loose parts below the lips as a jaw would. Gums and tongue in one piece divide along their surface."""
    _, y, z = (skin.points - features[NAMES.index("lower_lip_inner")]).T
    loose = Surface(skin.points, skin.face.triangles[~skin.mask[skin.face.triangles].any(1)])
    below = smoothed(loose, smoothstep(z, 10, -10), 15)
    return (below * ~skin.mask * (1 - y / 110).clip(0.2))[:, None] * (0, 0, -GAP)


def _placed_pins(given: Mapping[str, Floats], own: FeaturePoints) -> Pins:
    sources, targets = (np.reshape([points[name] for name in given], (-1, 3)) for points in (own, given))
    return Pins(sources, targets, np.full(sources.shape, 0.15))


def _rim_pins(name: str, own: Rim, other: Rim) -> Pins:
    """How deep an edge was traced depends on how its lip is rounded, so depth counts for little."""
    sources, targets = own.edges(own.points), other.edges(other.points)
    if name == MOUTH:
        return Pins(sources.mean(0), targets.mean(0), np.tile([_LIP_ENDS, 5, 0.7], (PAIRS, 1)))
    return Pins(sources.reshape(-1, 3), targets.reshape(-1, 3), np.tile([0.7, 1, 0.5], (2 * PAIRS, 1)))


def _onto(skin: Skin, points: Floats) -> Floats:
    """The nearest points of the skin, except for those that lie beyond its border."""
    hits = TriangleTree(skin.surface).nearest(points, np.full(len(points), 5.0))
    feet = np.einsum("pc,pci->pi", hits.barycentric, skin.points[skin.surface.triangles[hits.triangles]])
    return np.where(hits.triangles[:, None] < 0, points, feet)
