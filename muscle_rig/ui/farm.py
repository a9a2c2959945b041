"""The cache folder, and jobs for a render farm."""

from bpy.types import Object, UILayout

from ..scene.rig.rigged import properties


def draw(layout: UILayout, face: Object) -> None:
    layout.prop(properties(face), "cache_folder", text="")
    column = layout.column(align=True)
    for name in ("simulate_to_cache", "write_farm_job", "load_cache"):
        column.operator(f"muscle_rig.{name}")
