"""Long work is a generator of progress steps that returns its result."""

from collections.abc import Generator
from typing import NamedTuple, TypeAlias, TypeVar

Result = TypeVar("Result")


class Progress(NamedTuple):
    fraction: float
    task: str


Steps: TypeAlias = Generator[Progress, None, Result]


def finish(steps: Steps[Result]) -> Result:
    """Run the work to its end."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value
