"""A job's argument that is a function stays in Blender, and the worker calls it through files."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_origin

from .. import packing

NOTHING = int | None  # the hint under which None is packed
_POLL_SECONDS = 0.002


def is_function(hint: Any) -> bool:
    return get_origin(hint) is Callable


class Calls:
    """Each side has one. The calls are answered in order, and one that returns nothing is not waited for."""

    def __init__(self, folder: Path, hints: Sequence[Any]) -> None:
        """hints: of all the job's arguments."""
        self._folder, self._count = folder, 0
        self._hints = {number: get_args(hint) for number, hint in enumerate(hints) if is_function(hint)}

    def stand_in(self, number: int) -> Callable[..., Any]:
        """The worker's side of the argument of this number."""
        questions, answer = self._hints[number]

        def call(*arguments: Any) -> Any:
            _send(self._question(number), arguments, tuple[*questions])  # type: ignore[valid-type]
            self._count += 1
            if answer in (None, NoneType):
                return None
            while not (self._folder / "answer").exists():
                time.sleep(_POLL_SECONDS)
            return _receive(self._folder / "answer", answer)

        return call

    def answer(self, arguments: Sequence[Any]) -> None:
        """Blender's side: run the calls that have come, up to the first that is waited for."""
        while asked := [number for number in self._hints if self._question(number).exists()]:
            questions, answer = self._hints[asked[0]]
            result = arguments[asked[0]](*_receive(self._question(asked[0]), tuple[*questions]))  # type: ignore[valid-type]
            self._count += 1
            if answer not in (None, NoneType):
                _send(self._folder / "answer", result, answer)
                return

    def _question(self, number: int) -> Path:
        return self._folder / f"question_{self._count}_{number}"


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
