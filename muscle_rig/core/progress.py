"""Long work is a generator of progress steps that returns its result."""

from collections.abc import Generator
from contextlib import closing
from typing import Any, NamedTuple, TypeAlias, TypeVar

Result = TypeVar("Result")
Other = TypeVar("Other")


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


def together(steps: Steps[Result], others: Steps[Other]) -> Steps[tuple[Result, Other]]:
    """A step of each in turn, so that their workers run side by side. The progress is the first's, while it lasts."""
    results: dict[int, Any] = {}
    with closing(steps), closing(others):
        while len(results) < 2:
            shown = None
            for number, own in (1, others), (0, steps):
                try:
                    shown = shown if number in results else next(own)
                except StopIteration as stop:
                    results[number] = stop.value
            if shown:
                yield shown._replace(fraction=1.0) if 0 in results else shown
    return results[0], results[1]


def pause(progress: Progress) -> Steps[None]:
    """Before a long step, so that it is not added to others: a button's work rests when its progress stands still."""
    yield progress
    yield progress


def finish(steps: Steps[Result]) -> Result:
    """Run the work to its end."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value
