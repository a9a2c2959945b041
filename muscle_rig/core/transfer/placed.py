"""Feature points that the artist has placed on the target: what can be wrong with them, and the frame they give."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from ..arrays import Floats
from ..errors import RigError
from ..face.feature_points import NAMES, FeaturePoints
from ..face.locating import SIDES
from ..face.skin import find_outside
from ..geometry.alignment import procrustes, similarity, transformed
from ..geometry.surface import Surface
from ..geometry.triangle_tree import TriangleTree

# Shut lips and lids do meet.
_MAY_MEET = [{"upper_lip_inner", "lower_lip_inner"}, *({"lid_upper" + side, "lid_lower" + side} for side in SIDES)]
_SWAP = "Right and left are the character's own: swap them."
_OFF_THE_MESH = 25.0  # mm


def frame_by_points(mesh: Surface, placed: Mapping[str, Floats], features: FeaturePoints) -> Floats | None:
    """The frame that puts them nearest the source's; None if they are too few, or too nearly in line, to fix one."""
    if len(placed) < 4:
        return None
    points, own = np.array([*placed.values()], float), np.array([features[name] for name in placed])
    _check_apart(dict(zip(placed, points)), np.ptp(points, axis=0).max())
    if own[:, ::2].std(0).min() < 15:
        return None
    _check_pairs_agree(placed)
    frame = procrustes(points, own)
    laid = transformed(frame, points)
    misfit, mirrored_misfit = ((transformed(procrustes(p, own), p) - own).std(0).max() for p in (points, -points))
    if misfit > 0.6 * own.std(0).max():
        if mirrored_misfit < misfit / 2:
            raise RigError(f"The placed feature points are mirrored. {_SWAP}")
        raise RigError("The placed feature points do not lie as on a face. Check each against the diagram.")
    frame = spreading(laid, own) @ frame
    surface = Surface(transformed(frame, mesh.vertices), find_outside(mesh))
    offsets = surface.vertices[surface.triangles].mean(1) - (0, -10, -35)
    if np.exp(-np.square(offsets / 50).sum(1)) @ surface.area_vectors()[:, 1] > 0:
        raise RigError(f"The placed feature points are mirrored. {_SWAP}")
    return frame


def spreading(points: Floats, models: Floats) -> Floats:
    """The shift and scaling that give upright points, (P, 3), the middle, breadth and height of the models."""
    x, _, z = models.std(0) / points.std(0).clip(1)
    return similarity(np.diag([x, np.sqrt(x * z), z]), points.mean(0), models.mean(0))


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


def _check_apart(placed: Mapping[str, Floats], size: float) -> None:
    for one, other in combinations(placed, 2):
        if {one, other} not in _MAY_MEET and np.linalg.norm(placed[one] - placed[other]) <= 2e-3 * size:
            raise RigError(f"The feature points {one} and {other} are in the same place. Move each to its own.")


def _check_pairs_agree(placed: Mapping[str, Floats]) -> None:
    stems = [name[:-2] for name in NAMES if name.endswith(".L") and {name, name[:-1] + "R"} <= placed.keys()]
    across = np.array([np.subtract(placed[stem + ".L"], placed[stem + ".R"]) for stem in stems]).reshape(-1, 3)
    if crossed := [stem for stem, votes in zip(stems, np.sign(across @ across.T).sum(1)) if votes <= 0]:
        raise RigError(f"The right and left feature points are swapped in some of: {', '.join(crossed)}. {_SWAP}")
