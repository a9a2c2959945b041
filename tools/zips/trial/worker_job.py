"""A job for the installed add-on's worker."""

from collections.abc import Generator
from importlib import import_module


def library_files(names: list[str]) -> Generator[None, None, list[str]]:
    yield from ()
    return [str(import_module(name).__file__) for name in names]
