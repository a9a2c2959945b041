"""The cache folder and a farm's chunk size, as arguments."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty
from bpy.types import Object

from ...core.errors import RigError
from ...scene.rig.rigged import properties


def folder_argument() -> Any:
    return StringProperty(name="Folder", description="The face's Cache Folder if not given", options={"SKIP_SAVE"})


def chunk_size_argument() -> Any:
    return IntProperty(name="Chunk Size", description="Frames in each task", default=100, min=1)


def chosen_folder(given: str, face: Object) -> Path:
    folder = given or properties(face).cache_folder
    if not folder or (folder.startswith("//") and not bpy.data.filepath):
        raise RigError("The cache has no place yet. Save the .blend, or choose a Cache Folder.")
    return Path(bpy.path.abspath(folder)).resolve()
