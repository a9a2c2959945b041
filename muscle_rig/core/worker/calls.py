"""How a job's values cross the pipe, by its type hints. An argument that is a function stays in Blender."""

from collections.abc import Callable
from types import NoneType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints


class Callback(NamedTuple):
    arguments: Any
    answer: Any  # None if it returns nothing, and so is not waited for


class Hints:
    def __init__(self, job: Callable[..., Any]) -> None:
        *hints, steps = get_type_hints(job).values()
        self.callbacks = {number: _callback(hint) for number, hint in enumerate(hints) if get_origin(hint) is Callable}
        # None is sent in a function's place.
        self.arguments = _together([int | None if n in self.callbacks else hint for n, hint in enumerate(hints)])
        self.result = get_args(steps)[-1]


def _callback(hint: Any) -> Callback:
    arguments, answer = get_args(hint)
    return Callback(_together(arguments), None if answer is NoneType else answer)


def _together(hints: list[Any]) -> Any:
    return tuple[*hints]  # type: ignore[valid-type]
