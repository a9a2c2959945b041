"""Single numbers of Blender's data that can be set, keyframed and driven."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import ID, Driver

_PATH = re.compile(
    r"""(?P<holder>.*?) \.? (?: (?P<field>\w+) | \["(?P<custom>(?:[^"\\]|\\.)*)"\] )
        (?: \[(?P<index>\d+)\] | \.(?P<axis>[xyzw]) )?""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Channel:
    """As an F-curve names it, so `owner.keyframe_insert(path, index=index)` keyframes it."""

    owner: ID
    path: str
    index: int = -1

    def get(self) -> float:
        value: Any = self.owner.path_resolve(self.path)
        return float(value if self.index < 0 else value[self.index])

    def set(self, value: float) -> None:
        holder, field, custom = self.locate()
        if self.index >= 0:
            array: Any = self.owner.path_resolve(self.path)
            array[self.index] = value
        elif custom:
            holder[field] = float(value)
        else:
            setattr(holder, field, value)
        if custom:
            self.owner.update_tag()  # Blender does not notice a custom property's change by itself

    def driver(self) -> Driver | None:
        data = getattr(self.owner, "animation_data", None)
        curve = data and data.drivers.find(self.path, index=max(self.index, 0))
        return curve.driver if curve and not curve.mute else None

    def limits(self) -> tuple[float, float]:
        """The range of the property's slider; infinite where it has none."""
        holder, field, custom = self.locate()
        if field == "value" and hasattr(holder, "slider_min"):
            return holder.slider_min, holder.slider_max
        if custom:
            settings = holder.id_properties_ui(field).as_dict()
            low, high = settings["soft_min"], settings["soft_max"]
        else:
            low, high = holder.bl_rna.properties[field].soft_min, holder.bl_rna.properties[field].soft_max
        return low if low > -1e30 else -np.inf, high if high < 1e30 else np.inf

    def locate(self) -> tuple[Any, str, bool]:
        """The struct that has the property, the property's name, and whether it is a custom one."""
        match: Any = _PATH.fullmatch(self.path)
        holder = self.owner.path_resolve(match["holder"]) if match["holder"] else self.owner
        return holder, match["field"] or re.sub(r"\\(.)", r"\1", match["custom"]), match["field"] is None


def channel_at(start: ID | None, path: str) -> Channel | None:
    """The channel that a driver's variable reads, or None if that is not a real number that can be set."""
    match = _PATH.fullmatch(path)
    if not start or not match:
        return None
    try:
        value = start.path_resolve(path)
    except ValueError:
        return None  # a broken driver, which moves nothing
    holder: Any = start.path_resolve(match["holder"]) if match["holder"] else start
    field = match["field"]
    if not isinstance(value, float) or not hasattr(holder, "bl_rna") or (field and holder.is_property_readonly(field)):
        return None
    index = int(match["index"] or -1)
    if match["axis"]:
        index = ("wxyz" if field == "rotation_quaternion" else "xyzw").index(match["axis"])
    if field:
        return Channel(holder.id_data, holder.path_from_id(field), index)
    prefix = "" if holder == holder.id_data else holder.path_from_id()
    return Channel(holder.id_data, f'{prefix}["{match["custom"]}"]', index)
