"""What an export needs: drivers as keyframes, and the correctives' rules as a file."""

import json
from pathlib import Path

import bpy
import numpy as np
from bpy.props import StringProperty
from bpy.types import Context, Object
from bpy_extras.io_utils import ExportHelper

from ..core.errors import RigError
from ..core.progress import Steps
from ..scene import baked_keys
from ..scene.channels import Channel
from ..scene.dense_curves import check_keyframe_count, replace_curves
from ..scene.driver_rules import rules_document
from ..scene.frame_index import describe_frames
from ..scene.meshes import mesh_of
from .base import FaceOperator, LongOperator, Runner
from .simulate import chosen_frames, frame_argument, visit_frames


class SampleDrivers(LongOperator):
    bl_idname = "muscle_rig.sample_drivers"
    bl_label = "Sample Drivers"
    bl_description = (
        "Keyframe the driven shape keys of the face and the selected meshes over the scene's frames, "
        "because glTF and FBX hold no drivers. The drivers stay"
    )

    frame_start: frame_argument("Start")
    frame_end: frame_argument("End")

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene = bpy.context.scene
        frames = chosen_frames(self, scene)
        baked_keys.check_unstretched(scene)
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
        path, text = Path(bpy.path.abspath(self.filepath)), json.dumps(rules_document(face), ensure_ascii=False)
        try:
            path.write_text(text + "\n", "utf-8")
        except OSError as error:
            raise RigError(f'"{path}" cannot be written: {error.strerror}. Choose another file.') from error


def _driven(part: Object) -> list[Channel]:
    keys = mesh_of(part).shape_keys
    return [channel for channel in map(baked_keys.value_channel, keys.key_blocks if keys else ()) if channel.driver()]
