"""The long jobs of a rig. Their type hints say how arguments and results cross to a worker process."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..anatomy import rig as rigs
from ..anatomy.morphs import Morphs
from ..anatomy.rig import Rig
from ..anatomy.template import MuscleTemplate
from ..arrays import Floats, Ints, Sparse
from ..errors import RigError
from ..face.model import Face
from ..face.pose import Pose
from ..face.survey import Survey
from ..face.surveying import survey_face, with_keys
from ..physics.sculpted import lone_key
from ..physics.settings import Settings
from ..physics.simulation import Simulation, Solution
from ..progress import Progress, Steps

_SHOWING_SECONDS = 0.08  # between two unfinished results


@dataclass(frozen=True)
class Solved:
    offsets: Floats  # (len(rig.moved), 3), float32, canonical: the correction as it must be before the bones act
    converged: bool
    contact_resolved: bool


def survey(face: Face, placed: dict[str, Floats], roles: Ints | None) -> Steps[Survey]:
    yield Progress(0.0, "Looking at the face")
    return survey_face(face, placed, roles)


def build(surveyed: Survey, quality: str, muscles: tuple[MuscleTemplate, ...]) -> Steps[Rig]:
    return (yield from rigs.build(surveyed, quality, muscles))


def precompute(rig: Rig, edited: Face | None, earlier: Morphs | None) -> Steps[tuple[Survey, Morphs]]:
    """edited: the face read again, if its keys have changed since `rig` was made."""
    if edited is not None:
        rig = replace(rig, survey=with_keys(rig.survey, edited))
    return rig.survey, (yield from rigs.precompute(rig, earlier))


def simulate_each(
    rig: Rig, morphs: Morphs, settings: Settings, poses: list[Pose], keep: Callable[[int, Solved], None]
) -> Steps[int]:
    """Hands each result over, with its number, as soon as it is solved. Returns how many there were."""
    yield Progress(0.0, "Starting the solver")
    simulation = Simulation(rig, morphs, settings)
    for done, pose in enumerate(poses):
        yield Progress(done / len(poses), f"Solving {done + 1} of {len(poses)}")
        keep(done, as_solved(rig, pose, simulation.solve(pose)))
    return len(poses)


def follow(
    rig: Rig, morphs: Morphs, settings: Settings, exchange: Callable[[Solved | None, bool], Pose | None]
) -> Steps[int]:
    """Solves without end. `exchange` is given the best so far and whether it is final, and answers any newer pose."""
    yield Progress(0.0, "Starting the solver. The first time, this compiles it")
    simulation = Simulation(rig, morphs, settings)
    simulation.solve(lone_key(rig, 0))
    yield Progress(1.0, "")
    pose = None
    while True:
        if pose is None:
            pose = exchange(None, False)
            continue
        solving, pose, shown_at = pose, None, time.monotonic()
        for attempt in simulation.attempts(solving):
            if time.monotonic() > shown_at + _SHOWING_SECONDS:
                pose, shown_at = exchange(as_solved(rig, solving, attempt), False), time.monotonic()
                if pose:
                    break
        else:
            pose = exchange(as_solved(rig, solving, attempt), True)


def as_solved(rig: Rig, pose: Pose, solution: Solution) -> Solved:
    offsets = solution.correction
    if not np.isfinite(offsets).all():
        raise RigError("The flesh blew up in one pose. Use less extreme key values, or choose the Default preset.")
    if len(pose.bones):
        offsets = before_skinning(offsets, rig.survey.face.skin_weights[rig.moved], pose.bones)
    return Solved(offsets.astype(np.float32), solution.converged, solution.contact_resolved)


def before_skinning(correction: Floats, skin_weights: Sparse, bones: Floats) -> Floats:
    """The offsets that skinning turns into the correction, (P, 3). skin_weights: (P, B). bones: (B, 3, 4)."""
    blended = np.eye(3) + (skin_weights @ (bones[:, :, :3] - np.eye(3)).reshape(-1, 9)).reshape(-1, 3, 3)
    # No offset survives a bone that is scaled to nothing.
    blended[np.abs(np.linalg.det(blended)) < 1e-6] = np.eye(3)
    return np.linalg.solve(blended, correction[:, :, None])[:, :, 0]
