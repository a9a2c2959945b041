"""Scans that have the face's own vertices."""

import numpy as np

from ...arrays import Floats
from ...errors import RigError
from ...face.survey import Survey
from .matching import ByIndex
from .patch import patch_of
from .scan import Scan

SAME_NUMBERING = 15.0  # mm rms: vertices further from their namesakes than any pose takes them are other vertices


def own_vertices(scan: Scan, survey: Survey, counts: tuple[int, ...]) -> Floats:
    """The scan's point for each vertex of the surveyed face, (V, 3); NaN for the parts that it lacks.

    counts: how many vertices the scan may have.
    """
    if len(scan.points) not in counts:
        raise RigError(
            f'"{scan.name}" has {len(scan.points):,} vertices and the face has {counts[0]:,}, '
            "so they cannot be matched by index. Match by surface."
        )
    points = np.full_like(survey.face.neutral, np.nan)
    points[survey.welded[: len(scan.points)]] = scan.points
    return points


def has_own_vertices(scan: Scan, survey: Survey, counts: tuple[int, ...]) -> bool:
    if len(scan.points) not in counts:
        return False
    patch = patch_of(survey, None, whole_head=False)
    matcher = ByIndex(patch, own_vertices(scan, survey, counts)[patch.vertices])
    return bool(np.sqrt(np.nanmean(matcher.errors(patch.face.neutral, matcher.placement()) ** 2)) < SAME_NUMBERING)
