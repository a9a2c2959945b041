"""The cache folder, and jobs for a render farm."""

import bpy
from bpy.types import Object, UILayout

from ..scene.rig.rigged import properties, shot_faces

_FARMS = {"FLAMENCO": "Flamenco", "OPENJD": "Deadline Cloud"}


def draw(layout: UILayout, face: Object) -> None:
    layout.prop(properties(face), "cache_folder", text="")
    column = layout.column(align=True)
    for name in ("simulate_to_cache", "load_cache"):
        column.operator(f"muscle_rig.{name}")
    count = len(shot_faces(bpy.context.scene))
    layout.label(text="Write Farm Job" + f" for {count} Characters" * (count > 1))
    row = layout.row(align=True)
    for farm, text in _FARMS.items():
        button = row.operator("muscle_rig.write_farm_job", text=text)
        button.farm, button.characters = farm, "ALL" if count > 1 else "ONE"
