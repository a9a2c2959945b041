"""The worker process: `python main.py PACKAGE MODULE JOB`. Its input and output are pipes to Blender."""

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import IO


def _mount(package: str) -> None:
    """Make the add-on importable by the name it has in Blender, which is the name in Numba's cache."""
    names = package.split(".")
    for depth in range(1, len(names) + 1):
        spec = ModuleSpec(".".join(names[:depth]), None, is_package=True)
        sys.modules[spec.name] = module_from_spec(spec)
    sys.modules[package].__path__ = [str(Path(__file__).parents[2])]


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move them out of every library's reach, in binary mode. What is printed then goes to Blender's console.

    On Windows, loading a library would also wait for a pending read of the standard input.
    """
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # They close only with the process, so that Blender finds its exit code.
    return open(incoming, "rb", closefd=False), open(outgoing, "wb", closefd=False)


def _find_cpp_runtime() -> None:
    """Numba needs one. Blender's is too old for LiteRT, so it serves only on a Windows that has none of its own."""
    if sys.platform == "win32" and not Path(os.environ["SYSTEMROOT"], "System32", "msvcp140.dll").exists():
        for folder in Path(sys.prefix).parent.parent.glob("blender.crt"):
            os.add_dll_directory(str(folder))


if __name__ == "__main__":
    package, module, job = sys.argv[1:]
    pipes = _take_pipes()
    _find_cpp_runtime()
    _mount(package)
    import_module(f"{package}.core.worker.serving").serve(getattr(import_module(module), job), *pipes)
