"""The sample scene's plate, fitted with both models: seconds a frame, and memory against the length of the clip."""

import resource

import bpy

from sample_scenes.before_and_after import empty_scene_with_add_on
from sample_scenes.footage_fit import prepare
from tools.benchmarks.common import timed

FRAMES = 20


def fit(model: str, frames: int) -> float:
    seconds = timed(lambda: bpy.ops.muscle_rig.fit_plate(model=model, frame_start=1, frame_end=frames))[1] / frames
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{model}, {frames} frames: {seconds:.2f} s a frame; peak memory so far {peak:.2f} GB", flush=True)
    return seconds


def main() -> None:
    with empty_scene_with_add_on():
        prepare()
        bpy.ops.muscle_rig.calibrate_plate()
        seconds = []
        for model in ("BLENDSHAPES", "SIMULATION"):
            fit(model, FRAMES // 5)
            seconds.append(fit(model, FRAMES))
        print(f"The simulated fit takes {seconds[1] / seconds[0]:.1f} times as long")


if __name__ == "__main__":
    main()
