"""Feature points that the artist has placed: what can be wrong with them, and the frame that they give."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from ..arrays import Floats
from ..errors import RigError
from ..face.feature_points import NAMES, REFERENCE, SIDES
from ..geometry.alignment import procrustes, similarity, transformed
from ..geometry.surface import Surface
from ..geometry.triangle_tree import TriangleTree
from .by_motion import EYE, MOUTH, centred
from .sighting import Proposal
from .skin import Skin, find_outside
from .template import Template

# Shut lips and lids do meet.
_MAY_MEET = [{"upper_lip_inner", "lower_lip_inner"}, *({"lid_upper" + side, "lid_lower" + side} for side in SIDES)]
_SWAP = "Right and left are the character's own: swap them."
_OFF_THE_MESH = 25.0  # mm
_LEAST_BREADTH = 20.0  # mm: points that are more nearly in line on any face fix no frame
_LEAST_SPREAD = 15.0  # mm, across and upward: points that are closer fix no proportions
_FACE, _FACE_REACH = np.array([0, -10, -35]), 50.0


def rough_frame(mesh: Surface, placed: Mapping[str, Floats], template: Template) -> Floats | None:
    """The similarity that puts them nearest the template's; None if they are too few to fix one."""
    points, own = _paired(placed, template)
    if len(placed) < 3:
        return None
    if np.linalg.svd(own - own.mean(0), compute_uv=False)[1] <= _LEAST_BREADTH:
        return None
    spreads = np.linalg.svd(points - points.mean(0), compute_uv=False)
    if spreads[0] > 1e-9 * np.abs(points).max() and spreads[1] <= 0.02 * spreads[0]:
        raise RigError("The placed feature points lie in one line. Move each to its place on the face, or remove them.")
    _check_apart(dict(zip(placed, points)), np.ptp(points, axis=0).max())
    _check_pairs_agree(placed)
    misfit, mirrored_misfit = ((transformed(procrustes(p, own), p) - own).std(0).max() for p in (points, -points))
    if misfit > 0.6 * own.std(0).max():
        if mirrored_misfit < misfit / 2:
            raise RigError(f"The placed feature points are mirrored. {_SWAP}")
        raise RigError("The placed feature points do not lie as on a face. Check each against the diagram.")
    frame = procrustes(points, own)
    surface = Surface(transformed(frame, mesh.vertices), find_outside(mesh))
    nearness = np.exp(-np.square((surface.vertices[surface.triangles].mean(1) - _FACE) / _FACE_REACH).sum(1))
    if nearness.max() < 1e-2:
        raise RigError("The placed feature points are not on the skin. Move them onto it, or remove them.")
    if nearness @ surface.area_vectors()[:, 1] > 0:
        raise RigError(f"The placed feature points are mirrored. {_SWAP}")
    return frame


def proposal(skin: Skin, placed: Mapping[str, Floats], template: Template) -> Proposal:
    """skin: in their rough frame."""
    laid = {name: transformed(skin.frame, np.asarray(point, float)) for name, point in placed.items()}
    canonical = procrustes(np.array([*laid.values()]), REFERENCE[[*map(NAMES.index, laid)]])
    return Proposal(centred(skin.reframed(canonical)), EYE, MOUTH, 0.0, skin.reframed(straightening(laid, template)))


def straightening(points: Mapping[str, Floats], template: Template) -> Floats:
    """The shift and scaling that give upright points the middle, breadth and height of the template's."""
    laid, own = _paired(points, template)
    if len(points) < 4 or own[:, ::2].std(0).min() < _LEAST_SPREAD:
        return np.eye(4)
    x, _, z = own.std(0) / laid.std(0).clip(1)
    return similarity(np.diag([x, np.sqrt(x * z), z]), laid.mean(0), own.mean(0))


def check_on_face(placed: Mapping[str, Floats], skin: Surface) -> None:
    """placed, skin: straightened."""
    if not placed:
        return
    _check_apart(placed, 150)
    if crossed := [name for name, point in placed.items() if SIDES.get(name[-2:], 0) * point[0] < 0]:
        raise RigError(f"These feature points are on the wrong side of the face: {', '.join(crossed)}. {_SWAP}")
    hits = TriangleTree(skin).nearest(np.array([*placed.values()]), np.full(len(placed), _OFF_THE_MESH)).triangles
    # A mask ends before the ears, so its outer points may well be in the air.
    outer = ("ear", "jaw", "forehead")
    if adrift := [name for name, hit in zip(placed, hits) if hit < 0 and not name.startswith(outer)]:
        raise RigError(f"These feature points are far from the skin: {', '.join(adrift)}. Move them onto it.")


def _paired(points: Mapping[str, Floats], template: Template) -> tuple[Floats, Floats]:
    return np.array([*points.values()], float).reshape(-1, 3), template.features[[*map(NAMES.index, points)]]


def _check_apart(placed: Mapping[str, Floats], size: float) -> None:
    for one, other in combinations(placed, 2):
        if {one, other} not in _MAY_MEET and np.linalg.norm(placed[one] - placed[other]) <= 2e-3 * size:
            raise RigError(f"The feature points {one} and {other} are in the same place. Move each to its own.")


def _check_pairs_agree(placed: Mapping[str, Floats]) -> None:
    stems = [name[:-2] for name in NAMES if name.endswith(".L") and {name, name[:-1] + "R"} <= placed.keys()]
    across = np.array([np.subtract(placed[stem + ".L"], placed[stem + ".R"]) for stem in stems]).reshape(-1, 3)
    if crossed := [stem for stem, votes in zip(stems, np.sign(across @ across.T).sum(1)) if votes <= 0]:
        raise RigError(f"The right and left feature points are swapped in some of: {', '.join(crossed)}. {_SWAP}")
