"""What all operators do alike: find the face, turn a `RigError` into a report, and watch long work."""

import time
from contextlib import closing
from dataclasses import dataclass

import bpy
from bpy.app.handlers import persistent
from bpy.types import Context, Event, Object

from ..core.errors import RigError
from ..core.progress import Progress, Result, Steps, finish
from ..core.worker.process import Runner, in_worker
from ..scene.rigged import check_editable, check_rigged, check_versions, face_of, own_parts

# After any of these, a Blender object that the work holds may be gone without Python knowing.
INTERRUPTIONS = (bpy.app.handlers.undo_pre, bpy.app.handlers.redo_pre, bpy.app.handlers.load_pre)
_TICK_SECONDS, _WAIT_SECONDS = 0.05, 0.02  # of work at a stretch, and between two
_NAVIGATION = ("MOUSEMOVE", "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "TIMER", "WINDOW")


class FaceOperator(bpy.types.Operator):
    """Works on the face that the active object belongs to. A subclass writes `apply`, and perhaps `require`."""

    bl_options = {"UNDO"}

    @classmethod
    def subject(cls, context: Context) -> Object:
        return active_face(context)

    @classmethod
    def require(cls, face: Object) -> None:
        """Raise a `RigError` to grey the button out and say why. It runs at every redraw, so it must be quick."""

    def apply(self, context: Context, face: Object) -> None:
        """Raise any `RigError` before changing anything."""
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        try:
            cls.require(cls.subject(context))
        except RigError as error:
            cls.poll_message_set(str(error))
            return False
        return True

    def execute(self, context: Context) -> set[str]:
        try:
            self.apply(context, self.subject(context))
        except RigError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class NeedsRig:
    """Put it before an operator's base class."""

    @classmethod
    def require(cls, face: Object) -> None:
        check_rigged(face)


@dataclass
class Running:
    steps: Steps[None]
    progress: Progress
    interrupted: bool = False


running: Running | None = None


class LongOperator(FaceOperator):
    """From a script it runs to its end; from a button it runs modally, with progress and Esc. A subclass writes `work`.

    Meanwhile the artist can move the view, but not edit.
    """

    def work(self, face: Object, run: Runner) -> Steps[None]:
        """Change the scene only after the last `yield`, so that a failure or Esc leaves it as it was."""
        raise NotImplementedError

    def apply(self, context: Context, face: Object) -> None:
        finish(self.work(face, lambda job, *arguments: job(*arguments)))

    def invoke(self, context: Context, event: Event) -> set[str]:
        global running
        running = Running(self.work(self.subject(context), in_worker), Progress(0.0, "Starting"))
        self._timer = context.window_manager.event_timer_add(_WAIT_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        _show_progress(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if running is None or running.interrupted or (event.type, event.value) == ("ESC", "PRESS"):
            self.report({"INFO"}, f"{self.bl_label} was stopped, and changed nothing.")
            self.cancel(context)
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}
        outcome, shown = "CANCELLED", running.progress
        try:
            _advance(running)
            outcome = "RUNNING_MODAL"
            if running.progress != shown:
                _show_progress(context)
        except StopIteration:
            outcome = "FINISHED"
        except RigError as error:
            self.report({"ERROR"}, str(error))
        except ReferenceError:
            self.report({"ERROR"}, f"An object was deleted while {self.bl_label} was using it. Nothing was changed.")
        finally:
            if outcome != "RUNNING_MODAL":
                self.cancel(context)
        return {outcome}

    def cancel(self, context: Context) -> None:
        """Blender also calls this, when the window closes or another file is loaded."""
        global running
        interrupt()
        running = None
        context.window_manager.event_timer_remove(self._timer)
        _show_progress(context)


@persistent
def interrupt(*_: object) -> None:
    if running:
        running.interrupted = True
        running.steps.close()


def check_idle() -> None:
    if running:
        raise RigError("Muscle Rig is still working. Wait for it, or press Esc.")


def active_face(context: Context) -> Object:
    check_idle()
    face = face_of(context.view_layer.objects.active)
    if face is None:
        raise RigError("There is no active object. Select the face.")
    if face.type != "MESH":
        raise RigError(f'"{face.name}" is not a mesh. Select the mesh that has the face\'s shape keys.')
    if face.is_property_set("muscle_rig"):
        check_versions(face)
        check_editable(own_parts(face))
    check_editable([face])
    return face


def within(start: float, end: float, steps: Steps[Result]) -> Steps[Result]:
    """The steps, as the part of the progress between two fractions."""
    with closing(steps):
        while True:
            try:
                fraction, task = next(steps)
            except StopIteration as stop:
                return stop.value
            yield Progress(start + fraction * (end - start), task)


def _advance(work: Running) -> None:
    """Take steps for one tick, or until they only wait for a worker."""
    end = time.monotonic() + _TICK_SECONDS
    while time.monotonic() < end:
        earlier, work.progress = work.progress, next(work.steps)
        if work.progress == earlier:
            break


def _show_progress(context: Context) -> None:
    if context.workspace:
        text = running and f"{running.progress.task}: {running.progress.fraction:.0%}. Press Esc to stop."
        context.workspace.status_text_set(text)
    for area in context.screen.areas if context.screen else ():
        for region in area.regions:
            if region.type == "UI":
                region.tag_redraw()
