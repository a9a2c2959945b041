"""The ICT face at NORMAL, under LIVING: fitting a scan of its own simulation, with the start of the solver."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from muscle_rig.core.face.survey import Role
from muscle_rig.core.fitting.scan.fitter import Fitted, Fitter, Options
from muscle_rig.core.fitting.scan.scan import Scan, cloud_of
from muscle_rig.core.physics.derivatives.simulated import SimulatedFace
from muscle_rig.core.physics.settings import PRESETS
from muscle_rig.core.progress import finish
from tools import shared_data
from tools.benchmarks.common import key_controls, keyed_pose, rigged, timed
from tools.benchmarks.release import COMMIT, figures_at_release

POSE = {"mouthPucker": 0.7, "jawOpen": 0.25, "browInnerUp_L": 0.6, "browInnerUp_R": 0.5, "cheekPuff_R": 0.3}
NOISE = 0.1  # mm
POINTS = 100_000


def main() -> None:
    rig, morphs = rigged(shared_data.ict())
    survey, random = rig.survey, np.random.default_rng(0)
    truth = np.array([POSE.get(name, 0.0) for name in survey.face.key_names])
    control_map = key_controls(rig)

    def fit(scan: Scan, is_simulated: bool) -> Fitted:
        model = SimulatedFace(rig, morphs, PRESETS["LIVING"]) if is_simulated else None
        return finish(Fitter(survey, model, Options(), scan, 1, lambda *_: None).fit(scan, control_map, np.eye(4)))[-1]

    posed = SimulatedFace(rig, morphs, PRESETS["LIVING"]).at(keyed_pose(rig, truth)).positions
    skin = Scan("", posed, survey.face.triangles).within((survey.roles == Role.SKIN) & ~survey.lining)
    own, none = random.normal(posed[survey.welded], NOISE), skin.triangles[:0]
    turn = Rotation.random(random_state=0)
    scans = {"By index": Scan("", own, none), "By surface": replace(skin, points=random.normal(skin.points, NOISE))}
    for label, scan in scans.items():
        fit(scan, True)  # compiles
        for model in ("plain keys", "simulation"):
            fitted, seconds = timed(fit, scan, model == "simulation")
            print(f"{label}, {model}: {seconds:.1f} s, worst weight off by {np.abs(fitted.values - truth).max():.3f}")
    print(f"By index, simulation, at {COMMIT} under DEFAULT: {figures_at_release('scans')['By index']:.1f} s")
    for count in (POINTS, 10 * POINTS):
        cloud = Scan("", turn.apply(random.normal(cloud_of(skin, count).points, NOISE)) / 1000, none)
        fitted, seconds = timed(fit, cloud, False)
        print(f"{count:,} points in another unit and orientation, plain keys: {seconds:.1f} s, {fitted.rms:.2f} mm rms")


if __name__ == "__main__":
    main()
