"""Export for Engine, from its checks to its files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from ...core.anatomy.morphs import Morphs
from ...core.arrays import Floats
from ...core.engine import manifest
from ...core.engine.manifest import Json
from ...core.engine.staging import staged_files
from ...core.geometry.alignment import transformed
from ...core.progress import Progress, Steps, within
from ...core.worker.process import Runner
from ..bake.driver_rules import described
from ..bake.moves import Moves
from ..blender.channels import Channel
from ..blender.meshes import mesh_of
from ..controls.control_rig import ControlRig
from ..face.deformations import skin_stage
from ..playback.display import find_modifier
from ..rig.rigged import Rigged, properties
from . import exporters, keys, wrinkles
from .copies import Copies, copied, exported_meshes
from .correctives import correctives_for_export

_VIEW = np.array([(0, 0, -30), (0, -700, -30)])  # mm: what the player's camera looks at, and from where


@dataclass(frozen=True)
class Options:
    kind: str  # of `exporters.SUFFIXES`
    has_animation: bool
    has_wrinkles: bool
    size: int
    green: str
    most_masks: int


def export_face(
    rigged: Rigged, morphs: Morphs, path: Path, options: Options, run: Runner
) -> Steps[tuple[str, list[str]]]:
    """Returns the summary and the warnings."""
    exporters.check_exporter(options.kind)
    scene, control_rig, meshes = bpy.context.scene, ControlRig(rigged), exported_meshes(rigged.parts)
    frames = range(scene.frame_start, scene.frame_end + 1)
    with staged_files(path.parent) as folder, control_rig.borrowed():
        model = folder / path.name
        yield Progress(0.0, "Checking the UVs")
        lines = wrinkles.find_lines(rigged) if options.has_wrinkles and properties(rigged.face).wrinkles else None
        with control_rig.borrowed():
            moves = Moves(rigged, control_rig)
            yield from within(0, 0.01, moves.survey(frames[:1]))
            inputs, rest = moves.inputs(), moves.sample(moves.rest)[1]
        performance = yield from within(
            0.01, 0.02, keys.read_performance(meshes, inputs, frames if options.has_animation else range(0))
        )
        exported = yield from within(0.02, 0.8, correctives_for_export(rigged, morphs, inputs, frames, run))
        warnings, masks = exported.warnings + _left_out(meshes), None
        if lines:
            learning = wrinkles.masks_for(
                rigged, lines.wrinkles, exported.correctives, moves, frames, options.most_masks, run
            )
            with control_rig.borrowed():
                masks, kept = yield from within(0.8, 0.88, learning)
        if lines and masks and len(masks.layers):
            drawing = wrinkles.write_pictures(lines, masks, model, options.size, options.green == "OPENGL", run)
            tiles = yield from within(0.88, 0.95, drawing)
            about = f"Its {len(masks.layers)} masks keep {kept:.0%} of the wrinkles on poses that they never saw."
            warnings += lines.warnings(options.size)
        else:
            lines, about = None, f"It has no wrinkles, because {_why_smooth(rigged.face, options)}."

        yield Progress(0.95, "Writing the model")
        with copied(meshes) as copies:
            keys.give_correctives(copies, rigged, exported)
            keys.perform(copies, performance, exported)
            document = _document(rigged, copies, model)
            document["inputs"] = [_input(copies, *row) for row in zip(inputs, rest, performance.inputs.T)]
            document["correctives"] = [*map(manifest.corrective_entry, exported.names, exported.correctives.rules)]
            if lines and masks:
                surfaces = copies.mark_wrinkles(lines.layout)
                document["wrinkles"] = {
                    "green": options.green,
                    "masks": manifest.mask_entries(masks, lines.wrinkles.regions, lines.wrinkles.region_names),
                    "sheets": [{"surfaces": own, "tiles": files} for own, files in zip(surfaces, tiles)],
                }
            exporters.write_model(options.kind, model, copies.collection, options.has_animation)
        manifest.manifest_path(model).write_text(json.dumps(document, ensure_ascii=False) + "\n", "utf-8")
        if options.kind == "GLTF":
            manifest.copy_player(model)
    return f'Exported "{path.name}". {exported.summary} {about}', warnings


def _document(rigged: Rigged, copies: Copies, model: Path) -> Json:
    render = bpy.context.scene.render
    view = transformed(rigged.to_world(bpy.context.evaluated_depsgraph_get()), _VIEW)[:, [0, 2, 1]] * (1, 1, -1)
    return {
        "format": manifest.FORMAT,
        "version": manifest.VERSION,
        "model": model.name,
        "frame_rate": render.fps / render.fps_base,
        "view": dict(zip(("target", "eye"), view.tolist())),
        "objects": [copy.name for copy in copies.of.values()],
        "wrinkles": None,
    }


def _input(copies: Copies, channel: Channel, rest: float, values: Floats) -> Json:
    entry = described(channel) | {"rest": float(rest)}
    if "key" in entry:
        part = next(part for part in copies.of if mesh_of(part).shape_keys == channel.owner)
        return entry | {"object": copies.of[part].name}
    entry["owner"] = copies.of.get(channel.owner, channel.owner).name
    return entry | ({"frames": values.round(6).tolist()} if np.any(values != rest) else {})


def _why_smooth(face: Object, options: Options) -> str:
    if not options.has_wrinkles:
        return "they were not asked for"
    return "no key folds the skin where they may show" if properties(face).wrinkles else "Wrinkles is 0"


def _left_out(meshes: Sequence[Object]) -> list[str]:
    """An engine's mesh keeps its keys only as long as no modifier is applied."""
    names = [
        f'"{modifier.name}" of "{part.name}"'
        for part in meshes
        for modifier in part.modifiers
        if modifier.show_render and modifier.type not in ("ARMATURE", "SUBSURF")
        if not skin_stage(modifier) and modifier != find_modifier(part)
    ]
    return [f"These modifiers are left out: {', '.join(names)}. Apply those that matter."] if names else []
