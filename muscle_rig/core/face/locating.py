"""The 28 feature points of a skin that is about upright and life size."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import RBFInterpolator

from ..arrays import Floats
from ..geometry.alignment import carried
from ..geometry.surface import Surface
from .eyeballs import eyeballs
from .eyes import Eye, find_eye
from .feature_points import NAMES, REFERENCE
from .mouth import Mouth, find_mouth
from .orientation import orient, upright
from .profile import midline_points, nose_wing
from .skin import Skin, Spots

SIDES = {".R": -1, ".L": 1}


@dataclass(frozen=True)
class Sightings:
    """What was seen of the face, as against guessed."""

    skin: Skin
    mouth: Mouth | None
    eyes: dict[str, Eye]  # by side
    spots: dict[str, Spots]  # the points on the rims, where it matters which lip or lid they are on
    points: dict[str, Floats]  # those, the other points seen, and the artist's

    def expected(self) -> dict[str, Floats]:
        """Every point: where it was seen, else where the points that were seen put it."""
        reference = REFERENCE[[NAMES.index(name) for name in self.points]]
        offsets = np.array([*self.points.values()]).reshape(-1, 3) - reference
        if len(offsets):  # far from them this tends to the average face, where a spline would run away
            offsets = RBFInterpolator(reference, offsets, kernel="gaussian", epsilon=1 / 40, smoothing=0.1, degree=-1)(
                REFERENCE
            )
        return dict(zip(NAMES, REFERENCE + (offsets if len(offsets) else 0), strict=True)) | self.points


def sight(skin: Skin, placed: Mapping[str, Floats]) -> Sightings:
    """Look, settle the frame on what was seen, and look again in that frame, which is the canonical one."""
    skin, eye, mouth = orient(skin, placed)
    balls = skin.face.triangles[eyeballs(skin)[skin.face.triangles].all(1)]
    for _ in range(2):
        seen = _look(skin, balls, eye, mouth, placed)
        names = [name for name in seen.points if not name.startswith(("forehead", "brow", "ear", "jaw"))]
        if len(names) < 6:
            return seen
        change = upright(np.array([seen.points[name] for name in names]), REFERENCE[[*map(NAMES.index, names)]])
        skin, eye, mouth = skin.reframed(change), carried(change, eye), carried(change, mouth)
    return _look(skin, balls, eye, mouth, placed)


def _look(skin: Skin, balls: Floats, eye: Floats, near_mouth: Floats, placed: Mapping[str, Floats]) -> Sightings:
    given = {name: carried(skin.frame, point) for name, point in placed.items()}
    spots, eyes = {}, {}
    mouth = find_mouth(skin, given.get("upper_lip_inner", given.get("lower_lip_inner", near_mouth)))
    if mouth:
        spots["upper_lip_inner"], spots["lower_lip_inner"] = mouth.middle.at(0), mouth.middle.at(1)
        if mouth.aperture:
            spots["mouth_corner.R"], spots["mouth_corner.L"] = (mouth.aperture.corners.at(end) for end in (0, 1))
    for side, sign in SIDES.items():
        if found := find_eye(skin, eye * (sign, 1, 1), Surface(skin.points, balls)):
            eyes[side], lids = found, found.aperture
            middle = (len(lids.upper.triangles) - (sign > 0)) // 2
            spots["lid_upper" + side], spots["lid_lower" + side] = lids.upper.at(middle), lids.lower.at(middle)
            spots["eye_inner" + side], spots["eye_outer" + side] = (lids.corners.at(end) for end in (0, 1)[::sign])
    points = {name: skin.locate(spot) for name, spot in spots.items()} | given

    upper, lower = (points.get(name, near_mouth) for name in ("upper_lip_inner", "lower_lip_inner"))
    corners = [point[2] for name, point in points.items() if name.startswith("eye_")] or [eye[2]]
    if np.mean(corners) > max(upper[2], lower[2]) + 10:
        points = midline_points(skin, float(np.mean(corners)), upper[2], lower[2]) | points
    if "nose_tip" in points and points["nose_tip"][2] > upper[2] + 5:
        for side, sign in SIDES.items():
            if (wing := nose_wing(skin, points["nose_tip"], upper, sign)) is not None:
                points.setdefault("nose_wing" + side, wing)
    return Sightings(skin, mouth, eyes, {name: spot for name, spot in spots.items() if name not in given}, points)
