"""`object.muscle_rig.video`: how Capture from Video works on this face, and what it last captured."""

from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.formats import Format
from ..blender.declarations import OVERRIDABLE, fixed

FORMAT = Format("capture of a video")
OWNER = "muscle_rig_video"  # a custom property of what a capture adds: the name of its face
OPTIONS = "strength", "mirror", "head", "sound", "screen"
_PRIVATE = {"options": {"HIDDEN"}, "override": OVERRIDABLE}


class VideoSettings(PropertyGroup):
    filepath: fixed(StringProperty, "Video", "The file that was last captured")
    mirror: fixed(BoolProperty, "Mirror", "Swap right and left, as for a selfie that the phone saved mirrored")
    head: fixed(BoolProperty, "Turn Head", "Also keyframe the head's rotation", default=True)
    sound: fixed(BoolProperty, "Sound", "Put the video's sound in the timeline", default=True)
    screen: fixed(BoolProperty, "Video Beside", "Play the video beside the face, in the viewport only", default=True)
    strength: fixed(
        FloatProperty,
        "Strength",
        "Multiplies the actor's expressions. Lips and lids still shut when the actor's do",
        default=1,
        min=0.2,
        max=3,
    )
    refine_start: fixed(IntProperty, "Start", "The first frame that the panel's Refine fits")
    refine_end: fixed(IntProperty, "End", "The last frame that the panel's Refine fits")
    # Private; docs/formats.md describes them.
    version: IntProperty(**_PRIVATE)
    frame_start: IntProperty(**_PRIVATE)
    frame_end: IntProperty(**_PRIVATE)
    restful_frame: IntProperty(**_PRIVATE)
    fps: FloatProperty(**_PRIVATE)
    was_mirrored: BoolProperty(**_PRIVATE)
    quarters: IntProperty(**_PRIVATE)
    turned_head: BoolProperty(**_PRIVATE)
    is_turning_head: BoolProperty(**_PRIVATE)
    owner: StringProperty(**_PRIVATE)
