"""What an export needs: drivers as keyframes, and the correctives' rules as a file."""

import json
from pathlib import Path

import bpy
import numpy as np
from bpy.props import StringProperty
from bpy.types import Context, Object
from bpy_extras.io_utils import ExportHelper

from ...core.errors import RigError
from ...core.files import written_whole
from ...core.frame_ranges import describe_frames
from ...core.progress import Steps
from ...core.worker.process import Runner
from ...scene.bake.driver_rules import rules_document
from ...scene.blender.channels import Channel
from ...scene.blender.meshes import mesh_of
from ...scene.blender.timeline import visit_frames
from ...scene.controls.dense_curves import check_keyframe_count, replace_curves
from ...scene.playback import baked_keys
from ..base import FaceOperator, LongOperator, OverFrames


class SampleDrivers(OverFrames, LongOperator):
    bl_idname = "muscle_rig.sample_drivers"
    bl_label = "Sample Drivers"
    bl_description = (
        "Keyframe the driven shape keys of the face and the selected meshes over the scene's frames, "
        "because glTF and FBX hold no drivers. The drivers stay"
    )

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene, frames = bpy.context.scene, self.frames()
        selected = [obj for obj in bpy.context.view_layer.objects.selected if obj.type == "MESH"]
        driven = {part: found for part in (*baked_keys.baked_parts(face), *selected) if (found := _driven(part))}
        if not driven:
            self.report({"INFO"}, "No shape key is driven, so there is nothing to sample.")
            return
        baked_keys.check_writable(list(driven))
        for part in driven:
            if not part.evaluated_get(bpy.context.evaluated_depsgraph_get()).is_evaluated:
                raise RigError(f'"{part.name}" is disabled, so Blender does not animate it. Enable it in the Outliner.')
        channels = list(dict.fromkeys(channel for found in driven.values() for channel in found))
        check_keyframe_count(len(frames), len(channels))
        rows: list[list[float]] = []
        yield from visit_frames(scene, frames, lambda _: rows.append([channel.get() for channel in channels]))
        replace_curves(dict(zip(channels, np.transpose(rows))), frames, "sampled")
        self.report({"INFO"}, f"Keyframed {len(channels)} driven keys at frames {describe_frames(frames)}.")


class ExportRules(FaceOperator, ExportHelper):
    bl_idname = "muscle_rig.export_rules"
    bl_label = "Export Rules"
    bl_description = "Write what the correctives' drivers compute to a JSON file, for a game engine"
    bl_options = set()

    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    @classmethod
    def require(cls, face: Object) -> None:
        if not baked_keys.baked_blocks(face, baked_keys.CORRECTIVE):
            raise RigError(f'"{face.name}" has no correctives. Bake them first.')

    def apply(self, context: Context, face: Object) -> None:
        with written_whole(Path(bpy.path.abspath(self.filepath)), "w", encoding="utf-8") as file:
            print(json.dumps(rules_document(face), ensure_ascii=False), file=file)


def _driven(part: Object) -> list[Channel]:
    keys = mesh_of(part).shape_keys
    return [channel for channel in map(baked_keys.value_channel, keys.key_blocks if keys else ()) if channel.driver()]
