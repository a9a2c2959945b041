"""Frames for a face in any unit and attitude, from what moves: its plane of symmetry, its mouth, then its eyes."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from ..arrays import Bools, Floats
from ..face.feature_points import NAMES, REFERENCE
from ..geometry.alignment import similarity, transformed
from ..geometry.surface import unit
from ..geometry.symmetry import mirror_plane
from .by_names import named_places
from .cards import middle_of, mouth_cards
from .eye_search import rough_eyes
from .parting import parting
from .picture import steps, take_picture
from .sighting import Proposal, upright
from .skin import Skin

# The middle of the left eye's opening, and of the lips, in the canonical frame.
EYE = REFERENCE[[NAMES.index(name + ".L") for name in ("eye_inner", "eye_outer", "lid_upper", "lid_lower")]].mean(0)
MOUTH = REFERENCE[[NAMES.index("upper_lip_inner"), NAMES.index("lower_lip_inner")]].mean(0)
_FEWEST_MOVED = 20  # vertices
_AS_NAMED = 0.35  # of the way from eye to mouth: how near to where the named keys act a proposal must have them


def proposals(skin: Skin) -> Iterator[Proposal]:
    """The likeliest first."""
    for front in _fronts(skin):
        named = named_places(front)
        found = ((eye, mouth) for mouth in _rough_mouths(front) for eye in rough_eyes(front, mouth))
        for eye, mouth in chain(found, [named] if named else []):
            misses = np.linalg.norm(np.subtract((eye, mouth), named)[:, ::2], axis=1) if named else np.full(2, np.inf)
            is_named = bool((misses < _AS_NAMED * np.linalg.norm(eye - mouth) * np.array([1, 1.5])).all())
            yield _levelled(front, eye, mouth)._replace(is_named=is_named)


def centred(skin: Skin) -> Skin:
    """A nearly canonical skin, with its plane of symmetry at x = 0."""
    weights = skin.areas * skin.mask * np.exp(-np.square((skin.points - (0, 0, -30)) / 70).sum(1))
    return skin.reframed(_onto_plane(_plane(skin, weights, np.array([1.0, 0, 0, 0])), np.array([0, -1.0, 0])))


def _rough_mouths(front: Skin) -> Iterator[Floats]:
    lips = parting(front, take_picture(front, steps(-1, 1, 0.05), steps(-2.5, 2.5, 0.01)), 0, 1 / 50)
    if lips is not None:
        yield front.locate(lips).mean(0)
    if (cards := mouth_cards(front)).any():
        yield middle_of(front, cards) * (0, 1, 1)


def _levelled(skin: Skin, eye: Floats, mouth: Floats) -> Proposal:
    over = np.diag([1.0, 1, 1, 1] if eye[2] > mouth[2] else [-1.0, 1, -1, 1])
    eye, mouth = eye * (1, 1, over[2, 2]), mouth * (1, 1, over[2, 2])
    change = upright(np.array([eye, eye * (-1, 1, 1), mouth]), np.array([EYE, EYE * (-1, 1, 1), MOUTH]))
    return Proposal(skin.reframed(change @ over), transformed(change, eye), transformed(change, mouth))


def _fronts(skin: Skin) -> Iterator[Skin]:
    """Frames in which to look for the face, the likeliest first."""
    moving = skin.areas * np.sqrt(skin.activity) * skin.mask
    regions = []
    if np.count_nonzero(moving) >= _FEWEST_MOVED:
        busiest = moving * _busiest_region(skin, moving)
        regions += [busiest] if busiest.sum() > 0.9 * moving.sum() else [busiest, moving]
    if np.count_nonzero(loose := skin.key_counts**4 * (skin.areas > 0) * ~skin.mask) >= _FEWEST_MOVED:
        regions.append(loose)
    for weights in regions:
        centre, radius = _extent(skin.points, weights)
        for widening in (1, 2, 3) if np.count_nonzero(weights) >= _FEWEST_MOVED else ():  # keys move less than a face
            if front := _facing_front(skin.reframed(similarity(np.eye(3) / radius / widening, centre, np.zeros(3)))):
                yield front


def _busiest_region(skin: Skin, moving: Floats) -> Bools:
    """Grown from where most keys act until it levels off, which leaves out a body's own morphs and correctives."""
    distances = np.linalg.norm(skin.points - skin.points[(skin.activity * (moving > 0)).argmax()], axis=1)
    region = distances <= np.quantile(distances[moving > 0], 0.05)
    for _ in range(20):
        centre, radius = _extent(skin.points, moving * skin.activity * region)
        region |= np.linalg.norm(skin.points - centre, axis=1) < 3 * radius
    return region


def _extent(points: Floats, weights: Floats) -> tuple[Floats, float]:
    """The centre and the rms radius."""
    centre = np.average(points, 0, weights)
    return centre, np.sqrt(np.average(np.square(points - centre).sum(1), 0, weights))


def _facing_front(skin: Skin) -> Skin | None:
    """The skin within about 1 of the origin, turned to have its midline at x = 0 and face -Y, either way up."""
    # The keys say only where the face is: they may all be on one side of it, or on the tops of the lids.
    about = skin.areas * skin.mask * np.exp(-np.square(skin.points).sum(1) / 2)
    if np.count_nonzero(about > 1e-6 * about.max()) < 4:
        return None
    forward, plane = about @ skin.surface.vertex_normals() / about.sum(), _plane(skin, about)
    if np.linalg.norm(np.cross(forward, plane[:3])) < 0.01:
        return None
    # Which way is up is settled later; until then it must depend on the face alone, not on how it lay.
    if about @ (skin.points @ np.cross(plane[:3], forward)) ** 3 > 0:
        plane = -plane
    return skin.reframed(_onto_plane(plane, forward))


def _plane(skin: Skin, weights: Floats, guess: Floats | None = None) -> Floats:
    """A skin that no key moves may be a ball, with many planes. Then what lies on it chooses among them."""
    among, normals = skin.mask, skin.surface.vertex_normals()
    if guess is None and not skin.activity[skin.mask].any() and skin.activity.any():
        loose = skin.key_counts**2 * (skin.areas > 0)
        among, weights = skin.mask | (loose > 0), weights / weights.sum() + loose / loose.sum()
        normals = np.where(skin.mask[:, None], normals, unit(skin.points))
    return mirror_plane(skin.points[among], normals[among], weights[among], guess)


def _onto_plane(plane: Floats, forward: Floats) -> Floats:
    left = plane[:3]
    back = unit(left * (left @ forward) - forward)
    return similarity(np.array([left, back, np.cross(left, back)]), left * plane[3], np.zeros(3))
