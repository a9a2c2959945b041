"""An animator nudges one keyframe of a simulated shot, and of one ten times as long. ICT at NORMAL, with LIVING.

The speech repeats, so that few poses need solving beforehand. Timers run as in a window, which is not drawn.
"""

import time
from statistics import median

import bpy
import numpy as np

from muscle_rig.operators.overlays.shot_report import ShotReport
from muscle_rig.scene.playback import staleness
from muscle_rig.scene.session import session
from muscle_rig.scene.simulation import catching_up, checking
from sample_scenes.before_and_after import empty_scene_with_add_on
from tools import shared_data
from tools.benchmarks.at_release.nudged_shot import APART, NUDGED, PERIOD, SHORT, act, nudge
from tools.benchmarks.common import add_face, timed
from tools.benchmarks.release import COMMIT, figures_at_release
from tools.event_loop import EventLoop, as_in_a_window, press

LENGTHS = SHORT, 10 * SHORT
NUDGES = 3  # of which the median counts


def nudged(face: bpy.types.Object, loop: EventLoop, key: str, frame: int) -> dict[str, float]:
    stale, seven_back = set[int](), list[float]()
    bpy.context.scene.frame_set(frame)
    loop.until(lambda: not checking.is_waiting(face))
    loop.stalls.clear()
    start, busy = time.monotonic(), time.thread_time()
    nudge(face, key, frame)
    loop.turn()
    playing = time.monotonic() - start

    def is_done() -> bool:
        now = staleness.frames_in(face, staleness.STALE).tolist()
        stale.update(now)
        if all(abs(other - frame) >= APART for other in (*now, *session.of(face).doubted)):
            seven_back.append(time.monotonic() - start)
        return not (now or checking.is_waiting(face) or catching_up.is_under_way(face))

    loop.until(is_done)
    return {
        f"{key}: until it plays, s": playing,
        f"{key}: until its seven frames are back, s": seven_back[0],
        f"{key}: until all are back, s": time.monotonic() - start,
        f"{key}: frames that were ever plain": len(stale),
        f"{key}: Blender's own processor time, s": time.thread_time() - busy,
        f"{key}: longest stall, s": max(loop.stalls),
    }


def measured(face: bpy.types.Object, length: int, key_names: tuple[str, ...]) -> dict[str, float]:
    scene, figures = bpy.context.scene, {}
    act(face, shared_data.take("speech", key_names), key_names, length)
    bpy.ops.muscle_rig.simulate()
    figures["a script's frame change, s"] = median(timed(scene.frame_set, frame)[1] for frame in range(50, 55))
    with as_in_a_window() as loop:
        face.update_tag()
        figures["checking every frame, in the background, s"] = loop.until(lambda: not checking.is_waiting(face))
        loop.until(lambda: any(standby.is_warm for standby in session.standbys.values()))
        figures["an arrow key, s"] = median(timed(scene.frame_set, frame)[1] for frame in range(50, 55))
        for key in NUDGED:
            runs = [nudged(face, loop, key, 1 + PERIOD + 2 * APART * number) for number in range(NUDGES)]
            figures |= {name: median(run[name] for run in runs) for name in runs[0]}
        ticks = [time.monotonic()]
        press(ShotReport, lambda _: ticks.append(time.monotonic()))
        ticks.append(time.monotonic())
    figures |= {"Shot Report, s": ticks[-1] - ticks[0], "Shot Report: longest stall, s": np.diff(ticks).max()}
    face.muscle_rig.report_made_from = None
    return figures


def main() -> None:
    model = shared_data.ict()
    with empty_scene_with_add_on():
        face = add_face(model)
        face.muscle_rig.preset = "LIVING"
        bpy.ops.muscle_rig.build(quality="NORMAL")
        short, long = (measured(face, length, model.key_names) for length in LENGTHS)
    print(f"{'Frames':60}{LENGTHS[0]:8}{LENGTHS[1]:8}   ratio")
    for name, figure in short.items():
        print(f"{name:60}{figure:8.3g}{long[name]:8.3g}{long[name] / figure:8.2f}", flush=True)
    for name, figure in figures_at_release("nudged_shot").items():
        print(f"At {COMMIT}, under DEFAULT, {SHORT} frames: {name} {figure:.3g}")


if __name__ == "__main__":
    main()
