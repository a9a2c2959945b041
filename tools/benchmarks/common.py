"""What the benchmarks share. Run each on an idle machine: python tools/run.py python -m tools.benchmarks.NAME"""

from collections.abc import Callable
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from muscle_rig.core.anatomy import rig as rigs
from muscle_rig.core.anatomy.morphs import Morphs
from muscle_rig.core.arrays import Floats, Ints, Sparse
from muscle_rig.core.face.model import Face
from muscle_rig.core.face.pose import Pose
from muscle_rig.core.fitting.controls import ControlMap, Controls
from muscle_rig.core.geometry.samples import blend_matrix
from muscle_rig.core.progress import finish
from muscle_rig.core.registration.surveying import survey_face

Result = TypeVar("Result")


def timed(work: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    start = perf_counter()
    return work(*arguments), perf_counter() - start


def rigged(face: Face, quality: str = "NORMAL") -> tuple[rigs.Rig, Morphs]:
    rig = finish(rigs.build(survey_face(face), quality))
    return rig, finish(rigs.precompute(rig))


def keyed_pose(rig: rigs.Rig, weights: Floats) -> Pose:
    return Pose(weights, np.zeros((0, 3, 4)), np.zeros(len(rig.muscles.names)))


def key_controls(rig: rigs.Rig) -> ControlMap:
    """Every key is a control from 0 to 1."""
    rest = np.zeros(len(rig.survey.face.key_names))
    controls = Controls(rest, rest + 1, rest + 1, rest, np.arange(len(rest)), rest, keyed_pose(rig, rest))
    return ControlMap(controls, None, None)  # type: ignore[arg-type]  # plain keys ask Blender nothing


def furthest(displacements: Floats) -> float:
    return float(np.linalg.norm(displacements, axis=-1).max())


def add_face(face: Face, name: str = "Face") -> Any:
    """Link it into Blender's scene as the active and only selected object, with all keys at 0."""
    from sample_scenes.objects import add_keyed_object  # late, since most benchmarks need no Blender

    keys = {key_name: face.key(index) for index, key_name in enumerate(face.key_names)}
    return add_keyed_object(name, face.neutral, face.triangles.tolist(), keys)


def subdivided(triangles: Ints) -> tuple[Sparse, Ints]:
    """Each triangle as four: the new vertices as blends of the old, which come first, and the new triangles."""
    count, sides = triangles.max() + 1, np.sort(np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2))
    edges, middles = np.unique(sides.reshape(-1, 2), axis=0, return_inverse=True)
    (a, b, c), (ab, bc, ca) = triangles.T, count + middles.reshape(-1, 3).T
    ends = np.r_[np.repeat(np.arange(count), 2).reshape(-1, 2), edges]
    quarters = np.r_[np.c_[a, ab, ca], np.c_[b, bc, ab], np.c_[c, ca, bc], np.c_[ab, bc, ca]]
    return blend_matrix(ends, np.full(ends.shape, 0.5), count), quarters
