"""The bpy module has no event loop. This gives the add-on what a window would: timers, and a button's events."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import bpy

from muscle_rig.core.progress import Progress
from muscle_rig.scene.session import session

Timer = Callable[[], float | None]
_TIMER, _ESCAPE = SimpleNamespace(type="TIMER", value="NOTHING"), SimpleNamespace(type="ESC", value="PRESS")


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


def press(
    kind: Any, until: Callable[[Progress], object] = lambda _: False, **arguments: Any
) -> tuple[set[str], list[Progress]]:
    """An operator's button, and Esc as soon as `until` holds. Returns the outcome, and every progress before it."""
    seen = []

    class Pressed(kind):
        bl_idname = "muscle_rig.pressed"

        def execute(self, context: Any) -> set[str]:
            manager = SimpleNamespace(
                event_timer_add=lambda *_, **__: None, event_timer_remove=id, modal_handler_add=id
            )
            windowless = SimpleNamespace(
                window_manager=manager,
                scene=context.scene,
                view_layer=context.view_layer,
                window=None,
                workspace=None,
                screen=None,
            )
            outcome = self.invoke(windowless, _TIMER)
            while outcome == {"RUNNING_MODAL"} and session.running:
                seen.append(session.running.progress)
                outcome = self.modal(windowless, _ESCAPE if until(seen[-1]) else _TIMER)
                time.sleep(0.01)
            return outcome

    bpy.utils.unregister_class(kind)  # registering a subclass would spoil it
    bpy.utils.register_class(Pressed)
    try:
        return bpy.ops.muscle_rig.pressed(**arguments), seen
    finally:
        bpy.utils.unregister_class(Pressed)
        bpy.utils.register_class(kind)
