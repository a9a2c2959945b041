"""What belongs to the computer rather than to the .blend."""

import bpy
from bpy.props import StringProperty
from bpy.types import AddonPreferences, Context, PropertyGroup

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
