"""What a stored shot costs: bytes, error, saving, replacing and playing, at two lengths and at the first release.

The ICT face at NORMAL speaks busily and nods, under LIVING. The long shot holds the short one's results ten times over,
each time a little smaller, so that nothing repeats. The add-on's handlers are off, so the times are those of Blender
and of the store alone.
"""

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from muscle_rig.core.arrays import Floats
from muscle_rig.core.cache.index import FrameIndex
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.core.progress import finish
from muscle_rig.scene.blender.meshes import vertices
from muscle_rig.scene.playback import display, frame_store, live_offsets, staleness
from muscle_rig.scene.playback.player import CURRENT
from muscle_rig.scene.rig.rigged import Rigged, load_morphs, load_rigged
from muscle_rig.scene.rig.settings import read_settings
from muscle_rig.scene.simulation.installation import install_frames, replace_frames
from muscle_rig.scene.simulation.shot import planned
from sample_scenes.before_and_after import empty_scene_with_add_on
from sample_scenes.objects import animate
from tools import shared_data
from tools.benchmarks.common import add_face, furthest, timed
from tools.benchmarks.living import RATE
from tools.benchmarks.release import COMMIT, figures_at_release

FRAMES, EDITED = range(1, 133), 7


def perform(scene: Any) -> Rigged:
    head = shared_data.ict()
    face, rows = add_face(head), shared_data.take("speech", head.key_names)[100:]
    animate(face, {frame: dict(zip(head.key_names, weights)) for frame, weights in zip(FRAMES, rows)})
    for frame in FRAMES:
        face.rotation_euler = np.radians(12) * np.sin(2 * np.pi * frame / RATE * np.array([1, 0, 0.5]))
        face.keyframe_insert("rotation_euler", frame=frame)
    scene.frame_end, scene.render.fps = FRAMES[-1], RATE
    bpy.ops.muscle_rig.build()
    bpy.ops.muscle_rig.precompute()
    face.muscle_rig.preset = "LIVING"
    return load_rigged(face)


def solve(rigged: Rigged, scene: Any) -> tuple[FrameIndex, list[Floats]]:
    """With a slot for each frame."""
    plan, morphs = finish(planned(rigged, scene, FRAMES, FrameIndex())), load_morphs(rigged.face)
    assert morphs and len(plan.unsolved) == len(FRAMES)
    simulation = Simulation(rigged.built.rig, morphs, read_settings(rigged))
    corrections = [simulation.solve(pose).correction for pose in plan.unsolved.values()]
    for number in range(len(FRAMES)):
        plan.solved(number)
    return plan.index()[0], corrections


def repeated(index: FrameIndex, times: int) -> FrameIndex:
    """The last repeat is at the frames that are animated."""
    count, heads = times * len(FRAMES), None if index.heads is None else np.tile(index.heads, (times, 1, 1))
    numbers = np.arange(count)
    return replace(
        index, frames=numbers + FRAMES.stop - count, frame_slots=numbers, slots=index.slots * times, heads=heads
    )


def saved(compress: bool) -> tuple[int, float]:
    """Bytes and seconds."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "shot.blend")
        seconds = timed(lambda: bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=compress))[1]
        return path.stat().st_size, seconds


def milliseconds(work: Callable[[int], Any], frames: Iterable[int] = FRAMES) -> Floats:
    return 1000 * np.array([timed(work, frame)[1] for frame in frames])


def show_modifiers(face: Any, count: int) -> None:
    for number, modifier in enumerate(face.modifiers):
        modifier.show_viewport = number < count


def played(face: Any, scene: Any, modifiers: int) -> Floats:
    show_modifiers(face, modifiers)
    meshes = (scene.frame_set(frame) or face.evaluated_get(bpy.context.view_layer.depsgraph).data for frame in FRAMES)
    return np.array([vertices(mesh) for mesh in meshes])


def print_edits(rigged: Rigged, scene: Any, index: FrameIndex, corrections: list[Floats]) -> None:
    face, pack, states = rigged.face, frame_store.packer(rigged), display.get_states(rigged.face)

    def replace_from(frame: int) -> None:
        part, slots = index.part(frame, frame + EDITED)
        patch = replace(part, conditions=index.conditions, span=index.span)
        replace_frames(rigged, patch, [pack(1.1 * corrections[slot]) for slot in slots], scene)
        frame_store.load_index(face)

    def mark_from(frame: int) -> None:
        display.set_states(face, states[:frame] + staleness.STALE * EDITED + states[frame + EDITED :])

    def update_after(frame: int) -> float:
        replace_from(frame)
        return 1000 * timed(scene.frame_set, frame)[1]

    show_modifiers(face, len(face.modifiers))
    replacing = milliseconds(replace_from, FRAMES[:60:4])
    update = np.median([update_after(frame) for frame in FRAMES[60:120:4]])
    print(f"  Replacing {EDITED} frames: {np.median(replacing):.0f} ms, at most {replacing.max():.0f}", end="; ")
    print(f"the next update {update:.0f} ms. Marking them stale: {np.median(milliseconds(mark_from)):.2f} ms")
    display.set_states(face, states)


def print_playing(face: Any, scene: Any) -> None:
    for image in bpy.data.images:
        image.buffers_free()
    for label, modifiers in ("plain keys", 0), ("stored, at first", 1), ("stored", 1), ("and wrinkles", 3):
        show_modifiers(face, modifiers)
        times = milliseconds(scene.frame_set)
        print(f"  A frame, {label}: {np.median(times):.1f} ms; mean {times.mean():.1f}, at most {times.max():.0f}")


def print_live(rigged: Rigged, scene: Any, correction: Floats) -> None:
    face, to_local = rigged.face, frame_store.localiser(rigged)

    def together(frame: int) -> None:
        live_offsets.show(face, to_local(correction))
        scene.frame_set(frame)

    def apart(frame: int) -> None:
        scene.frame_set(frame)
        live_offsets.show(face, to_local(correction))
        bpy.context.view_layer.update()

    display.set_states(face, "")
    cases = ("plain keys", scene.frame_set, 0), ("shown with the pose", together, 1), ("shown after it", apart, 1)
    for label, work, modifiers in (*cases, ("with the pose, and wrinkles", together, 3)):
        show_modifiers(face, modifiers)
        print(f"Live, {label}: {np.median(milliseconds(work)):.1f} ms")


def main() -> None:
    with empty_scene_with_add_on() as scene:
        rigged = perform(scene)
        face, (index, corrections) = rigged.face, solve(rigged, scene)
        for handlers in (
            getattr(bpy.app.handlers, name) for name in ("frame_change_post", "depsgraph_update_post", "save_pre")
        ):
            handlers.clear()
        pack, empty = frame_store.packer(rigged), [saved(False), saved(True)]
        for times in 1, 10:
            shot = repeated(index, times)
            stored = [pack(own * (1 + 0.01 * earlier)) for earlier in range(times)[::-1] for own in corrections]
            install_frames(rigged, shot, stored, dict.fromkeys(shot.frames.tolist(), CURRENT), scene)
            moves = (played(face, scene, 1) - played(face, scene, 0))[:, frame_store.stored_vertices(rigged)]
            error = 1000 * furthest(moves - frame_store.local_offsets(rigged, corrections))
            print(f"{len(shot.frames):,} poses of {moves.shape[1]:,} vertices, played within {error:.4f} mm")
            for label, (size, seconds), (without, before) in zip(
                ("plain", "compressed"), map(saved, (False, True)), empty
            ):
                each = (size - without) / len(shot.frames) / 1000
                print(
                    f"  A {label} .blend: {each:.1f} KB a pose; saved in {seconds:.2f} s, and {before:.2f} s with none"
                )
            print_playing(face, scene)
            print_edits(rigged, scene, index, corrections)
        print_live(rigged, scene, corrections[0])
    print(
        f"At {COMMIT}:", *(f"{name} {value:.1f}" for name, value in figures_at_release("storing").items()), sep="\n  "
    )


if __name__ == "__main__":
    main()
