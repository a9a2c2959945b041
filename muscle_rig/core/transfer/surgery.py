"""Where to cut a head that has no openings, and what it lacks inside. All lies in the target's straightened frame."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..arrays import Floats
from ..face.feature_points import SIDES
from ..face.survey import Role, Survey
from ..geometry.parallel_rays import first_hits
from ..geometry.surface import Surface, unit
from ..geometry.triangle_tree import TriangleTree
from ..progress import Progress, Steps, within
from ..registration.parting import parting
from ..registration.picture import steps, take_picture
from ..registration.skin import Skin
from . import insides
from .matching import Match
from .rims import MOUTH, PAIRS
from .source import Source
from .target import Target
from .transferring import BareFace, matched_to

_ROOMS, _CHEEK = (1.0, 0.85, 0.7, 0.55, 0.4), 3.0  # mm of flesh outside the teeth
_STEP = 0.25  # mm between the rays of a profile
_CREASE = 1.5  # mm: about its width
_TO_LIPS, _TO_LASHES = 3.0, 12.0  # mm from the fitted line within which the crease is looked for


@dataclass(frozen=True)
class Cut:
    """Both edges run towards +X, and are one line for sealed lips."""

    upper: Floats  # (P, 3)
    lower: Floats
    is_sealed: bool  # else it is open already
    is_shut: bool = False  # lids that have a slit, but lie on each other


@dataclass(frozen=True)
class Surgery:
    frame: Floats  # (4, 4), from the target's own
    cuts: dict[str, Cut]  # as rims are named
    lacks_teeth: bool
    room: float  # the share of their usual size at which teeth and a mouth bag fit inside
    lacks_eyes: tuple[str, ...]  # sides


def plan(survey: Survey, bare: BareFace) -> Steps[Surgery]:
    """survey: of the source."""
    source = Source(survey)
    matched = (yield from within(0, 0.9, matched_to(source, bare)))[0]
    yield Progress(0.9, "Finding the lips and lids")
    target, skin = matched.target, matched.target.skin.surface
    cuts = {name: _along(rim.edges(target.skin.points), False) for name, rim in target.rims.items()}
    sealed = {name: _along(rim.edges(matched.fitted), True) for name, rim in source.rims.items() if name not in cuts}
    for name, cut in sealed.items():
        if name == MOUTH:
            line = _in_crease(skin, (cut.upper + cut.lower) / 2, _TO_LIPS)
            cuts[name] = Cut(line, line, True)
        elif slit := _slit(target.skin, (cut.upper + cut.lower) / 2):
            cuts[name] = slit
        else:  # a lid that is down has the shape of an open eye, so both are cut out alike
            cuts[name] = replace(cut, upper=_on(skin, cut.upper), lower=_on(skin, cut.lower))
    lacks_teeth = not _has(matched, Role.UPPER_TEETH, Role.LOWER_TEETH)
    room = _room(survey, target, cuts[MOUTH]) if MOUTH in cuts else 1.0
    return Surgery(target.skin.frame, cuts, lacks_teeth, room, _eyeless(matched))


def _room(survey: Survey, target: Target, mouth: Cut) -> float:
    triangles = target.skin.surface.triangles
    outer = Surface(target.skin.points, triangles[~target.lining[triangles].any(1)])
    tree, normals = TriangleTree(outer), unit(outer.area_vectors())
    teeth = survey.face.neutral[np.isin(survey.roles, (Role.UPPER_TEETH, Role.LOWER_TEETH))]
    for room in _ROOMS:
        points = insides.placed_teeth(teeth, (mouth.upper + mouth.lower) / 2, survey, room)
        hits = tree.nearest(points, np.full(len(points), 60.0))
        heights = np.einsum(
            "pi,pi->p", points - outer.vertices[outer.triangles[hits.triangles, 0]], normals[hits.triangles]
        )
        if np.mean((heights > 0) | (hits.distances < _CHEEK)) < 0.02:
            break
    return room


def _along(edges: Floats, is_sealed: bool) -> Cut:
    return Cut(edges[0], edges[1], is_sealed)


def _slit(skin: Skin, line: Floats) -> Cut | None:
    """The vertices on either side of it, where lids lie on each other near this line."""
    picture = take_picture(skin, line[:, 0], line[PAIRS // 2, 2] + steps(-_TO_LASHES, _TO_LASHES, _STEP))
    pairs = [pair for x in line[:, 0] if (pair := parting(skin, picture, x, 1)) is not None]
    if len(pairs) < PAIRS / 2:
        return None
    upper, lower = np.swapaxes(
        [skin.points[skin.face.triangles[own.triangles, own.barycentric.argmax(1)]] for own in pairs], 0, 1
    )
    return Cut(np.r_[line[:1], upper, line[-1:]], np.r_[line[:1], lower, line[-1:]], False, True)


def _hollows(skin: Surface, points: Floats, heights: Floats) -> Floats:
    """How far the skin lies behind its own blurred profile, above and below each point; (P, H)."""
    rays = np.stack(np.broadcast_arrays(points[:, :1], points[:, 2:] + heights), -1)
    depths = first_hits(skin, rays.reshape(-1, 2))[2].reshape(len(points), -1).clip(max=points[:, 1:2] + 15)
    return depths - ndimage.gaussian_filter1d(depths, _CREASE / _STEP, mode="nearest")


def _in_crease(skin: Surface, line: Floats, reach: float) -> Floats:
    """Raised, tilted and bent to lie in the deepest crease near it."""
    heights, along = np.arange(-3 * reach, 3 * reach, _STEP), np.linspace(-1, 1, PAIRS)
    hollows = _hollows(skin, line, heights)
    shifts = np.arange(-reach, reach + _STEP, _STEP)
    middle, left, right = (own.ravel() for own in np.meshgrid(shifts, shifts[::2], shifts[::2]))
    ways = (
        np.outer(middle, 1 - along**2)
        + np.outer(left, along * (along - 1) / 2)
        + np.outer(right, along * (along + 1) / 2)
    )
    rows = np.rint((ways - heights[0]) / _STEP).astype(int)
    scores = hollows[np.arange(PAIRS), rows].mean(1) - 0.002 * np.square(ways).mean(1)
    return _on(skin, line + np.outer(ways[scores.argmax()], (0, 0, 1)))


def _on(skin: Surface, line: Floats) -> Floats:
    depths = first_hits(skin, line[:, ::2])[2]
    return np.c_[line[:, 0], np.where(np.abs(depths - line[:, 1]) < 12, depths, line[:, 1]), line[:, 2]]


def _has(matched: Match, *roles: Role) -> bool:
    return bool(np.isin(matched.target.roles, roles).any())


def _eyeless(matched: Match) -> tuple[str, ...]:
    return tuple(side for side, role in zip(SIDES, (Role.RIGHT_EYE, Role.LEFT_EYE)) if not _has(matched, role))
