"""`object.muscle_rig.capture`: how Import Capture plays a take on this face."""

from typing import Any

from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import PropertyGroup

from ..blender.declarations import fixed, rows


def _switch(name: str, description: str) -> Any:
    return fixed(BoolProperty, name, description)


def _gain(description: str) -> Any:
    return fixed(FloatProperty, "Gain", description, default=1, min=-10, max=10)


def _bone(name: str, moved: str) -> Any:
    description = f"The bone to turn; if empty, the one that deforms {moved}"
    return fixed(StringProperty, name, description)


class ChannelGain(PropertyGroup):
    """Named after a column or a key, in any spelling."""

    gain: _gain("Multiplies this channel. 0 holds it at rest")


class CaptureSettings(PropertyGroup):
    filepath: fixed(StringProperty, "Take", "The file that was last imported")
    rate: fixed(
        FloatProperty,
        "Rate",
        "The frames a second of a file that does not state them. At 0, a timecode's is found out, and frame numbers "
        "are the scene's",
        min=0,
        max=1000,
    )
    percent: _switch("Percent", "The table's weights run from 0 to 100")
    mirror: _switch("Mirror", "Exchange left and right, in the keys and in the turns of the head and the eyes")
    set_end: _switch("Set Scene's End", "End the scene where the take ends")
    use_neutral: _switch("Neutral", "Take one frame as the actor's face at rest")
    neutral_frame: fixed(IntProperty, "Neutral Frame", "A frame of the scene", default=1)
    head: _switch("Head", "Also keyframe the head's rotation")
    eyes: _switch("Eyes", "Also keyframe the rotation of eyeballs that have bones or objects of their own")
    head_control: _bone("Head Control", "the head")
    left_eye_control: _bone("Left Eye", "the character's left eyeball")
    right_eye_control: _bone("Right Eye", "the character's right eyeball")
    gain: _gain("Multiplies every weight")
    gains: rows(ChannelGain)
    active_gain: fixed(IntProperty, "Channel", "A column of the take")


CLASSES = (ChannelGain, CaptureSettings)
