"""Reshape, add, mirror and delete muscles, and take a set of them to another face."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Event, Object
from bpy_extras.io_utils import ExportHelper

from ...core.anatomy import editing, template_file
from ...core.anatomy.muscles import sinking
from ...core.anatomy.template import Holder, MuscleTemplate, load_template
from ...core.errors import RigError
from ...core.files import written_whole
from ...core.geometry.alignment import transformed
from ...scene.rig import muscle_lines
from ...scene.rig.rigged import load_rigged, properties
from ..base import FaceOperator
from .base import Building

_HOLDERS = [(holder.name, holder.name.title(), f"This end moves with the {holder.name.lower()}") for holder in Holder]
_NEW_LINE = np.linspace((0, 0, 15), (0, 0, -15), 5)  # mm


def _muscle_argument() -> Any:
    return StringProperty(name="Muscle", description="The one chosen in the list if not given", options={"SKIP_SAVE"})


def _size_argument(field: str, description: str, default: float) -> Any:
    low, high = template_file.RANGES[field]
    return FloatProperty(name=field.title(), description=description, default=default, min=low, max=high)


class EditMuscle(FaceOperator):
    bl_idname = "muscle_rig.edit_muscle"
    bl_label = "Reshape Muscle"
    bl_description = "Show the muscle's centre line on the neutral face, as a curve. Move its points, and Build"

    muscle: _muscle_argument()
    needs_rig = needs_local = True

    def apply(self, context: Context, face: Object) -> None:
        rigged, muscle = load_rigged(face), _named(face, self.muscle)
        if not (obj := muscle_lines.lines(face).get(muscle.name)):
            built = rigged.built.rig.muscles
            obj = muscle_lines.show(rigged, muscle, built.lines[built.names.index(muscle.name)] - sinking(muscle))
        _select(context, obj)


class AddMuscle(FaceOperator):
    bl_idname = "muscle_rig.add_muscle"
    bl_label = "Add Muscle"
    bl_description = "Start a centre line at the 3D cursor, with its origin at the top. Move its points, and Build"

    muscle: StringProperty(name="Name", description="End it in .L or .R, to be able to mirror it", default="muscle.L")
    origin: EnumProperty(name="Origin", description="What holds its first end", items=_HOLDERS, default="CRANIUM")
    insertion: EnumProperty(name="Insertion", description="What holds its last end", items=_HOLDERS)
    width: _size_argument("width", "Along the skin, in mm", 8)
    thickness: _size_argument("thickness", "Into the flesh, in mm", 3)
    shortening: _size_argument("shortening", "The share of its length that it loses when fully active", 0.25)
    needs_rig = needs_local = True

    def invoke(self, context: Context, event: Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self)

    def apply(self, context: Context, face: Object) -> None:
        rigged, ends = load_rigged(face), (Holder[self.origin], Holder[self.insertion])
        muscle = MuscleTemplate(self.muscle, _NEW_LINE, ends, 0.5, self.width, self.thickness, self.shortening, 0.0)
        template_file.check([*muscle_lines.chosen_muscles(face), muscle])
        to_canonical = np.linalg.inv(rigged.to_world(context.evaluated_depsgraph_get()))
        line = _NEW_LINE + transformed(to_canonical, np.array(context.scene.cursor.location))
        _select(context, muscle_lines.show(rigged, muscle, line))


class MirrorMuscle(Building):
    bl_idname = "muscle_rig.mirror_muscle"
    bl_label = "Mirror Muscle"
    bl_description = "Give the other side the mirror image of this muscle, and build again"

    muscle: _muscle_argument()
    needs_rig = needs_local = True

    def muscles(self, face: Object) -> tuple[MuscleTemplate, ...]:
        return editing.updated(muscle_lines.chosen_muscles(face), [editing.mirrored(_named(face, self.muscle))])


class DeleteMuscle(Building):
    bl_idname = "muscle_rig.delete_muscle"
    bl_label = "Delete Muscle"
    bl_description = "Build again without this muscle"

    muscle: _muscle_argument()
    needs_rig = needs_local = True

    def muscles(self, face: Object) -> tuple[MuscleTemplate, ...]:
        name = _named(face, self.muscle).name
        return tuple(muscle for muscle in muscle_lines.chosen_muscles(face) if muscle.name != name)


class ResetMuscles(Building):
    bl_idname = "muscle_rig.reset_muscles"
    bl_label = "Reset Muscles"
    bl_description = "Build again with the standard muscles"

    def muscles(self, face: Object) -> tuple[MuscleTemplate, ...]:
        return load_template().muscles


class LoadTemplate(Building):
    bl_idname = "muscle_rig.load_template"
    bl_label = "Load Template"
    bl_description = "Build with the muscles of a file that Save Template wrote, for this face or another"

    filepath: StringProperty(name="File", description="A muscle template", subtype="FILE_PATH", options={"SKIP_SAVE"})
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context) -> None:
        self.layout.label(text="The face is built again.")

    def muscles(self, face: Object) -> tuple[MuscleTemplate, ...]:
        return template_file.from_file(Path(bpy.path.abspath(self.filepath)))


class SaveTemplate(FaceOperator, ExportHelper):
    bl_idname = "muscle_rig.save_template"
    bl_label = "Save Template"
    bl_description = "Write this face's muscles to a JSON file, which any other face can load"
    bl_options = set()

    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def apply(self, context: Context, face: Object) -> None:
        text = template_file.to_text(muscle_lines.chosen_muscles(face))
        with written_whole(Path(bpy.path.abspath(self.filepath)), "w", encoding="utf-8") as file:
            file.write(text)


def _named(face: Object, name: str) -> MuscleTemplate:
    data = properties(face)
    if not name and 0 <= data.active_muscle < len(data.muscles):
        name = data.muscles[data.active_muscle].name
    if muscle := next((muscle for muscle in muscle_lines.chosen_muscles(face) if muscle.name == name), None):
        return muscle
    raise RigError(f'The face has no muscle "{name}". Choose one in the list.')


def _select(context: Context, obj: Object) -> None:
    active = context.view_layer.objects.active
    if active and active.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    context.view_layer.update()
    for other in context.view_layer.objects:
        other.select_set(other == obj)
    context.view_layer.objects.active = obj
