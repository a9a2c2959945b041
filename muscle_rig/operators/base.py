"""What all operators do alike: find the face, turn a `RigError` into a report, and watch long work."""

import time
from collections.abc import Callable, Iterable, Sized
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty
from bpy.types import Context, Event, Object

from ..core.anatomy.morphs import Morphs
from ..core.errors import RigError
from ..core.progress import Progress, Steps, Stopped
from ..core.worker.process import Runner, in_process, in_worker
from ..scene.blender.declarations import BLEND_RELATIVE
from ..scene.blender.timeline import LAST_FRAME
from ..scene.face.vetting import check_has_keys
from ..scene.rig.rigged import Rigged, check_editable, check_local, check_rigged, check_versions, face_of, own_parts
from ..scene.session import Running, session
from ..scene.simulation.shot import Shot

_MOST_FRAMES = 100_000  # in one run
_TICK_SECONDS, _WAIT_SECONDS = 0.2, 0.02  # of work at a stretch, and between two
_NAVIGATION = ("MOUSEMOVE", "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION", "TIMER", "WINDOW")


class FaceOperator(bpy.types.Operator):
    """Works on the face that the active object belongs to. A subclass writes `apply`, and perhaps `require`."""

    bl_options = {"UNDO"}
    needs_rig = False
    needs_local = False  # it cannot work on a library override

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
            face = cls.subject(context)
            if cls.needs_local:
                check_local(face)
            if cls.needs_rig:
                check_rigged(face)
            cls.require(face)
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

    def tell(self, text: str, warnings: Iterable[str] = ()) -> None:
        self.report({"INFO"}, text)
        for warning in warnings:
            self.report({"WARNING"}, warning)


class LongOperator(FaceOperator):
    """From a script it runs to its end; from a button it runs modally, with progress and Esc. A subclass writes `work`.

    Meanwhile the artist can move the view, but not edit.
    """

    def work(self, face: Object, run: Runner) -> Steps[None]:
        """Change the scene only after the last `yield`, so that a failure or Esc leaves it as it was."""
        raise NotImplementedError

    def work_for_button(self, face: Object) -> Steps[None]:
        return self.work(face, in_worker)

    def apply(self, context: Context, face: Object) -> None:
        for progress in self.work(face, in_process):
            if session.on_progress:
                session.on_progress(progress)

    def invoke(self, context: Context, event: Event) -> set[str]:
        session.running = Running(self.work_for_button(self.subject(context)), Progress(0.0, "Starting"))
        self._timer = context.window_manager.event_timer_add(_WAIT_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        _show_progress(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        running, is_escape = session.running, (event.type, event.value) == ("ESC", "PRESS")
        if running and not (running.is_interrupted or is_escape or event.type == "TIMER"):
            return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}
        outcome = "CANCELLED"
        try:
            if running is None or running.is_interrupted:
                raise Stopped
            shown = running.progress
            if is_escape:
                running.steps.throw(Stopped())
            _advance(running)
            outcome = "RUNNING_MODAL"
            if running.progress != shown:
                _show_progress(context)
        except StopIteration:
            outcome = "FINISHED"
        except Stopped:
            self.report({"INFO"}, f"{self.bl_label} was stopped, and changed nothing.")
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
        session.interrupt()
        session.running = None
        context.window_manager.event_timer_remove(self._timer)
        _show_progress(context)


def frame_argument(name: str) -> Any:
    description = "The scene's own if not given"
    return IntProperty(name=name, description=description, min=-LAST_FRAME, max=LAST_FRAME, options={"SKIP_SAVE"})


class TakeOperator(LongOperator):
    """Keyframes a face's keys from a file. Its button asks for the file first, unless it is given one."""

    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE", *BLEND_RELATIVE})
    frame_start: frame_argument("Start")
    _is_choosing = False

    @classmethod
    def require(cls, face: Object) -> None:
        check_has_keys(face)

    def first_frame(self) -> int:
        return self.frame_start if self.properties.is_property_set("frame_start") else bpy.context.scene.frame_start

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.filepath:
            return super().invoke(context, event)
        self._is_choosing = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        """The file browser calls this, and the work must then go on as a button's."""
        was_choosing, self._is_choosing = self._is_choosing, False
        return super().invoke(context, None) if was_choosing else super().execute(context)

    def cancel(self, context: Context) -> None:
        if not self._is_choosing:
            super().cancel(context)


class FitOperator(LongOperator):
    """Fits frame after frame. Once there is one to keep, neither Esc nor a failure throws it away."""

    def keeping(self, fitted: Sized, steps: Steps[Any]) -> Steps[bool]:
        """Returns whether the steps were completed."""
        try:
            return (yield from until_stopped(steps, lambda: len(fitted)))
        except RigError as error:
            if not len(fitted):
                raise
            self.report({"ERROR"}, f"{error} The finished frames are kept.")
            return False

    def simulate_fitted(
        self, rigged: Rigged, morphs: Morphs, done: list[int], is_whole: bool, run: Runner
    ) -> Steps[None]:
        """done: ascending frames. is_whole: the fit was not stopped, so neither is this."""
        shot = Shot(rigged, bpy.context.scene, range(done[0], done[-1] + 1))
        is_whole = is_whole and (yield from self.keeping(done, shot.simulate(morphs, run)))
        if is_whole or shot.solved_count:
            self.tell(shot.summary(), shot.install())
        if not is_whole:
            self.report({"WARNING"}, "Fitted frames show the plain keys until you press Simulate.")


def until_stopped(steps: Steps[Any], has_results: Callable[[], object]) -> Steps[bool]:
    """Once there is something to keep, Esc ends these steps but not the work. Returns whether they were completed."""
    try:
        yield from steps
    except Stopped:
        if not has_results():
            raise
        return False
    return True


class OverFrames:
    """Gives an operator a range of frames as its arguments."""

    frame_start: frame_argument("Start")
    frame_end: frame_argument("End")

    def frames(self: Any) -> range:
        given, scene = self.properties.is_property_set, bpy.context.scene
        start, end = (getattr(self if given(name) else scene, name) for name in ("frame_start", "frame_end"))
        if end < start:
            raise RigError(f"The last frame, {end}, comes before the first, {start}. Swap them.")
        if end - start >= _MOST_FRAMES:
            raise RigError(f"One run takes at most {_MOST_FRAMES:,} frames, not {end - start + 1:,}. Split it up.")
        return range(start, end + 1)


def check_idle() -> None:
    if session.running:
        raise RigError("Muscle Rig is still working. Wait for it, or press Esc.")


def active_face(context: Context) -> Object:
    check_idle()
    face = face_of(context.view_layer.objects.active)
    if face is None:
        raise RigError("There is no active object. Select the face.")
    if face.type != "MESH":
        raise RigError(f'"{face.name}" is not a mesh. Select the mesh of the face.')
    if face.is_property_set("muscle_rig"):
        check_versions(face)
        check_editable(own_parts(face))
    check_editable([face])
    return face


def _advance(work: Running) -> None:
    """Take steps for one tick, or until they only wait for a worker."""
    end = time.monotonic() + _TICK_SECONDS
    while time.monotonic() < end:
        earlier, work.progress = work.progress, next(work.steps)
        if work.progress == earlier:
            break


def _show_progress(context: Context) -> None:
    if context.workspace:
        running = session.running
        text = running and f"{running.progress.task}: {running.progress.fraction:.0%}. Press Esc to stop."
        context.workspace.status_text_set(text)
    for area in context.screen.areas if context.screen else ():
        for region in area.regions:
            if region.type == "UI":
                region.tag_redraw()
