"""Long work is a generator of progress steps that returns its result."""

from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple, TypeAlias, TypeVar

Result = TypeVar("Result")


class Progress(NamedTuple):
    fraction: float
    task: str


Steps: TypeAlias = Generator[Progress, None, Result]


class Stopped(Exception):
    """Thrown into the work by Esc. Work that has something worth keeping catches it."""


def within(start: float, end: float, steps: Steps[Result]) -> Steps[Result]:
    """The steps, as the part of the progress between two fractions."""
    with closing(steps):
        while True:
            try:
                fraction, task = next(steps)
            except StopIteration as stop:
                return stop.value
            yield Progress(start + fraction * (end - start), task)


def finish(steps: Steps[Result]) -> Result:
    """Run the work to its end."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value
