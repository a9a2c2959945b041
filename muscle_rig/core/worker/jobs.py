"""The long jobs. Their type hints say how arguments and results cross to a worker process."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .. import rig as rigs
from ..anatomy.morphs import Morphs
from ..arrays import Floats, Ints, Sparse
from ..baking.compression import compress
from ..baking.correctives import fit_correctives
from ..errors import RigError
from ..face.model import Face
from ..face.survey import Survey
from ..face.surveying import survey_face, with_keys
from ..fitting.plates.jobs import calibrate_plate, estimate_lens, fit_plate
from ..fitting.scans.job import fit_scans
from ..physics.settings import Settings
from ..pose import Pose
from ..progress import Progress, Steps
from ..rig import Rig
from ..simulation import Simulation
from ..transfer.transferring import find_feature_points, transfer


@dataclass(frozen=True)
class Solved:
    offsets: Floats  # (len(rig.moved), 3), float32, canonical: the correction as it must be before the bones act
    converged: bool
    contact_resolved: bool


def survey(face: Face, placed: dict[str, Floats], roles: Ints | None) -> Steps[Survey]:
    yield Progress(0.0, "Looking at the face")
    return survey_face(face, placed, roles)


def build(surveyed: Survey, quality: str) -> Steps[Rig]:
    return (yield from rigs.build(surveyed, quality))


def precompute(rig: Rig, edited: Face | None, earlier: Morphs | None) -> Steps[tuple[Survey, Morphs]]:
    """edited: the face read again, if its keys have changed since `rig` was made."""
    if edited is not None:
        rig = replace(rig, survey=with_keys(rig.survey, edited))
    return rig.survey, (yield from rigs.precompute(rig, earlier))


def simulate(rig: Rig, morphs: Morphs, settings: Settings, poses: list[Pose]) -> Steps[list[Solved]]:
    results: list[Solved] = []
    yield from simulate_each(rig, morphs, settings, poses, lambda _, solved: results.append(solved))
    return results


def simulate_each(
    rig: Rig, morphs: Morphs, settings: Settings, poses: list[Pose], keep: Callable[[int, Solved], None]
) -> Steps[int]:
    """Hands each result over, with its number, as soon as it is solved. Returns how many there were."""
    yield Progress(0.0, "Starting the solver")
    simulation = Simulation(rig, morphs, settings)
    skin_weights = rig.survey.face.skin_weights[rig.moved]
    for done, pose in enumerate(poses):
        yield Progress(done / len(poses), f"Solving {done + 1} of {len(poses)}")
        solution = simulation.solve(pose)
        if not np.isfinite(solution.correction).all():
            raise RigError("The flesh blew up in one pose. Use less extreme key values, or choose the Default preset.")
        offsets = before_skinning(solution.correction, skin_weights, pose.bones)
        keep(done, Solved(offsets.astype(np.float32), solution.converged, solution.contact_resolved))
    return len(poses)


def before_skinning(correction: Floats, skin_weights: Sparse, bones: Floats) -> Floats:
    """The offsets that skinning turns into the correction, (P, 3). skin_weights: (P, B). bones: (B, 3, 4)."""
    if not len(bones):
        return correction
    blended = np.eye(3) + (skin_weights @ (bones[:, :, :3] - np.eye(3)).reshape(-1, 9)).reshape(-1, 3, 3)
    # No offset survives a bone that is scaled to nothing.
    blended[np.abs(np.linalg.det(blended)) < 1e-6] = np.eye(3)
    return np.linalg.solve(blended, correction[:, :, None])[:, :, 0]


JOBS = {
    job.__name__: job
    for job in (
        survey,
        find_feature_points,
        transfer,
        build,
        precompute,
        simulate,
        simulate_each,
        calibrate_plate,
        estimate_lens,
        fit_plate,
        fit_scans,
        fit_correctives,
        compress,
    )
}
