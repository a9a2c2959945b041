"""Looking for feature points, and settling the canonical frame on those that are found."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import RBFInterpolator

from ..arrays import Floats, Ints
from ..geometry.alignment import transformed
from ..geometry.surface import Surface
from .eyeballs import eyeballs
from .eyes import Eye, find_eye
from .feature_points import NAMES, REFERENCE
from .mouth import Mouth, find_mouth
from .orientation import orientations, upright
from .profile import midline_points, nose_wing
from .skin import Skin, Spots
from .validation import not_a_face

SIDES = {".R": -1, ".L": 1}
# The points that every face has and shows plainly. The frame rests on these alone.
CENTRAL = tuple(name for name in NAMES if not name.startswith(("forehead", "brow", "ear", "jaw")))
USUAL = 12.0  # mm: how far from the average adult's they may lie without doubt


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
        guesses = REFERENCE
        if self.points:
            reference = REFERENCE[[*map(NAMES.index, self.points)]]
            offsets = np.array([*self.points.values()]) - reference
            # Far from them this tends to the average face, where a spline would run away.
            warp = RBFInterpolator(reference, offsets, kernel="gaussian", epsilon=1 / 40, smoothing=0.1, degree=-1)
            guesses = REFERENCE + warp(REFERENCE)
        return dict(zip(NAMES, guesses)) | self.points


def sight(skin: Skin, placed: Mapping[str, Floats]) -> Sightings:
    """The first orientation in which every central point is seen, else the one in which most are."""
    partial = []
    for guess in orientations(skin, placed):
        seen = _settle(*guess, placed)
        if placed or _is_face(seen):
            if seen.points.keys() >= set(CENTRAL):
                return seen
            partial.append(seen)
    if not partial:
        raise not_a_face("its eyes, nose and mouth were not found")
    return max(partial, key=lambda seen: len(seen.points))


def _is_face(seen: Sightings) -> bool:
    """Keys can mimic lips and lids on any blob. A face has real openings, or else human proportions."""
    openings = sum(not hole.aperture.sealed for hole in (seen.mouth, *seen.eyes.values()) if hole and hole.aperture)
    misses = [np.linalg.norm(point - REFERENCE[NAMES.index(name)]) for name, point in seen.points.items()]
    return len(misses) >= 12 and (openings >= 2 or np.count_nonzero(np.less(misses, USUAL)) >= 17)


def _settle(skin: Skin, eye: Floats, mouth: Floats, placed: Mapping[str, Floats]) -> Sightings:
    """Look, settle the frame on what was seen, and look again in that frame."""
    balls = skin.face.triangles[eyeballs(skin)[skin.face.triangles].all(1)]
    for _ in range(2):
        seen = _look(skin, balls, eye, mouth, placed)
        names = [name for name in CENTRAL if name in seen.points]
        if len(names) < 6 or not any(name.startswith(("eye", "lid")) for name in names):
            return seen
        change = upright(np.array([seen.points[name] for name in names]), REFERENCE[[*map(NAMES.index, names)]])
        skin, eye, mouth = skin.reframed(change), transformed(change, eye), transformed(change, mouth)
    return _look(skin, balls, eye, mouth, placed)


def _look(skin: Skin, balls: Ints, near_eye: Floats, near_mouth: Floats, placed: Mapping[str, Floats]) -> Sightings:
    given = {name: transformed(skin.frame, np.asarray(point, float)) for name, point in placed.items()}
    spots, eyes = {}, {}
    lips = [point for name, point in given.items() if name.endswith("lip_inner")]
    mouth = find_mouth(skin, np.mean(lips, 0), 8) if lips else find_mouth(skin, near_mouth, 24)
    if mouth:
        spots["upper_lip_inner"], spots["lower_lip_inner"] = mouth.middle.at(0), mouth.middle.at(1)
        if mouth.aperture:
            spots["mouth_corner.R"], spots["mouth_corner.L"] = (mouth.aperture.corners.at(end) for end in (0, 1))
    for side, sign in SIDES.items():
        ends = [given[name + side] for name in ("eye_inner", "eye_outer") if name + side in given]
        near = np.mean(ends, 0) if len(ends) == 2 else near_eye * (sign, 1, 1)
        if sign * near[0] > 5 and (eye := find_eye(skin, near, Surface(skin.points, balls))):
            eyes[side], lids = eye, eye.aperture
            middle = (len(lids.upper.triangles) - (sign > 0)) // 2
            spots["lid_upper" + side], spots["lid_lower" + side] = lids.upper.at(middle), lids.lower.at(middle)
            spots["eye_inner" + side], spots["eye_outer" + side] = (lids.corners.at(end) for end in (0, 1)[::sign])
    points = {name: skin.locate(spot) for name, spot in spots.items()} | given

    upper, lower = (points.get(name, near_mouth) for name in ("upper_lip_inner", "lower_lip_inner"))
    eye_level = float(np.mean([point[2] for name, point in points.items() if name.startswith("eye_")] or near_eye[2]))
    if 10 < eye_level - upper[2] < 200 and abs(upper[2] - lower[2]) < 50:
        points = midline_points(skin, eye_level, upper[2], lower[2]) | points
    if "nose_tip" in points and 5 < points["nose_tip"][2] - upper[2] < 200:
        for side, sign in SIDES.items():
            if (wing := nose_wing(skin, points["nose_tip"], upper, sign)) is not None:
                points.setdefault("nose_wing" + side, wing)
    return Sightings(skin, mouth, eyes, {name: spot for name, spot in spots.items() if name not in given}, points)
