"""Capture from Video, its few options, and Refine."""

import bpy
from bpy.types import Object, UILayout

from ..scene.preferences import has_landmark_model, model_path_owner
from ..scene.rig.rigged import is_rigged, properties
from ..scene.video.properties import OPTIONS
from .base import inner_section, paragraph


def draw(layout: UILayout, face: Object) -> None:
    if not has_landmark_model():
        _draw_model_source(layout)
        return
    settings = properties(face).video
    layout.operator("muscle_rig.capture_video", icon="FILE_MOVIE")
    if settings.filepath:
        layout.label(text=bpy.path.basename(settings.filepath), icon="FILE", translate=False)
        again = layout.operator("muscle_rig.capture_video", text="Capture Again", icon="FILE_REFRESH")
        again.filepath, again.frame_start = settings.filepath, settings.frame_start
    column = layout.column()
    for name in OPTIONS:
        column.prop(settings, name)
    layout.prop(model_path_owner(), "model_path", text="Model")
    if settings.filepath:
        inner_section(layout, "Refine", _draw_refine, face)


def _draw_refine(layout: UILayout, face: Object) -> None:
    settings, column = properties(face).video, layout.column(align=True)
    column.prop(settings, "refine_start", text="From")
    column.prop(settings, "refine_end", text="To")
    refine = layout.operator("muscle_rig.refine_video", icon="PHYSICS")
    refine.frame_start, refine.frame_end = settings.refine_start, settings.refine_end
    if not is_rigged(face):
        paragraph(layout, "Refine needs Build.", "INFO")


def _draw_model_source(layout: UILayout) -> None:
    paragraph(layout, "Finding a face in a video takes a model, which is downloaded once.", "INFO")
    layout.operator("muscle_rig.get_landmark_model", icon="INTERNET")
    if not bpy.app.online_access:
        paragraph(layout, "Blender is offline. Allow Online Access, or choose the file.", "ERROR")
        layout.operator("screen.userpref_show", text="Open Preferences", icon="PREFERENCES").section = "SYSTEM"
    layout.prop(model_path_owner(), "model_path", text="Or Choose")
