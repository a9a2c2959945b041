"""The ICT face plays a take under LIVING, with all threads on each frame: DRAFT against NORMAL, and a longer shot."""

import numpy as np
import psutil

from muscle_rig.core.anatomy.morphs import Morphs
from muscle_rig.core.anatomy.rig import Rig
from muscle_rig.core.physics.settings import PRESETS
from muscle_rig.core.progress import finish
from muscle_rig.core.worker.jobs import simulate_each
from tools import shared_data
from tools.benchmarks.common import keyed_pose, rigged, timed

FRAMES = 400


def bake(label: str, rig: Rig, morphs: Morphs, weights: np.ndarray) -> float:
    """Seconds a frame, with the start."""
    sizes: list[int] = []

    def keep(*_: object) -> None:
        sizes.append(psutil.Process().memory_info().rss)

    steps = simulate_each(rig, morphs, PRESETS["LIVING"], [keyed_pose(rig, own) for own in weights], keep)
    seconds = timed(finish, steps)[1] / len(weights)
    print(f"{label}: {seconds:.3f} s a frame; {max(sizes) / 1e9:.2f} GB", flush=True)
    return seconds


def main() -> None:
    rig, morphs = rigged(shared_data.ict())
    short = shared_data.take("speech", rig.survey.face.key_names)[: FRAMES // 10]
    weights = np.tile(np.r_[short, short[::-1]], (5, 1))  # so that the long shot is as hard as the short
    bake("Compiling", rig, morphs, short[:2])
    bake(f"NORMAL, {len(short)} frames", rig, morphs, short)
    normal = bake(f"NORMAL, {FRAMES} frames", rig, morphs, weights)
    draft = bake("DRAFT", *rigged(shared_data.ict(), "DRAFT"), weights)
    print(f"DRAFT is {normal / draft:.2f} times as fast as NORMAL")


if __name__ == "__main__":
    main()
