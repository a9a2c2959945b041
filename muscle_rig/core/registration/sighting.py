"""Looking for feature points, and settling the canonical frame on those that are found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial.transform import Rotation

from ..arrays import Floats, Ints
from ..face.feature_points import CENTRAL, NAMES, REFERENCE, SIDES
from ..geometry.alignment import procrustes, similarity, transformed
from ..geometry.surface import Surface, unit
from .eyeballs import eyeballs
from .eyes import Eye, find_eye
from .mouth import Mouth, find_mouth
from .profile import midline_points, nose_wing
from .skin import Skin, Spots

_HUMAN = 7.0  # mm rms from the average adult's points; people are within 5
_AN_AXIS = 0.05  # how far the artist's up may lean aside
_TIPS = -25.0, 65.0  # degrees by which a receding mouth and a muzzle tip the head


class Proposal(NamedTuple):
    """Where some evidence says that the face is."""

    skin: Skin  # in a nearly canonical frame
    eye: Floats  # (3,): the left one, there
    mouth: Floats  # (3,)
    likeness: float = 0.0  # to the template, if that is known
    straightened: Skin | None = None  # if the evidence gives the face's proportions too
    is_named: bool = False  # keys whose names say so act at that eye and mouth


@dataclass(frozen=True)
class Sightings:
    """What was seen of the face, as against guessed."""

    skin: Skin
    mouth: Mouth | None
    eyes: dict[str, Eye]  # by side
    spots: dict[str, Spots]  # the points on the rims, where it matters which lip or lid they are on
    points: dict[str, Floats]  # those, the other points seen, and the artist's
    placed: frozenset[str]  # the artist's

    @property
    def certain(self) -> dict[str, Floats]:
        """The points that were seen as spots on the skin, or placed."""
        return {name: point for name, point in self.points.items() if name in self.spots or name in self.placed}

    @property
    def is_complete(self) -> bool:
        return self.points.keys() >= set(CENTRAL)

    @property
    def is_plain(self) -> bool:
        """Whether the mesh itself shows the mouth and both eyes."""
        holes = self.mouth, *self.eyes.values()
        return len(holes) == 3 and all(hole and hole.aperture and hole.aperture.kind != "sealed" for hole in holes)

    @property
    def drawn(self) -> set[str]:
        """Of "mouth", ".R" and ".L", those that are cards on a closed skin."""
        holes = {"mouth": self.mouth, **self.eyes}
        return {name for name, hole in holes.items() if hole and hole.aperture and hole.aperture.kind == "cards"}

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


def upright(points: Floats, reference: Floats) -> Floats:
    """The similarity that carries points, (P, 3), nearest to the reference and keeps the plane x = 0."""
    return procrustes(np.r_[points, points * (-1, 1, 1)], np.r_[reference, reference * (-1, 1, 1)])


def sight(proposal: Proposal, placed: Mapping[str, Floats]) -> Sightings:
    """Look, settle the frame on what was seen, and look again in that frame."""
    skin, eye, mouth = proposal[:3]
    balls = skin.face.triangles[eyeballs(skin)[skin.face.triangles].all(1)]
    for _ in range(2):
        seen = _look(skin, balls, eye, mouth, placed)
        names = [name for name in CENTRAL if name in seen.points]
        if len(names) < 6 or not any(name.startswith(("eye", "lid")) for name in names):
            return seen
        change = _settling(skin, {name: seen.points[name] for name in names})
        skin, eye, mouth = skin.reframed(change), transformed(change, eye), transformed(change, mouth)
    return _look(skin, balls, eye, mouth, placed)


def _settling(skin: Skin, points: Mapping[str, Floats]) -> Floats:
    """The similarity to the canonical frame. That would tip a face that is not human, which keeps the artist's up."""
    own, reference = np.array([*points.values()]), REFERENCE[[*map(NAMES.index, points)]]
    change = upright(own, reference)
    axes = unit((change @ skin.frame)[:3, :3].T)
    axes = np.r_[axes, -axes]
    pitches = np.degrees(np.arctan2(-axes[:, 1], axes[:, 2]))
    is_up = (np.abs(axes[:, 0]) < _AN_AXIS) & (pitches > _TIPS[0]) & (pitches < _TIPS[1])
    misfit = np.sqrt(np.square(transformed(change, own) - reference).sum(1).mean())
    if not is_up.any() or misfit < _HUMAN:
        return change
    turn = Rotation.from_euler("x", -pitches[is_up][0], degrees=True).as_matrix()
    level, at_eyes = transformed(change, own) @ turn.T, [name.startswith(("eye", "lid")) for name in points]
    scale = np.sqrt(reference[:, ::2].var(0).sum() / level[:, ::2].var(0).sum())
    source, target = (np.array([0, each[at_eyes, 1].mean(), each[:, 2].mean()]) for each in (level, reference))
    return similarity(scale * np.eye(3), source, target) @ similarity(turn, np.zeros(3), np.zeros(3)) @ change


def _faces_front(skin: Skin, eye: Eye) -> bool:
    """A hole that was torn in the face shows the back of the head as part of its rim."""
    width, depth, _ = np.ptp(skin.locate(eye.aperture.corners), axis=0)
    return bool(depth < 2 * width)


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
        if (
            sign * near[0] > 5
            and (eye := find_eye(skin, near, Surface(skin.points, balls)))
            and _faces_front(skin, eye)
        ):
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
    own = {name: spot for name, spot in spots.items() if name not in given}
    return Sightings(skin, mouth, eyes, own, points, frozenset(given))
