"""Run a job in a worker process. The two sides share only the files of one temporary folder."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, get_args, get_type_hints

from .. import packing
from ..errors import RigError
from ..progress import Progress, Result, Steps, finish
from .calls import NOTHING, Calls, is_function

_PACKAGE = __name__.removesuffix(".core.worker.process")
_MAIN = Path(__file__).with_name("main.py")
_ONE_THREAD = dict.fromkeys(("NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")


class Runner(Protocol):
    """Starts one of the jobs, in this process or in a worker."""

    def __call__(self, job: Callable[..., Steps[Result]], *arguments: Any) -> Steps[Result]: ...


def in_worker(job: Callable[..., Steps[Result]], *arguments: Any, is_alone: bool = True) -> Steps[Result]:
    """Like `job(*arguments)`, but no step waits for the work. Closing the steps kills the worker.

    is_alone: whether it may use every core.
    """
    hints, result_hint = _hints(job)
    with tempfile.TemporaryDirectory(prefix="muscle_rig_") as name:
        folder = Path(name)
        with (folder / "arguments.npz").open("wb") as file:
            packing.save(file, [None if is_function(h) else a for a, h in zip(arguments, hints)], _packed(hints))
        calls = Calls(folder, hints)
        with (folder / "progress").open("x+") as reports, _start(job.__name__, folder, is_alone) as worker:
            try:
                progress = Progress(0.0, "Starting")
                while worker.poll() is None:
                    lines = [line for line in reports.readlines() if line.startswith("[") and line.endswith("\n")]
                    progress = Progress(*json.loads(lines[-1])) if lines else progress
                    calls.answer(arguments)
                    yield progress
            finally:
                worker.kill()
        calls.answer(arguments)
        if (folder / "error").exists():
            raise RigError((folder / "error").read_text("utf-8"))
        if worker.returncode:
            raise RigError(
                f"The worker process stopped with code {worker.returncode}; the system console may say why. "
                "If memory ran out, use a lower quality or fewer frames."
            )
        with (folder / "result.npz").open("rb") as file:
            return packing.load(file, result_hint)


def serve(job: Callable[..., Steps[Any]], folder: Path) -> None:
    """The worker's side of `in_worker`."""
    hints, result_hint = _hints(job)
    with (folder / "arguments.npz").open("rb") as file:
        values, calls = packing.load(file, _packed(hints)), Calls(folder, hints)
    arguments = [calls.stand_in(number) if is_function(hints[number]) else v for number, v in enumerate(values)]
    try:
        result = finish(_reported(job(*arguments), folder / "progress"))
    except RigError as error:
        (folder / "error").write_text(str(error), "utf-8")
        return
    with (folder / "result.npz").open("wb") as file:
        packing.save(file, result, result_hint)


def _start(job: str, folder: Path, is_alone: bool) -> subprocess.Popen[bytes]:
    # An extension's wheels are on Blender's path only.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | ({} if is_alone else _ONE_THREAD)
    command = [sys.executable, "-P", "-B", str(_MAIN), _PACKAGE, job, str(folder)]
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE)


def _reported(steps: Steps[Result], path: Path) -> Steps[Result]:
    with path.open("a") as reports:
        while True:
            try:
                progress = next(steps)
            except StopIteration as stop:
                return stop.value
            print(json.dumps([float(progress.fraction), progress.task]), file=reports, flush=True)
            yield progress


def _hints(job: Callable[..., Any]) -> tuple[list[Any], Any]:
    *arguments, steps = get_type_hints(job).values()
    return arguments, get_args(steps)[-1]


def _packed(hints: list[Any]) -> Any:
    packed = [NOTHING if is_function(hint) else hint for hint in hints]
    return tuple[*packed]  # type: ignore[valid-type]
