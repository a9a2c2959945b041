"""All the state that is not in the file. None of it holds a Blender object, which any undo may free."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Thread, current_thread, main_thread
from typing import TYPE_CHECKING, Any, TypeVar

import bpy
from bpy.types import Object

from ..core.progress import Progress, Steps

if TYPE_CHECKING:
    from .live.follower import Follower
    from .standby.standby import Standby

Value = TypeVar("Value")


@dataclass
class FaceState:
    """It is found again from the file after a load or an undo."""

    derived: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)  # each with what it was made from
    unchecked: list[int] = field(default_factory=list)  # the frames to compare with the scene, last first
    doubted: set[int] = field(default_factory=set)  # those of them that an edit is likely to have changed
    changed: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # since the bake; the report
    is_tweaked: bool = False  # stale at the current frame, perhaps by a value that the next frame change discards
    moved: set[int] = field(default_factory=set)  # those of them at which a render has found the head elsewhere
    reads_scene: bool = False  # by a driver, so that a frame can be checked only when the scene comes to it
    world: tuple[float, ...] = ()  # the scene's gravity and frame rate, as last seen
    stale_cause: str = ""  # the last that was found
    collider_doubts: list[str] = field(default_factory=list)  # as last seen
    is_mesh_edited: bool = False  # since Build, as last seen
    is_catching_up: bool = False  # Auto Simulate had frames left after its last step
    is_hidden: bool = False  # the viewport does not evaluate it, so no edit of it is reported

    def remember(self, name: str, make: Callable[[], Value], made_from: Hashable = None) -> Value:
        if name not in self.derived or self.derived[name][0] != made_from:
            self.derived[name] = made_from, make()
        return self.derived[name][1]

    def forget(self, name: str) -> None:
        self.derived.pop(name, None)


@dataclass
class Running:
    """The long work that a button has started."""

    steps: Steps[None]
    progress: Progress
    is_interrupted: bool = False


@dataclass
class Session:
    loaded: OrderedDict[str, Any] = field(default_factory=OrderedDict)  # stored values, by content id
    page_indexes: dict[str, Any] = field(default_factory=dict)  # of frame stores, likewise
    # These four by the face's session_uid.
    faces: dict[int, FaceState] = field(default_factory=lambda: defaultdict(FaceState))
    followers: dict[int, "Follower"] = field(default_factory=dict)
    live_errors: dict[int, str] = field(default_factory=dict)
    standbys: dict[int, "Standby"] = field(default_factory=dict)
    edited_at: float = 0.0
    live_has_moved: bool = False
    live_evaluated_at: float = 0.0
    live_is_edited: bool = False
    # Frames, by the face's name and the reason.
    rendered_plain: dict[tuple[str, str], set[int]] = field(default_factory=lambda: defaultdict(set))
    running: Running | None = None
    on_progress: Callable[[Progress], None] | None = None  # of a script's work
    compilers: dict[tuple[str, ...], Steps[int]] = field(default_factory=dict)  # by their groups of kernels
    loader: Thread | None = None  # of kernels
    pauses: int = 0
    has_unrecorded: bool = False  # datablocks that a timer has made, and that no undo step may hold
    is_undoing_whole: bool = False
    command_line: Any = None  # Blender's handle of ours
    strip: Any = None  # likewise, of what draws it in the timeline
    diagrams: Any = None  # the Transfer panel's icons

    def of(self, face: Object) -> FaceState:
        return self.faces[face.session_uid]

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        """Keeps our handlers out of the evaluations that we cause ourselves."""
        self.pauses += 1
        try:
            yield
        finally:
            self.pauses -= 1

    def interrupt(self) -> None:
        if self.running:
            self.running.is_interrupted = True
            self.running.steps.close()


session = Session()


def is_main_thread() -> bool:
    """A render or an export that a window starts has a thread of its own."""
    return current_thread() is main_thread()


def is_playing() -> bool:
    windows = bpy.context.window_manager.windows
    return any(window.screen.is_animation_playing or window.screen.is_scrubbing for window in windows)


def start_timer(function: Callable[[], float | None], delay: float = 0.0) -> None:
    if not bpy.app.background and not bpy.app.timers.is_registered(function):
        bpy.app.timers.register(function, first_interval=delay)


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()
