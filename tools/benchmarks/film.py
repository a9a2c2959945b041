"""The paper's size: ICT, subdivided, with 129 keys, under LIVING at every quality.

With the argument `scan`, a fit at FILM too; with `release`, FILM in the first release.
"""

import resource
import sys

import numpy as np

from muscle_rig.core.anatomy import memory
from muscle_rig.core.anatomy import rig as rigs
from muscle_rig.core.anatomy.morphs import Morphs
from muscle_rig.core.arrays import Floats
from muscle_rig.core.face.model import Face
from muscle_rig.core.fitting.scan.fitter import Fitter, Options
from muscle_rig.core.fitting.scan.scan import Scan
from muscle_rig.core.physics.derivatives.two_levels import fitting_model
from muscle_rig.core.physics.settings import PRESETS
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.core.progress import finish
from muscle_rig.core.registration.surveying import survey_face
from tools import shared_data
from tools.benchmarks.common import furthest, key_controls, keyed_pose, rigged, subdivided, timed
from tools.benchmarks.release import COMMIT, figures_at_release

KEYS, LIVING = 129, PRESETS["LIVING"]
FRAMES = range(120, 126)  # of the speech take; the first is solved cold, and not counted


def large_face() -> Face:
    """The further keys are the upper and lower parts of the first."""
    face = shared_data.ict()
    blend, triangles = subdivided(face.triangles)
    neutral, keys = blend @ face.neutral, [blend @ face.key(key) for key in range(len(face.key_names))]
    for key in keys[: (KEYS - len(keys)) // 2]:
        middle = np.average(neutral[:, 2], weights=np.linalg.norm(key, axis=1))
        upper = (0.5 + (neutral[:, 2:] - middle) / 0.02).clip(0, 1)
        keys += [key * upper, key * (1 - upper)]
    names = [*face.key_names, *(f"part {number}" for number in range(len(face.key_names), KEYS))]
    return shared_data.keyed_face(neutral, triangles, np.array(keys, np.float32), names)


def peak() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB"


def play(rig: rigs.Rig, morphs: Morphs, weights: Floats) -> Floats:
    """The corrections of all vertices."""
    simulation, starting = timed(Simulation, rig, morphs, LIVING)
    solutions, seconds = zip(*(timed(simulation.solve, keyed_pose(rig, own)) for own in weights))
    frame, settled = np.mean(seconds[1:]), sum(solution.converged for solution in solutions)
    print(f"  start {starting:.0f} s, first frame {seconds[0]:.1f} s, then {frame:.2f} s; {settled} converged")
    print(f"  {1e6 * frame / rig.tet_count:.1f} microseconds a tetrahedron; peak {peak()}", end="; ")
    print(f"estimated {memory.needed(rig.tet_count, KEYS) / 1e9:.1f} GB", flush=True)
    corrections = np.zeros((len(weights), *rig.survey.face.neutral.shape))
    corrections[:, rig.moved] = [solution.correction for solution in solutions]
    return corrections


def fit(rig: rigs.Rig, morphs: Morphs, weights: Floats, correction: Floats) -> None:
    survey = rig.survey
    points = (survey.face.positions(weights, np.zeros((0, 3, 4))) + correction)[survey.welded]
    scan, model = Scan("", points, survey.face.triangles[:0]), finish(fitting_model(rig, morphs, LIVING))
    fits = finish(Fitter(survey, model, Options(), scan, 1, lambda *_: None).fit(scan, key_controls(rig), np.eye(4)))
    print(f"Scan fit: {fits[1].rms:.3f} mm rms, where the plain keys leave {fits[0].rms:.3f}; peak {peak()}")


def main() -> None:
    if "release" in sys.argv:
        then = figures_at_release("film")
        print(f"FILM at {COMMIT}: {then['seconds']:.1f} s a frame; peak {then['GB']:.1f} GB", flush=True)
    rigged(shared_data.ict(), "DRAFT")  # compiles
    survey, surveying = timed(survey_face, large_face())
    weights, corrections = shared_data.take("speech", survey.face.key_names)[FRAMES], {}
    for quality in rigs.TET_COUNTS:
        rig, building = timed(finish, rigs.build(survey, quality))
        morphs, morphing = timed(finish, rigs.precompute(rig))
        print(f"{quality}: {rig.tet_count:,} tetrahedra under {len(rig.moved):,} vertices", end="; ")
        print(f"Build {surveying + building:.0f} s, Precompute {morphing:.0f} s", flush=True)
        corrections[quality] = play(rig, morphs, weights)
    seen = rig.moved[~survey.lining[rig.moved]]
    for quality, own in corrections.items():
        apart = (own - (corrections["FILM"] if quality != "FILM" else 0))[:, seen]
        label = f"{quality} from FILM" if quality != "FILM" else "FILM from the plain keys"
        print(f"{label}: {np.sqrt(3 * np.mean(apart**2)):.3f} mm rms, {furthest(apart):.2f} mm at most", flush=True)
    if "scan" in sys.argv:
        print(f"It took {timed(fit, rig, morphs, weights[-1], corrections['FILM'][-1])[1]:.0f} s")


if __name__ == "__main__":
    main()
