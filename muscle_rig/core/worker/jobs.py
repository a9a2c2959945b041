"""The long jobs of a rig. Their type hints say how arguments and results cross to a worker process."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, vstack

from ..anatomy import rig as rigs
from ..anatomy.morphs import Morphs, Trial
from ..anatomy.rig import Rig
from ..anatomy.template import MuscleTemplate
from ..arrays import Floats, Ints, Sparse
from ..errors import RigError
from ..face.model import Face
from ..face.pose import Pose
from ..face.survey import Survey
from ..physics.energies.material import cofactors
from ..physics.settings import Settings
from ..physics.simulation import Simulation, Solution
from ..physics.trying import try_keys
from ..progress import Progress, Steps, within
from ..registration.surveying import survey_face, with_keys

_MOST_TRIED_TETS = 120_000  # a finer rig's keys are tried on one of Normal quality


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


def precompute(rig: Rig, edited: Face | None, earlier: Morphs | None, subdivided: bool) -> Steps[tuple[Survey, Morphs]]:
    """edited: the face read again, if its keys have changed since `rig` was made."""
    if edited is not None:
        rig = replace(rig, survey=with_keys(rig.survey, edited))
    morphs = yield from within(0, 0.2, rigs.precompute(rig, earlier))
    return rig.survey, replace(morphs, trial=(yield from within(0.2, 1, _trial(rig, morphs, earlier, subdivided))))


def _trial(rig: Rig, morphs: Morphs, earlier: Morphs | None, subdivided: bool) -> Steps[Trial]:
    """Only keys that are new or edited are tried."""
    known = earlier.trial if earlier else None
    hashes = list(earlier.key_hashes) if earlier and known else []
    keys = [key for key, key_hash in enumerate(morphs.key_hashes) if key_hash not in hashes]
    hashes += [morphs.key_hashes[key] for key in keys]
    if keys and rig.tet_count > _MOST_TRIED_TETS:
        rig = yield from within(0, 0.3, rigs.build(rig.survey, "NORMAL"))
        morphs = yield from within(0.3, 0.4, rigs.precompute(rig))
    trials = [*filter(None, [known]), (yield from within(0.4, 1, try_keys(rig, morphs, keys, subdivided)))]
    rows = np.array([hashes.index(key_hash) for key_hash in morphs.key_hashes], int)
    shares, unfleshly = vstack([own.shares for own in trials], "csr"), np.concatenate([own.unfleshly for own in trials])
    return Trial(csr_array(shares)[rows], unfleshly[rows])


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


def as_solved(rig: Rig, pose: Pose, solution: Solution) -> Solved:
    return Solved(as_offsets(rig, pose, solution.correction), solution.converged, solution.contact_resolved)


def as_offsets(rig: Rig, pose: Pose, correction: Floats) -> Floats:
    if not np.isfinite(correction).all():
        raise RigError("The flesh blew up in one pose. Use less extreme key values, or choose the Default preset.")
    if pose.is_boned:
        turns = pose.bends.spread(pose.bends.turns, rig.moved) if pose.bends else None
        correction = before_skinning(correction, rig.survey.face.skin_weights[rig.moved], pose.bones, turns)
    return correction.astype(np.float32)


def before_skinning(correction: Floats, skin_weights: Sparse, bones: Floats, turns: Floats | None = None) -> Floats:
    """The offsets that skinning turns into the correction, (P, 3).

    skin_weights: (P, B). bones: (B, 3, 4). turns: (P, 3, 3), what bends add to their blend.
    """
    changes = skin_weights @ (bones[:, :, :3] - np.eye(3)).reshape(-1, 9)
    if turns is not None:
        changes += turns.reshape(-1, 9)
    blended = np.add(changes.T, np.eye(3).reshape(9, 1), order="C").reshape(3, 3, -1)
    adjugates = cofactors(blended)  # transposed; LAPACK takes ten times as long over so many small systems
    volumes = np.einsum("jp,jp->p", blended[0], adjugates[0])
    is_flat = np.abs(volumes) < 1e-6  # no offset survives a bone that is scaled to nothing
    offsets = np.einsum("ijp,ip->jp", adjugates, correction.T.copy()) / np.where(is_flat, 1, volumes)
    return np.where(is_flat, correction.T, offsets).T.copy()
