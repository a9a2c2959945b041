"""Blender's own glTF and FBX exporters, with the settings that an engine's face needs."""

import atexit
import typing
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Collection

from ...core.errors import RigError
from ..blender.timeline import go_to, time_of

SUFFIXES = {"GLTF": ".glb", "FBX": ".fbx"}


def check_exporter(kind: str) -> None:
    if kind.lower() not in dir(bpy.ops.export_scene):
        raise RigError(f"Blender's {kind} exporter is turned off. Enable it in Preferences > Add-ons.")


def write_model(kind: str, path: Path, collection: Collection, is_animated: bool) -> None:
    scene, active = bpy.context.scene, bpy.context.view_layer.objects.active
    now, mode = time_of(scene), active.mode
    atexit.unregister(_forget_type_hints)
    atexit.register(_forget_type_hints)
    try:
        export = getattr(bpy.ops.export_scene, kind.lower())
        outcome = export(filepath=str(path), collection=collection.name, **_settings(kind, is_animated))
        if "FINISHED" not in outcome or not path.exists():
            raise RuntimeError("It wrote nothing")
    except RuntimeError as error:
        cause = next((line for line in str(error).splitlines()[::-1] if "Error" in line), str(error)).rstrip(".")
        raise RigError(f"Blender's {kind} exporter failed: {cause}. Mend that, or choose the other format.") from error
    finally:
        go_to(scene, now)
        if active.mode != mode:
            bpy.ops.object.mode_set(mode=mode)


def _forget_type_hints() -> None:
    """The glTF exporter's stay in the caches of `typing`, and keep bpy 4.5 alive, so that a script would never end."""
    for clear in getattr(typing, "_cleanups", ()):
        clear()


def _settings(kind: str, is_animated: bool) -> dict[str, Any]:
    if kind == "GLTF":
        return {
            "export_format": "GLB",
            "use_active_scene": True,
            "export_tangents": True,
            "export_animations": is_animated,
            "export_animation_mode": "SCENE",
            "export_anim_scene_split_object": False,
            "export_anim_slide_to_zero": True,
        }
    return {
        "use_mesh_modifiers": False,
        "use_tspace": True,
        "add_leaf_bones": False,
        "path_mode": "COPY",
        "embed_textures": True,
        "bake_anim": is_animated,
        "bake_anim_use_all_actions": False,
        "bake_anim_use_nla_strips": False,
        "bake_anim_simplify_factor": 0.0,
    }
