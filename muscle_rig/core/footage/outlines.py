"""Which way round curves go. Points are in the pixels of the picture, where the face is not mirrored."""

from collections import Counter

import numpy as np

from ..arrays import Floats
from ..errors import RigError

DRAWN_POINTS = 32


def in_order(outlines: dict[str, Floats]) -> dict[str, Floats]:
    """Closed outlines, begun anywhere and drawn either way, as the points of drawn curves."""
    if _is_mirrored(outlines):
        raise RigError("eye.L is around the right eye. It goes around the actor's own left eye: swap the two.")
    across = _across(outlines)
    down = np.array([-across[1], across[0]])
    ordered = {}
    for name, outline in outlines.items():
        if np.ptp(outline @ across) < 1:
            raise RigError(f"{name} is less than a pixel wide. Draw it from corner to corner, or delete its points.")
        outline = np.roll(outline, -int((outline @ across).argmin()), axis=0)
        corner = int((outline @ across).argmax())
        edges = outline[: corner + 1], np.vstack([outline[corner:], outline[:1]])[::-1]
        upper, lower = sorted((_spaced(edge) for edge in edges), key=lambda edge: (edge @ down).mean())
        ordered[name] = np.vstack([upper[:-1], lower[:0:-1]])
    return ordered


def joined(first: Floats, second: Floats) -> Floats:
    """Two strokes, end to end."""
    straight, crossed = (np.linalg.norm(first[[0, -1]] - second[ends], axis=1).sum() for ends in ([-1, 0], [0, -1]))
    return np.vstack([first, second if straight < crossed else second[::-1]])


def check_order(frames: list[dict[str, Floats]]) -> None:
    """By the most frames, since one of a closed eye or a profile may look wrong."""
    votes: Counter[str] = Counter()
    for outlines in frames:
        if len({"eye.L", "eye.R"} & set(outlines)) == 2 and len(outlines) > 2:
            mirrored = (
                "The curves show a mirrored face. Count y from the top, and put eye.L around the actor's own left eye."
            )
            votes[mirrored] += 1 if _is_mirrored(outlines) else -1
            for name, points in outlines.items():
                start = (points[0] - points.mean(0)) @ _across(outlines)
                votes[f"Start {name} at its corner on the actor's right."] += np.sign(start)
                if name != "lips_inner":  # closed lips enclose nothing
                    area = _cross(points, np.roll(points, -1, axis=0)).sum()
                    votes[f"Run {name} along its upper edge first."] -= np.sign(round(area))
    for problem, count in votes.items():
        if count > 0:
            raise RigError(problem)


def _across(outlines: dict[str, Floats]) -> Floats:
    """From the character's right to the left; level, unless both eyes are there."""
    if "eye.L" in outlines and "eye.R" in outlines:
        between = outlines["eye.L"].mean(0) - outlines["eye.R"].mean(0)
        if between.any():
            return between / np.linalg.norm(between)
    return np.array([1.0, 0.0])


def _is_mirrored(outlines: dict[str, Floats]) -> bool:
    lips = outlines.get("lips_outer", outlines.get("lips_inner"))
    if lips is None or "eye.L" not in outlines or "eye.R" not in outlines:
        return False
    return bool(_cross(_across(outlines), lips.mean(0) - outlines["eye.R"].mean(0)) < 0)


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _spaced(edge: Floats) -> Floats:
    along = np.append(0, np.linalg.norm(np.diff(edge, axis=0), axis=1).cumsum())
    wanted = np.linspace(0, along[-1], DRAWN_POINTS // 2 + 1)
    return np.column_stack([np.interp(wanted, along, column) for column in edge.T])
