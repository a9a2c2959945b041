"""A job's argument that is a function stays in Blender, and the worker calls it through files."""

import time
from collections.abc import Callable
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_origin

from .. import packing

NOTHING = int | None  # the hint under which None is packed
_POLL_SECONDS = 0.002


def is_function(hint: Any) -> bool:
    return get_origin(hint) is Callable


def stand_in(folder: Path, number: int, hint: Any) -> Callable[..., Any]:
    """The worker's side of the job's argument of this number. It waits for the answer."""
    question_hint, answer_hint = _hints(hint)

    def call(*arguments: Any) -> Any:
        _send(folder / f"question_{number}", arguments, question_hint)
        while not (folder / "answer").exists():
            time.sleep(_POLL_SECONDS)
        return _receive(folder / "answer", answer_hint)

    return call


def answer(folder: Path, number: int, hint: Any, function: Callable[..., Any]) -> None:
    """Blender's side: run the function if the worker is waiting for it."""
    question_hint, answer_hint = _hints(hint)
    if (question := folder / f"question_{number}").exists():
        _send(folder / "answer", function(*_receive(question, question_hint)), answer_hint)


def _hints(hint: Any) -> tuple[Any, Any]:
    arguments, result = get_args(hint)
    return tuple[*arguments], NOTHING if result in (None, NoneType) else result  # type: ignore[valid-type]


def _send(path: Path, value: Any, hint: Any) -> None:
    """The file appears only when it is whole."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        packing.save(file, value, hint)
    partial.rename(path)


def _receive(path: Path, hint: Any) -> Any:
    with path.open("rb") as file:
        value = packing.load(file, hint)
    path.unlink()
    return value
