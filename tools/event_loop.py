"""The bpy module has no event loop. This gives the add-on that of a window: its timers run, between evaluations."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

Timer = Callable[[], float | None]


class EventLoop:
    """It stands for `bpy.app.timers`."""

    def __init__(self) -> None:
        self._due: dict[Timer, float] = {}
        self.stalls: list[float] = []  # the seconds that each turn took

    def register(self, function: Timer, first_interval: float = 0.0, persistent: bool = False) -> None:
        self._due[function] = time.monotonic() + first_interval

    def unregister(self, function: Timer) -> None:
        del self._due[function]

    def is_registered(self, function: Timer) -> bool:
        return function in self._due

    def turn(self) -> None:
        """The timer that is due first, if any is, and then the evaluation of what has changed."""
        start, function = time.monotonic(), min(self._due, key=self._due.__getitem__, default=None)
        if function and self._due[function] <= start:
            if (interval := function()) is None:
                self._due.pop(function, None)
            else:
                self.register(function, interval)
        bpy.context.view_layer.update()
        self.stalls.append(time.monotonic() - start)

    def until(self, condition: Callable[[], object], seconds: float = 120) -> float:
        """Returns how long that took."""
        start = time.monotonic()
        self.turn()
        while not condition():
            if time.monotonic() > start + seconds:
                raise TimeoutError(f"Nothing came of {seconds} s")
            time.sleep(0.002)
            self.turn()
        return time.monotonic() - start


class _App:
    background = False

    def __init__(self, app: Any) -> None:
        self._app, self.timers = app, EventLoop()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._app, name)


@contextmanager
def as_in_a_window() -> Iterator[EventLoop]:
    app = bpy.app
    bpy.app = windowed = _App(app)  # type: ignore[assignment]
    try:
        yield windowed.timers
    finally:
        bpy.app = app
