"""The arguments of Transfer, which its panel keeps."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, StringProperty

_WHAT = [
    ("KEYS", "Shape Keys", "The source's keys, under the same names"),
    ("POSE", "Current Pose", "One key with the source's shape as it is now, whatever deforms it"),
    ("ANIMATION", "Animation", "One key for each frame, keyframed to play in turn"),
]
_IF_SEALED = [
    ("LIMIT", "Limit", "Sealed lips stay together, and sealed lids move only a little"),
    ("SKIP", "Skip", "Leave out the keys that would open or shut them"),
    ("STRETCH", "Stretch", "Transfer every key in full, and let the skin stretch across"),
]


def source_argument() -> Any:
    return _argument(StringProperty, "Source", "If empty, the other selected face, or else the sample face")


def model_argument() -> Any:
    return _argument(
        StringProperty, "Landmark Model", "Optional: MediaPipe's face_landmarker.task", subtype="FILE_PATH"
    )


def transfer_options() -> dict[str, Any]:
    return {
        "source": source_argument(),
        "what": _argument(EnumProperty, "Transfer", "What the target gets", items=_WHAT),
        "only": _argument(StringProperty, "Only", "Names or patterns between commas, as in: jawOpen, eye*"),
        "replace": _argument(BoolProperty, "Replace", "Overwrite the target's keys of the same names"),
        "link": _argument(BoolProperty, "Link", "Drive the new keys by the source's, so that its animation plays"),
        "if_sealed": _argument(EnumProperty, "If Sealed", "For lips or lids that have no opening", items=_IF_SEALED),
        "model_path": model_argument(),
    }


def _argument(kind: Any, name: str, description: str, **more: Any) -> Any:
    return kind(name=name, description=description, options={"SKIP_SAVE"}, **more)
