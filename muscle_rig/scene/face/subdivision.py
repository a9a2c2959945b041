"""Whether a render shows a mesh's limit surface."""

from typing import Any

from bpy.types import Object


def is_subdivided(obj: Object) -> bool:
    return any(m.type in ("SUBSURF", "MULTIRES") and m.show_render and _smooths(m) for m in obj.modifiers)


def _smooths(subdivision: Any) -> bool:
    return (
        subdivision.render_levels > 0 and getattr(subdivision, "subdivision_type", "CATMULL_CLARK") == "CATMULL_CLARK"
    )
