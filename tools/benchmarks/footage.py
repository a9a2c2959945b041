"""The sample scene's plate, fitted with both models under LIVING: seconds a frame, and memory against their number.

The seconds take in all that the operator does: starting the solver, reading the plate, keyframing and simulating.
"""

import resource

import bpy

from muscle_rig.core.face import sample_head
from sample_scenes.before_and_after import empty_scene_with_add_on
from sample_scenes.footage_fit import FOLDER, prepare
from tools.benchmarks.common import timed
from tools.benchmarks.release import COMMIT, figures_at_release

FRAMES = 20


def fit(model: str, frames: int) -> float:
    seconds = timed(lambda: bpy.ops.muscle_rig.fit_plate(model=model, frame_start=1, frame_end=frames))[1] / frames
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{model}, {frames} frames: {seconds:.2f} s a frame; peak memory so far {peak:.2f} GB", flush=True)
    return seconds


def main() -> None:
    with empty_scene_with_add_on():
        prepare(FRAMES)[0].muscle_rig.preset = "LIVING"
        bpy.ops.muscle_rig.calibrate_plate()
        seconds = []
        for model in ("BLENDSHAPES", "SIMULATION"):
            fit(model, FRAMES // 5)
            seconds.append(fit(model, FRAMES))
        print(f"The simulated fit takes {seconds[1] / seconds[0]:.1f} times as long")
    before = figures_at_release("footage", str(sample_head.PATH), str(FOLDER), str(FRAMES))["a frame"]
    print(f"At {COMMIT}, under DEFAULT: {before:.2f} s a simulated frame, {before / seconds[1]:.1f} times as long")


if __name__ == "__main__":
    main()
