"""What belongs to the computer rather than to the .blend."""

from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import AddonPreferences, Context, PropertyGroup

from ..core.errors import RigError

_PACKAGE = __name__.removesuffix(".scene.preferences")


class Preferences(AddonPreferences):
    bl_idname = _PACKAGE

    model_path: StringProperty(
        name="Landmark Model", description="MediaPipe's face_landmarker.task", subtype="FILE_PATH"
    )

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "model_path")


def model_path_owner() -> PropertyGroup:
    """What keeps `model_path`. Registered by a script, the add-on has no preferences: it lasts until Blender ends."""
    addon = bpy.context.preferences.addons.get(_PACKAGE)
    return (
        addon.preferences if addon else bpy.context.window_manager.operator_properties_last("muscle_rig.detect_curves")
    )


def downloaded_model() -> Path:
    """Where Get Landmark Model puts it."""
    is_extension = _PACKAGE.startswith("bl_ext.")
    folder = bpy.utils.extension_path_user(_PACKAGE) if is_extension else bpy.utils.user_resource("DATAFILES")
    return Path(folder, "models", "face_landmarker.task")


def has_landmark_model() -> bool:
    return Path(_usual_model()).is_file()


def landmark_model(given: str) -> str:
    """The absolute path: the one given, or else the artist's choice, or else the download."""
    if not (given or model_path_owner().model_path or has_landmark_model()):
        raise RigError("There is no landmark model yet. Press Get Landmark Model, or choose a face_landmarker.task.")
    return bpy.path.abspath(given) or _usual_model()


def _usual_model() -> str:
    return bpy.path.abspath(model_path_owner().model_path) or str(downloaded_model())
