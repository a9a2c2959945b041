"""A first frame for a face in any unit and attitude: its plane of symmetry, then its mouth, then its eyes."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from ..arrays import Floats
from ..geometry.alignment import carried, procrustes, similarity
from ..geometry.surface import Surface, unit
from ..geometry.symmetry import mirror_plane
from .eyeballs import eyeballs
from .feature_points import NAMES, REFERENCE
from .mouth import parting
from .picture import Picture, steps, take_picture
from .skin import Skin
from .validation import not_a_face

# The middle of the left eye's opening, and of the lips, in the canonical frame.
EYE = REFERENCE[[NAMES.index(name + ".L") for name in ("eye_inner", "eye_outer", "lid_upper", "lid_lower")]].mean(0)
MOUTH = REFERENCE[[NAMES.index("upper_lip_inner"), NAMES.index("lower_lip_inner")]].mean(0)


def orient(skin: Skin, placed: Mapping[str, Floats]) -> tuple[Skin, Floats, Floats]:
    """The skin in a nearly canonical frame, and in that frame its left eye and its mouth, roughly."""
    reference = REFERENCE[[NAMES.index(name) for name in placed]]
    if len(placed) >= 3 and np.linalg.svd(reference - reference.mean(0), compute_uv=False)[1] > 20:
        points = np.array([*placed.values()])
        if np.linalg.matrix_rank(points - points.mean(0)) >= 2:
            skin = skin.reframed(procrustes(points, reference))
            skin = skin.reframed(_onto_plane(_plane(skin, np.array([1.0, 0, 0, 0])), np.array([0, -1.0, 0])))
            eyes = [
                np.abs(p := carried(skin.frame, q))[0] * np.eye(3)[0] + p * (0, 1, 1)
                for n, q in placed.items()
                if n.startswith(("eye_", "lid_"))
            ]
            return skin, np.mean(eyes, 0) if len(eyes) > 2 else EYE, MOUTH
    skin = _facing_front(skin)
    mouth = _rough_mouth(skin)
    eye = _rough_eye(skin, mouth)
    if eye[2] < mouth[2]:
        over = np.diag([-1.0, 1, -1, 1])
        skin, eye, mouth = skin.reframed(over), eye * (1, 1, -1), mouth * (1, 1, -1)
    change = upright(np.array([eye, eye * (-1, 1, 1), mouth]), np.array([EYE, EYE * (-1, 1, 1), MOUTH]))
    return skin.reframed(change), carried(change, eye), carried(change, mouth)


def upright(points: Floats, reference: Floats) -> Floats:
    """The similarity that carries points, (P, 3), nearest to the reference and keeps the plane x = 0."""
    return procrustes(np.r_[points, points * (-1, 1, 1)], np.r_[reference, reference * (-1, 1, 1)])


def _plane(skin: Skin, guess: Floats | None = None) -> Floats:
    # The keys say only where the face is: they may all be on one side of it.
    points, activity = skin.points[skin.mask], (skin.areas * skin.activity)[skin.mask]
    squares = np.square(points - np.average(points, 0, activity)).sum(1)
    weights = skin.areas[skin.mask] * np.exp(-squares / (3 * np.average(squares, 0, activity) + 1e-30))
    return mirror_plane(points, skin.surface.vertex_normals()[skin.mask], weights, guess)


def _onto_plane(plane: Floats, forward: Floats) -> Floats:
    left = plane[:3]
    back = unit(left * (left @ forward) - forward)
    return similarity(np.array([left, back, np.cross(left, back)]), left * plane[3], np.zeros(3))


def _facing_front(skin: Skin) -> Skin:
    """Midline at x = 0, facing about -Y, either way up; what the keys move is centred, at an rms radius of 1."""
    weights = skin.areas * np.sqrt(skin.activity) * skin.mask
    centre = np.average(skin.points, 0, weights)
    radius = np.sqrt(np.average(np.square(skin.points - centre).sum(1), 0, weights))
    skin = skin.reframed(similarity(np.eye(3) / radius, centre, np.zeros(3)))
    forward = weights @ skin.surface.vertex_normals() / weights.sum()
    plane = _plane(skin)
    if np.linalg.norm(np.cross(forward, plane[:3])) < 0.01:
        raise not_a_face("its keys move it on all sides alike")
    return skin.reframed(_onto_plane(plane, forward))


def _rough_mouth(skin: Skin) -> Floats:
    picture = take_picture(skin, steps(-1, 1, 0.05), steps(-2, 2, 0.01))
    lips = parting(skin, picture, 0.1, bone_swing=0.3)
    if lips is None:
        raise not_a_face("no key or bone parts any lips")
    return skin.locate(lips).mean(0)


def _rough_eye(skin: Skin, mouth: Floats) -> Floats:
    """The eye at positive x. The face may still look well up or down, so we try it at several pitches."""
    balls = skin.face.triangles[eyeballs(skin)[skin.face.triangles].all(1)]
    best, eye = 0.0, None
    for pitch in (0, -20, 20, -40, 40):
        turn = Rotation.from_euler("x", pitch, degrees=True).as_matrix()
        points = (skin.points - mouth) @ turn.T
        picture = take_picture(skin, steps(-2, 2, 0.025), steps(-3.5, 3.5, 0.025), points)
        score, place = _paired_pits(picture, picture.pits(0.05) | picture.covered_by(Surface(points, balls)))
        if score > best:
            best, eye = score, place @ turn + mouth
    if eye is None:
        raise not_a_face("no eyes were found")
    return eye


def _paired_pits(picture: Picture, pits: Floats) -> tuple[float, Floats]:
    """The most eye-like pit with a mirror image, in a picture centred on the mouth."""
    labels, count = ndimage.label((pits & pits[::-1]) * (picture.x > 0)[:, None])
    best = 0.0, np.zeros(3)
    for label in range(1, count + 1):
        pit = labels == label
        columns, rows = np.nonzero(pit)
        rim = picture.depths[ndimage.binary_dilation(pit, iterations=2) & ~pits]
        if not np.isfinite(rim).any():
            continue
        place = np.array([picture.x[columns].mean(), np.median(rim[np.isfinite(rim)]), picture.z[rows].mean()])
        # Eyes are about as far apart as they are from the mouth; nostrils and ears are not.
        proportion = np.log(2 * place[0] / np.hypot(*place[1:]))
        score = len(rows) * np.exp(-((proportion / 0.4) ** 2)) * (abs(place[1]) < abs(place[2]))
        if score > best[0]:
            best = score, place
    return best
