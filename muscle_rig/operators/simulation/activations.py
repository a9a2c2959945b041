"""The muscles' activations over a shot, as F-curves or as a table."""

import re
from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Object

from ...core.arrays import Floats
from ...core.capture.table import write_table
from ...core.errors import RigError
from ...core.overlays.anatomy_view import AnatomyView
from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...scene.blender.channels import Channel
from ...scene.blender.timeline import visit_frames
from ...scene.controls.actions import check_keyable
from ...scene.controls.dense_curves import check_keyframe_count, replace_curves
from ...scene.rig.precomputing import load_precomputed
from ...scene.rig.settings import unpainted_settings
from ..base import LongOperator, OverFrames

_MARK = "muscle_rig_activations"


class _ActivationsOperator(OverFrames, LongOperator):
    needs_rig = True

    def _read(self, face: Object, run: Runner) -> Steps[tuple[range, tuple[str, ...], Floats]]:
        """The frames, the muscles, and their activations, (F, M). They follow from the pose, so nothing is solved."""
        scene, frames = bpy.context.scene, self.frames()
        rigged, morphs = yield from within(0, 0.1, load_precomputed(face, run))
        view, settings, rows = AnatomyView(rigged.built.rig, morphs), unpainted_settings(rigged), []

        def read(_: int) -> None:
            rows.append(
                view.activations(rigged.pose(bpy.context.evaluated_depsgraph_get(), with_props=False), settings)
            )

        yield from within(0.1, 1, visit_frames(scene, frames, read))
        return frames, rigged.built.rig.muscles.names, np.array(rows)


class KeyframeActivations(_ActivationsOperator):
    bl_idname = "muscle_rig.keyframe_activations"
    bl_label = "Keyframe Activations"
    bl_description = "Keyframe each muscle's activation on an empty, from which drivers can read it without the add-on"

    def work(self, face: Object, run: Runner) -> Steps[None]:
        frames, names, values = yield from self._read(face, run)
        check_keyframe_count(*values.shape)
        holder = _holder(face)
        check_keyable([holder])
        channels = [Channel(holder, f'["{bpy.utils.escape_identifier(name)}"]') for name in _property_names(names)]
        replace_curves(dict(zip(channels, values.T)), frames, "Action")
        self.report({"INFO"}, f'The activations are custom properties of "{holder.name}".')


class ExportActivations(_ActivationsOperator):
    bl_idname = "muscle_rig.export_activations"
    bl_label = "Export Activations"
    bl_description = "Write each muscle's activation at each frame to a CSV file"
    bl_options: set[str] = set()

    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE"})
    filter_glob: StringProperty(default="*.csv", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.filepath = "activations.csv"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context) -> None:
        self.layout.label(text="Writes the scene's frames.")

    def work(self, face: Object, run: Runner) -> Steps[None]:
        path, render = Path(bpy.path.abspath(self.filepath)), bpy.context.scene.render
        if path.suffix.lower() != ".csv":
            raise RigError(f'"{path.name}" is not the name of a table. Give a name that ends in .csv.')
        frames, names, values = yield from self._read(face, run)
        write_table(path, frames, render.fps / render.fps_base, names, values)
        self.report({"INFO"}, f'Wrote {len(frames)} frames of {len(names)} muscles to "{path}".')


def _property_names(muscles: Sequence[str]) -> list[str]:
    """Blender's paths can escape a quotation mark, but neither a line break nor a tab."""
    names: list[str] = []
    for muscle in muscles:
        name = re.sub(r"[\x00-\x1f]", " ", muscle)
        while name != muscle and name in (*muscles, *names):
            name = f"{len(names)} {name}".encode()[:63].decode(errors="ignore")
        names.append(name)
    return names


def _holder(face: Object) -> Object:
    """An empty, because a face that is a library override cannot keep new properties."""
    for child in face.children:
        if _MARK in child and not child.library and not child.override_library:
            return child
    holder = bpy.data.objects.new(f"{face.name} Activations", None)
    holder.parent, holder.empty_display_size, holder[_MARK] = face, 0.01, True
    bpy.context.scene.collection.objects.link(holder)
    return holder
