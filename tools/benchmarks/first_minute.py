"""From enabling the add-on with nothing compiled, to the sample face simulated. It needs a Blender with a window.

With the extension installed and enabled, and the seconds that the user takes to press the button:

    NUMBA_CACHE_DIR=$(mktemp -d) blender --python tools/benchmarks/first_minute.py -- 10
"""

import os
import sys
import traceback
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from time import perf_counter, thread_time
from typing import Any

import bpy
import psutil

PACKAGE = "bl_ext.user_default.muscle_rig"
SETTLING_SECONDS = 5  # after the result, while the add-on checks the frames


class Stopwatch:
    """Of the main thread: our longest step, and the longest that the window went without a turn, drawing included."""

    def __init__(self) -> None:
        self.step, self.step_cpu, self.gap, self.task, self._turned_at = 0.0, 0.0, 0.0, "", perf_counter()

    def watch(self, owner: Any, name: str, task: Any) -> None:
        function = getattr(owner, name)

        def timed(*arguments: Any) -> Any:
            start, start_cpu, doing = perf_counter(), thread_time(), task()
            try:
                return function(*arguments)
            finally:
                self.step, self.task = max((self.step, self.task), (perf_counter() - start, doing))
                self.step_cpu = max(self.step_cpu, thread_time() - start_cpu)

        setattr(owner, name, timed)

    def turn(self) -> None:
        self.gap, self._turned_at = max(self.gap, perf_counter() - self._turned_at), perf_counter()


def processor_seconds() -> float:
    """Of Blender and all of its workers so far."""
    return sum(sum(own.cpu_times()[:4]) for own in (psutil.Process(), *psutil.Process().children()))


def first_minute(delay: float) -> Iterator[None]:
    enabled = perf_counter()  # its timers start with ours
    session = import_module(f"{PACKAGE}.scene.session").session
    assert session.compilers, "The kernels are compiled already."
    yield
    start = perf_counter()
    bpy.ops.muscle_rig.add_sample_face(staged=True)
    print(f"Adding the sample face: {perf_counter() - start:.2f} s")
    face = bpy.context.object
    yield
    while perf_counter() < enabled + delay:
        yield

    watch, pressed, used, shown, task = Stopwatch(), perf_counter(), processor_seconds(), 0.0, ""
    frame_store = import_module(f"{PACKAGE}.scene.playback.frame_store")
    watch.watch(import_module(f"{PACKAGE}.operators.base"), "_advance", lambda: session.running.progress.task)
    bpy.ops.muscle_rig.run_all("INVOKE_DEFAULT")
    while session.running:
        if not shown and frame_store.load_index(face).slots:
            shown = perf_counter()
            print(f"  First frame: {processor_seconds() - used:.1f} s on the processor since the press")
        if task != (task := session.running.progress.task.split()[0]):
            print(f"  {perf_counter() - pressed:5.1f} s  {session.running.progress.task}")
        yield
        watch.turn()
    done = perf_counter()
    while perf_counter() < done + SETTLING_SECONDS:
        yield
        watch.turn()
    print(f"Pressed {pressed - enabled:.1f} s after enabling")
    print(f"First frame shown after {(shown or done) - pressed:.1f} s, and all after {done - pressed:.1f} s")
    print(f"Longest step: {watch.step:.2f} s, at {watch.task!r}; on the processor, {watch.step_cpu:.2f} s")
    print(f"Longest freeze, with Blender's own drawing: {watch.gap:.2f} s")


def _turn(steps: Iterator[None]) -> float:
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    try:
        with bpy.context.temp_override(window=window, area=area):
            next(steps)
        return 0.02
    except StopIteration:
        code = 0
    except Exception:
        traceback.print_exc()
        code = 1
    sys.stdout.flush()
    os._exit(code)


if __name__ == "__main__":
    bpy.context.preferences.view.show_splash = False
    bpy.app.timers.register(partial(_turn, first_minute(float(sys.argv[-1]))))
