"""`blender --command muscle_rig` and `python -m muscle_rig`: open a shot, run a command, save, and say how it went."""

import os
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
from bpy.types import Object

from ...core.errors import RigError
from ...core.frame_ranges import describe_frames
from ...core.progress import Progress
from ...scene.face.shape_keys import key_blocks
from ...scene.face.skinning import deformer
from ...scene.playback import staleness
from ...scene.playback.frame_store import load_index
from ...scene.playback.player import CURRENT
from ...scene.rig.rigged import face_of, rigged_faces, shot_faces
from ...scene.session import session
from .arguments import DONE, FAILED, FLAWED, MISUSED, make_parser, with_values_joined
from .commands import run_command

_QUIET_SECONDS = 1.0


def register() -> None:
    session.command_line = bpy.utils.register_cli_command("muscle_rig", main)


def unregister() -> None:
    bpy.utils.unregister_cli_command(session.command_line)


def main(argv: Sequence[str], program: str = "blender --command muscle_rig") -> int:
    parser = make_parser(program)
    try:
        asked = parser.parse_args(with_values_joined(argv))
        if not asked.blend and not bpy.data.filepath:
            parser.error("name the .blend after the command")
        if asked.saves and not asked.output and not (asked.command == "simulate" and asked.cache):
            parser.error("the result would be lost: give --output, which may be the same .blend")
        if asked.object and asked.characters == "ALL":
            parser.error("give either --object or --characters ALL")
    except SystemExit as stop:
        return MISUSED if stop.code else DONE
    try:
        with _watched():
            flaws = _run(asked)
    except (RigError, RuntimeError) as error:  # the latter is how an operator fails
        _complain(_reason(error))
        return FAILED
    for flaw in flaws:
        _complain(flaw)
    return FLAWED if flaws else DONE


def _run(asked: Namespace) -> list[str]:
    if asked.output and (asked.output.suffix != ".blend" or not os.access(asked.output.parent, os.W_OK)):
        raise RigError(f'"{asked.output}" cannot be saved. Name a .blend in a folder that exists and can be written.')
    if asked.blend:
        bpy.ops.wm.open_mainfile(filepath=str(asked.blend), use_scripts=asked.scripts == "on")
    faces = _find_characters() if asked.characters == "ALL" else [_find_face(asked.object)]
    bpy.context.view_layer.objects.active = faces[0]
    _check_drivers()
    flaws, actions = [], set(bpy.data.actions)
    try:
        run_command(asked, faces)
    except RuntimeError as error:
        # Fit to Plate alone keeps the frames that it finished, and they may have taken hours.
        if asked.command != "fit-plate" or set(bpy.data.actions) == actions:
            raise
        flaws.append(_reason(error))
    if asked.command in ("simulate", "load-cache"):
        for face in faces:
            flaws += (f'"{face.name}": ' * (len(faces) > 1) + flaw for flaw in _flawed_frames(face, asked))
    if asked.output:
        bpy.ops.wm.save_as_mainfile(filepath=str(asked.output))
    return flaws


def _find_face(name: str | None) -> Object:
    objects = bpy.context.view_layer.objects
    if name:
        if name not in objects:
            raise RigError(f'The scene has no object "{name}". Check --object.')
        return face_of(objects[name])
    keyed = [obj for obj in objects if obj.type == "MESH" and key_blocks(obj)]
    faces = rigged_faces(objects) or keyed or [obj for obj in objects if obj.type == "MESH" and deformer(obj)]
    if len(faces) != 1:
        names = ", ".join(f'"{face.name}"' for face in faces[:10])
        raise RigError(f"Say with --object which is the face: {names}." if faces else "No mesh has shape keys.")
    return faces[0]


def _find_characters() -> list[Object]:
    scene, depsgraph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    faces = [face for face in shot_faces(scene) if face.evaluated_get(depsgraph).is_evaluated]
    for face in rigged_faces(scene.objects):
        if face not in faces:
            print(f'"{face.name}" is disabled, or linked without an override, and is left out.')
    if not faces:
        raise RigError("No face in this scene has a rig that can be simulated. Run build first.")
    return faces


def _check_drivers() -> None:
    """Blender skips a driver that needs Python without a word, and the face would be simulated in another pose."""
    bpy.context.view_layer.update()
    if bpy.app.autoexec_fail and bpy.app.autoexec_fail_message.startswith("Driver"):
        raise RigError(
            f"{bpy.app.autoexec_fail_message} needs Python, which is off. If you trust the file, give --scripts on; "
            "or -y, if Blender opens it."
        )


def _flawed_frames(face: Object, asked: Namespace) -> Iterator[str]:
    scene, index, states = bpy.context.scene, load_index(face), staleness.states_by_frame(face)
    frames = asked.frames or range(scene.frame_start, scene.frame_end + 1)
    if missing := [frame for frame in frames if states.get(frame) != CURRENT]:
        yield f"Frames {describe_frames(missing)} are not simulated."
    unsettled = [frame for frame in frames if (slot := index.slot(frame)) and not slot.converged]
    if unsettled and not asked.allow_unsettled:
        yield f"Frames {describe_frames(unsettled)} did not settle."


@contextmanager
def _watched() -> Iterator[None]:
    """Print progress, and let Ctrl+C end the process at once: Blender would make a traceback of it."""
    printed = -_QUIET_SECONDS

    def show(progress: Progress) -> None:
        nonlocal printed
        if time.monotonic() - printed >= _QUIET_SECONDS:
            printed = time.monotonic()
            if _on_farm():
                print(f"openjd_progress: {100 * progress.fraction:.0f}")
            print(f"{progress.fraction:4.0%} {progress.task}", flush=True)

    earlier = signal.signal(signal.SIGINT, signal.SIG_DFL)
    session.on_progress = show
    try:
        yield
    finally:
        session.on_progress = None
        signal.signal(signal.SIGINT, earlier or signal.SIG_DFL)


def _on_farm() -> bool:
    return "OPENJD_SESSION_WORKING_DIR" in os.environ


def _reason(error: Exception) -> str:
    return str(error).strip().removeprefix("Error: ").split("poll() ")[-1]


def _complain(text: str) -> None:
    print(f"{'openjd_fail' if _on_farm() else 'muscle_rig'}: {text}", file=sys.stderr, flush=True)
