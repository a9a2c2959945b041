"""Finding a face in a mesh of any unit, attitude and proportions, by its likeness to a template.

A frame here is a (4, 4) that turns and moves the mesh and then scales each axis, so that it lies as the template does.
"""

from collections.abc import Iterable, Iterator
from itertools import islice, product

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ..arrays import Floats
from ..face.feature_points import NAMES
from ..geometry.alignment import best_rotations, similarity, transformed
from ..geometry.clouds import plane_normals, prominence, scattered, thinned
from ..geometry.parallel_rays import first_hits
from ..geometry.surface import Surface, unit
from .relief import MIDDLE, View, centrality, correlation, view_of
from .template import Template

_MESH_RADII = 45 * 1.45 ** np.arange(8)  # mm, from a mask to a whole person
_SIZES, _BREADTHS, _TURNS = (0.83, 1, 1.2), (0.85, 1.1, 1.45), 24
_ROUNDS, _GUESSES, _FINALISTS = 4, 64, 6
_FOUND, _CERTAIN = 0.7, 0.8
_HEAD, _FEWEST = 0.16, 100  # of a figure's height; triangles
_CORNERS = np.array([(-45, 0, 0), (45, 0, 0), (0, -25, -68)])
_CELL, _NOSE_REACH, _FACE_REACH = 7.0, 28.0, 55.0  # mm
_MOST_BREADTH = 2.2  # times the template's, for the same height; or as much narrower


def search(target: Surface, template: Template) -> list[tuple[Floats, float]]:
    """Frames, the best first, each with the correlation of the two reliefs in it."""
    found, heights = _searched(target, template), target.vertices[target.triangles[:, 0], 2]
    top = Surface(target.vertices, target.triangles[heights > heights.max() - _HEAD * np.ptp(heights)])
    if found[0][1] < _FOUND and len(top.triangles) > _FEWEST and _is_figure(target, top):
        found = _best(found + _searched(top, template), 2 * _FINALISTS)
    return found


def _is_figure(whole: Surface, top: Surface) -> bool:
    """One that stands upright has more bumps than can be tried, and its top is a head."""
    sizes = [np.ptp(own.vertices[np.unique(own.triangles)], axis=0) for own in (whole, top)]
    return bool(sizes[1][1] < 0.3 * sizes[0][2])


def _searched(target: Surface, template: Template) -> list[tuple[Floats, float]]:
    source, nose_tip = template.visible, template.features[NAMES.index("nose_tip")]
    guesses, rough, fine = _guesses(target, source, nose_tip), view_of(source, 4), view_of(source, 2.5)
    found: list[tuple[Floats, float]] = []
    for _ in range(_ROUNDS):
        settled = _best(_settled(target, rough, frame, 5, 7) for frame, _ in _best(islice(guesses, _GUESSES)))
        for frame, _ in settled:
            found.append(_settled(target, fine, frame, 3, 6))
            if found[-1][1] > _CERTAIN:
                return found[-1:]
    return _best(found, 2 * _FINALISTS)


def likeness(target: Surface, template: Template) -> float:
    """The correlation of the two reliefs, for a face that lies nearly as the template does."""
    return _settled(target, view_of(template.visible, 2.5), np.eye(4), 3, 3)[1]


def _best(fits: Iterable[tuple[Floats, float]], count: int = _FINALISTS) -> list[tuple[Floats, float]]:
    """Of frames that put the face in nearly the same place, only the best."""
    kept: list[tuple[Floats, float]] = []
    for frame, score in sorted(fits, key=lambda fit: -fit[1]):
        corners = transformed(np.linalg.inv(frame), _CORNERS)
        if len(kept) < count and all(np.abs(transformed(other, corners) - _CORNERS).max() > 8 for other, _ in kept):
            kept.append((frame, score))
    return kept


def _guesses(target: Surface, source: Surface, nose_tip: Floats) -> Iterator[tuple[Floats, float]]:
    """For each bump at each scale, the turn and proportions in which it looks most like the template's nose."""
    own = _facing(thinned(_outside(source), _CELL), nose_tip)
    template = view_of(Surface(transformed(own, source.vertices), source.triangles), 5)
    weights = centrality(template.points)
    points, relief, weights = template.points[weights > 0], template.relief(5)[weights > 0], weights[weights > 0]
    tip = transformed(own, nose_tip)
    turns = Rotation.from_rotvec(np.outer(np.arange(_TURNS), (0, 2 * np.pi / _TURNS, 0))).as_matrix()
    ways = np.array([turn * size * (b**0.5, 1, b**-0.5) for turn, size, b in product(turns, _SIZES, _BREADTHS)])
    laid = (points - tip) @ ways.swapaxes(1, 2) + MIDDLE
    columns, rows = np.rint((laid - template.points[0, 0]) / 5).astype(int).clip(0, len(template.points) - 1).T[::2]

    cloud = _outside(target)
    scales = _MESH_RADII / np.quantile(np.linalg.norm(cloud - np.median(cloud, axis=0), axis=1), 0.75)
    clouds = [thinned(cloud * scale, _CELL) for scale in scales]
    for bumps in zip(*map(_bumps, clouds)):
        for scale, sparse, bump in zip(scales, clouds, bumps):
            frame = _facing(sparse, bump) @ np.diag([scale, scale, scale, 1])
            view = view_of(Surface(transformed(frame, target.vertices), target.triangles), 5)
            scores = correlation(view.relief(5)[columns.T, rows.T], relief, weights)
            way = similarity(np.linalg.inv(ways[scores.argmax()]), tip, tip)
            yield _unsheared(np.linalg.inv(own) @ way @ frame), scores.max()


def _settled(target: Surface, template: View, frame: Floats, blur: float, steps: int) -> tuple[Floats, float]:
    """Gauss-Newton on the differences of relief and of depth, by a shift, a turn, a breadth and a height."""
    weights, wanted = centrality(template.points), template.relief(blur)
    inside = weights > 0
    for _ in range(steps):
        view = view_of(Surface(transformed(frame, target.vertices), target.triangles), template.pixel)
        relief, depths = view.relief(blur), view.points[..., 1]
        arms = (view.points[inside] - MIDDLE) / 50
        gradients = np.r_[
            -view.gradients((relief + wanted) / 2)[inside], ((0, 1, 0) - view.gradients(depths)[inside]) / 25
        ]
        errors = np.r_[(relief - wanted)[inside], (depths - template.points[..., 1])[inside] / 25]
        arms = np.tile(arms, (2, 1))
        jacobian = np.c_[gradients, np.cross(arms, gradients), (arms * gradients) @ ((1, 0), (0.5, 0.5), (0, 1))]
        trusted = jacobian.T * np.tile(weights[inside], 2) / (1 + (errors / 0.5) ** 2)
        step = -1.3 * np.linalg.solve(trusted @ jacobian + 1e-2 * np.eye(8), trusted @ errors).clip(-10, 10)
        scales = np.exp(np.array([step[6], step[6:].mean(), step[7]]) / 50)
        linear = scales[:, None] * Rotation.from_rotvec(step[3:6] / 50).as_matrix()
        frame = _unsheared(similarity(linear, MIDDLE, MIDDLE + step[:3]) @ frame)
    return frame, float(correlation(relief[inside], wanted[inside], weights[inside]))


def _unsheared(frame: Floats) -> Floats:
    """The nearest frame that has no shear, and whose scale in depth is the mean of the other two."""
    x, _, z = scales = np.linalg.norm(frame[:3, :3], axis=1)
    breadth = np.clip(z / x, 1 / _MOST_BREADTH, _MOST_BREADTH)
    linear = np.sqrt(x * z * np.array([[1 / breadth], [1], [breadth]])) * best_rotations(
        frame[:3, :3] / scales[:, None]
    )
    return similarity(linear, transformed(np.linalg.inv(frame), MIDDLE), MIDDLE)


def _outside(surface: Surface) -> Floats:
    """Points spread over what can be seen along some axis, which leaves out teeth and the lining of the mouth."""
    points = scattered(surface, 30_000)[0] @ surface.vertices
    seen, slack = np.zeros(len(points), bool), 1e-4 * np.ptp(points, axis=0).max()
    for axis, sign in product(range(3), (1, -1)):
        vertices, turned = (sign * np.roll(each, axis, 1) for each in (surface.vertices, points))
        seen |= first_hits(Surface(vertices, surface.triangles), turned[:, ::2])[2] > turned[:, 1] - slack
    return points[seen]


def _bumps(points: Floats) -> Iterator[Floats]:
    """The points that stand out most, in order. Fingers and spikes count less, as their surroundings are narrow."""
    heights, variances = prominence(KDTree(points), _NOSE_REACH)
    heights *= variances[:, 1]
    while True:
        yield (tip := points[heights.argmax()])
        heights[np.linalg.norm(points - tip, axis=1) < 0.7 * _NOSE_REACH] = 0


def _facing(points: Floats, tip: Floats) -> Floats:
    """The rigid motion that puts a bump before the middle of the face and turns its surroundings to the front."""
    around = points[np.linalg.norm(points - tip, axis=1) < _FACE_REACH]
    normal = plane_normals(around - around.mean(0))
    back = np.copysign(1, normal @ (around.mean(0) - tip)) * normal
    left = unit(np.cross(back, np.eye(3)[2 if abs(back[2]) < 0.9 else 0]))
    return similarity(np.array([left, back, np.cross(left, back)]), tip, MIDDLE - (0, 42, 0))
