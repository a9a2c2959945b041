"""How much of a real take's correction and wrinkles an export keeps, when it never saw the take."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from muscle_rig.core.engine.masks import Depths
from muscle_rig.core.engine.sampled_depths import line_visibilities
from muscle_rig.core.progress import finish
from muscle_rig.scene.bake.moves import Moves
from muscle_rig.scene.blender.meshes import gather
from muscle_rig.scene.controls.control_rig import ControlRig
from muscle_rig.scene.engine.correctives import correctives_for_export
from muscle_rig.scene.engine.wrinkles import masks_for
from muscle_rig.scene.rig.rigged import load_morphs, load_rigged
from muscle_rig.scene.skin.attributes import DEPTHS
from muscle_rig.scene.skin.reading import read_wrinkles
from sample_scenes.before_and_after import empty_scene_with_add_on
from tools import shared_data
from tools.benchmarks.capture import FRAMES, TAKE, shown
from tools.benchmarks.common import add_face

ops = bpy.ops.muscle_rig


def here(job: Callable[..., Any], *arguments: Any) -> Any:
    return job(*arguments)


def measure(face: bpy.types.Object, preset: str) -> None:
    settings = face.muscle_rig
    settings.preset = preset
    settings.wrinkles = 0
    ops.build()
    ops.bake(mode="CORRECTIVES")

    settings.wrinkles = 1
    rigged, still = load_rigged(face), FRAMES[:1]
    wrinkles, control_rig, morphs = read_wrinkles(rigged), ControlRig(rigged), load_morphs(face)
    assert morphs
    with control_rig.borrowed():
        moves = Moves(rigged, control_rig)
        finish(moves.survey(still))
        correctives = finish(correctives_for_export(rigged, morphs, moves.inputs(), still, here)).correctives
        masks = finish(masks_for(rigged, wrinkles, correctives, moves, still, 24, here))[0]
    settings.wrinkles = 0

    ops.import_capture(filepath=str(TAKE))
    baked = shown(face)
    ops.clear_bake()
    plain = shown(face)

    def report(text: str) -> None:
        ops.simulate()
        simulated = shown(face)
        missed, whole = np.linalg.norm(baked - simulated), np.linalg.norm(plain - simulated)
        print(f"Correctives keep {1 - missed / whole:.1%} of the correction{text}")

    report("")
    settings.wrinkles, visibilities = 1, line_visibilities(wrinkles, rigged.built.rig.survey.face)
    (vertices, layers), inputs, depths = np.nonzero(visibilities), [], []
    artists = np.unique(rigged.built.rig.survey.welded, return_index=True)[1]
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        mesh = face.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        depths.append(gather(mesh.attributes[DEPTHS].data, "vector", np.float32, 3)[artists[vertices], layers])
        inputs.append([channel.get() for channel in moves.inputs()])
    truth = Depths(np.array(inputs), np.array(depths), vertices, layers, visibilities[vertices, layers])
    print(f"Masks keep {truth.share_kept(masks.depths(truth.inputs, vertices, layers)):.1%} of Blender's wrinkles")
    if settings.living:
        settings.wrinkles = settings.inertia = settings.sticky_lips = 0
        report(" without inertia and sticky lips")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("face", choices=("ict", "makehuman"))
    parser.add_argument("preset", choices=("DEFAULT", "LIVING"))
    asked = parser.parse_args()
    with empty_scene_with_add_on() as scene:
        scene.frame_end = FRAMES[-1]
        measure(add_face(getattr(shared_data, asked.face)()), asked.preset)


if __name__ == "__main__":
    main()
