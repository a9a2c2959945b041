"""The worker process: `python main.py PACKAGE JOB FOLDER`."""

import os
import sys
import threading
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path


def _mount(package: str) -> None:
    """Make the add-on importable by the name it has in Blender, which is the name in Numba's cache."""
    names = package.split(".")
    for depth in range(1, len(names) + 1):
        spec = ModuleSpec(".".join(names[:depth]), None, is_package=True)
        sys.modules[spec.name] = module_from_spec(spec)
    sys.modules[package].__path__ = [str(Path(__file__).parents[2])]


def _end_with_blender() -> None:
    """Blender holds the other end of our input, so it closes even if Blender crashes."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    package, job, folder = sys.argv[1:]
    _mount(package)
    jobs, process = (import_module(f"{package}.core.worker.{name}") for name in ("jobs", "process"))
    # After the imports: on Windows, loading a library waits for a pending read.
    threading.Thread(target=_end_with_blender, daemon=True).start()
    process.serve(jobs.JOBS[job], Path(folder))
