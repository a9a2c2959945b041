"""What the sample scenes do alike: render the plain keys, simulate, render again, and save."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import bpy

import muscle_rig

from .objects import activate
from .sheet import labelled_sheet
from .studio import Shot, aim, render, set_stage

BUILD = Path(__file__).resolve().parents[1] / "build"


@contextmanager
def empty_scene_with_add_on() -> Iterator[bpy.types.Scene]:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    muscle_rig.register()
    try:
        yield bpy.context.scene
    finally:
        # bpy 4.5 hangs at exit if an operator is left registered.
        muscle_rig.unregister()


def simulate(face: bpy.types.Object) -> None:
    """Give the face a rig, if it has none, and simulate the scene's frames."""
    scene = bpy.context.scene
    activate(face)
    if not face.muscle_rig.tet_count:
        print("Building the rig; the first run also compiles the solver.", flush=True)
        bpy.ops.muscle_rig.build(quality="NORMAL")
    print(f"Simulating frames {scene.frame_start} to {scene.frame_end}.", flush=True)
    bpy.ops.muscle_rig.simulate(frame_start=scene.frame_start, frame_end=scene.frame_end)


def save_scene(name: str, shot: Shot, frame: int) -> None:
    """As build/NAME.blend, which opens on this shot and frame."""
    BUILD.mkdir(exist_ok=True)
    aim(shot)
    for area in bpy.data.screens["Layout"].areas:
        if area.type == "VIEW_3D":  # a head is a speck in the default view
            area.spaces.active.region_3d.view_perspective = "CAMERA"
            area.spaces.active.show_region_ui = True
    bpy.context.scene.frame_set(frame)
    bpy.ops.wm.save_as_mainfile(filepath=str(BUILD / f"{name}.blend"), compress=True)


def compare(name: str, face: bpy.types.Object, shots: Sequence[Shot], moments: Mapping[int, str]) -> None:
    """Simulate a face that has no rig yet, and leave build/NAME.blend and build/NAME.png.

    The picture has a row for each of the moments, a label by frame, and a pair of columns for each shot.
    """
    set_stage()
    print("Rendering the plain keys.", flush=True)
    plain = [render(shot, moments) for shot in shots]
    simulate(face)

    save_scene(name, shots[0], min(moments))

    print("Rendering the simulation.", flush=True)
    columns = []
    for shot, before in zip(shots, plain):
        note = f", {shot.hidden.lower()} hidden" if shot.hidden else ""
        columns += [(f"Plain keys{note}", before), (f"Simulated{note}", render(shot, moments))]
    labelled_sheet(columns, list(moments.values())).save(BUILD / f"{name}.png")
    print(f"Wrote {BUILD / name}.blend and .png", flush=True)
