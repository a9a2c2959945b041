"""A first frame for a face in any unit and attitude: its plane of symmetry, then its mouth, then its eyes."""

from collections.abc import Iterator, Mapping

import numpy as np

from ..arrays import Bools, Floats
from ..errors import RigError
from ..geometry.alignment import procrustes, similarity, transformed
from ..geometry.surface import unit
from ..geometry.symmetry import mirror_plane
from .eye_search import rough_eye
from .feature_points import NAMES, REFERENCE
from .parting import parting
from .picture import steps, take_picture
from .skin import Skin

# The middle of the left eye's opening, and of the lips, in the canonical frame.
EYE = REFERENCE[[NAMES.index(name + ".L") for name in ("eye_inner", "eye_outer", "lid_upper", "lid_lower")]].mean(0)
MOUTH = REFERENCE[[NAMES.index("upper_lip_inner"), NAMES.index("lower_lip_inner")]].mean(0)


def orientations(skin: Skin, placed: Mapping[str, Floats]) -> Iterator[tuple[Skin, Floats, Floats]]:
    """Guesses, the likeliest first: the skin in a nearly canonical frame, and there its left eye and its mouth."""
    reference = REFERENCE[[NAMES.index(name) for name in placed]]
    if len(placed) >= 3 and np.linalg.svd(reference - reference.mean(0), compute_uv=False)[1] > 20:
        yield _by_placed(skin, np.array([*placed.values()], float), reference), EYE, MOUTH
        return
    for front in _fronts(skin):
        lips = parting(front, take_picture(front, steps(-1, 1, 0.05), steps(-2.5, 2.5, 0.01)), 0, 1 / 50)
        if lips is not None and (eye := rough_eye(front, mouth := front.locate(lips).mean(0))) is not None:
            yield _levelled(front, eye, mouth)


def upright(points: Floats, reference: Floats) -> Floats:
    """The similarity that carries points, (P, 3), nearest to the reference and keeps the plane x = 0."""
    return procrustes(np.r_[points, points * (-1, 1, 1)], np.r_[reference, reference * (-1, 1, 1)])


def _levelled(skin: Skin, eye: Floats, mouth: Floats) -> tuple[Skin, Floats, Floats]:
    over = np.diag([1.0, 1, 1, 1] if eye[2] > mouth[2] else [-1.0, 1, -1, 1])
    eye, mouth = eye * (1, 1, over[2, 2]), mouth * (1, 1, over[2, 2])
    change = upright(np.array([eye, eye * (-1, 1, 1), mouth]), np.array([EYE, EYE * (-1, 1, 1), MOUTH]))
    return skin.reframed(change @ over), transformed(change, eye), transformed(change, mouth)


def _by_placed(skin: Skin, points: Floats, reference: Floats) -> Skin:
    spreads = np.linalg.svd(points - points.mean(0), compute_uv=False)
    if spreads[1] <= 0.02 * spreads[0]:
        raise RigError("The placed feature points lie in one line. Move each to its place on the face, or remove them.")
    skin = skin.reframed(procrustes(points, reference))
    weights = skin.areas * skin.mask * np.exp(-np.square((skin.points - (0, 0, -30)) / 70).sum(1))
    if np.count_nonzero(weights > 1e-3 * skin.areas) < 50:
        raise RigError("The placed feature points are not on the skin. Move them onto it, or remove them.")
    if weights @ skin.surface.vertex_normals()[:, 1] > 0:
        raise RigError("The placed feature points are mirrored. Right and left are the character's own: swap them.")
    return skin.reframed(_onto_plane(_plane(skin, weights, np.array([1.0, 0, 0, 0])), np.array([0, -1.0, 0])))


def _fronts(skin: Skin) -> Iterator[Skin]:
    """Frames in which to look for the face, the likeliest first."""
    moving = skin.areas * np.sqrt(skin.activity) * skin.mask
    busiest = moving * _busiest_region(skin, moving)
    for weights in [busiest] if busiest.sum() > 0.9 * moving.sum() else [busiest, moving]:
        centre, radius = _extent(skin.points, weights)
        for widening in (1, 2, 3) if np.count_nonzero(weights) >= 20 else ():  # a few keys move less than a face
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
    forward, plane = about @ skin.surface.vertex_normals() / about.sum(), _plane(skin, about)
    if np.linalg.norm(np.cross(forward, plane[:3])) < 0.01:
        return None
    # Which way is up is settled later; until then it must depend on the face alone, not on how it lay.
    if about @ (skin.points @ np.cross(plane[:3], forward)) ** 3 > 0:
        plane = -plane
    return skin.reframed(_onto_plane(plane, forward))


def _plane(skin: Skin, weights: Floats, guess: Floats | None = None) -> Floats:
    return mirror_plane(skin.points[skin.mask], skin.surface.vertex_normals()[skin.mask], weights[skin.mask], guess)


def _onto_plane(plane: Floats, forward: Floats) -> Floats:
    left = plane[:3]
    back = unit(left * (left @ forward) - forward)
    return similarity(np.array([left, back, np.cross(left, back)]), left * plane[3], np.zeros(3))
