"""How a job's values cross the pipe, by its type hints. An argument that is a function stays in Blender."""

from collections.abc import Callable
from types import NoneType
from typing import Any, Generic, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

Letter = TypeVar("Letter")


class Mailbox(Generic[Letter]):
    """An argument by which Blender sends a job values unasked. Such a job has no callback that answers."""

    send: Callable[[Letter], None]  # in Blender, after the first step
    receive: Callable[..., Letter]  # in the worker; it waits, and raises `queue.Empty` after a `timeout`
    is_empty: Callable[[], bool]  # likewise there


class Callback(NamedTuple):
    arguments: Any
    answer: Any  # None if it returns nothing, and so is not waited for


class Hints:
    def __init__(self, job: Callable[..., Any]) -> None:
        *hints, steps = get_type_hints(job).values()
        self.callbacks = {number: _callback(hint) for number, hint in enumerate(hints) if get_origin(hint) is Callable}
        self.letters = {number: get_args(hint)[0] for number, hint in enumerate(hints) if get_origin(hint) is Mailbox}
        self.unsent = {*self.callbacks, *self.letters}  # None is sent in their place
        self.arguments = _together([int | None if n in self.unsent else hint for n, hint in enumerate(hints)])
        self.result = get_args(steps)[-1]


def _callback(hint: Any) -> Callback:
    arguments, answer = get_args(hint)
    return Callback(_together(arguments), None if answer is NoneType else answer)


def _together(hints: list[Any]) -> Any:
    return tuple[*hints]  # type: ignore[valid-type]
