"""What the benchmarks share. Run each on an idle machine: python tools/run.py python -m tools.benchmarks.NAME"""

from collections.abc import Callable
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from muscle_rig.core import rig as rigs
from muscle_rig.core.anatomy.morphs import Morphs
from muscle_rig.core.arrays import Floats
from muscle_rig.core.face.model import Face
from muscle_rig.core.face.surveying import survey_face
from muscle_rig.core.pose import Pose
from muscle_rig.core.progress import finish

Result = TypeVar("Result")


def timed(work: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    start = perf_counter()
    return work(*arguments), perf_counter() - start


def rigged(face: Face, quality: str = "NORMAL") -> tuple[rigs.Rig, Morphs]:
    rig = finish(rigs.build(survey_face(face), quality))
    return rig, finish(rigs.precompute(rig))


def keyed_pose(rig: rigs.Rig, weights: Floats) -> Pose:
    return Pose(weights, np.zeros((0, 3, 4)), np.zeros(len(rig.muscles.names)))


def furthest(displacements: Floats) -> float:
    return float(np.linalg.norm(displacements, axis=-1).max())
