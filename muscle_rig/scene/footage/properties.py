"""`camera.data.muscle_rig`: how the camera's plate is fitted."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import PropertyGroup, Scene

_HEADS = [
    ("SOLVE", "Solve", "Find the head's motion with the expression, and keyframe it"),
    ("KEEP", "My Track", "The head and the camera are already tracked; leave them alone"),
    ("STILL", "Head-Mounted", "The camera and its light are fixed to the actor's head"),
]


class PlateSettings(PropertyGroup):
    head: EnumProperty(name="Head", description="Where the head's motion comes from", items=_HEADS, options=set())
    head_control: StringProperty(
        name="Head Control", description="The bone that gets the head's motion; if empty, the one that deforms the head"
    )
    shading: BoolProperty(
        name="Shading", description="Refine the fit to the curves by the picture itself", default=True, options=set()
    )
    smoothing: FloatProperty(
        name="Smoothing",
        description="Jitter is averaged over about this many frames. Blinks and other quick motions are kept",
        default=1,
        min=0,
        max=10,
        options=set(),
    )


def plate_settings(scene: Scene) -> Any:
    return scene.camera.data.muscle_rig
