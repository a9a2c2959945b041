"""The cache folder, and jobs for a render farm."""

import bpy
from bpy.types import Object, UILayout

from ..scene.rig.rigged import properties, shot_faces
from .base import paragraph

_FARMS = {"FLAMENCO": "Flamenco", "OPENJD": "Deadline Cloud"}


def draw(layout: UILayout, face: Object) -> None:
    layout.prop(properties(face), "cache_folder", text="")
    count, column = len(shot_faces(bpy.context.scene)), layout.column(align=True)
    if count > 1:
        column.label(text=f"For {face.name} alone", translate=False)
    for name in ("simulate_to_cache", "load_cache"):
        column.operator(f"muscle_rig.{name}")
    layout.label(text="Write Farm Job" + f" for {count} Characters" * (count > 1))
    sidebar, column = bpy.context.window_manager.muscle_rig_sidebar, layout.column(align=True)
    column.prop(sidebar, "chunk_size")
    row = column.row(align=True)
    for farm, text in _FARMS.items():
        button = row.operator("muscle_rig.write_farm_job", text=text)
        button.farm, button.chunk_size, button.characters = farm, sidebar.chunk_size, "ALL" if count > 1 else "ONE"
    if bpy.data.is_dirty or not bpy.data.filepath:
        paragraph(layout, "A farm reads the saved file. Save it first.", "ERROR", lines=2)
    else:
        paragraph(layout, 'Jobs go into the cache folder, under "jobs".', "INFO", lines=2)
