"""Follow drivers, constraints and parents back to what the animator touches."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import bpy
from bpy.types import DriverVariable, Object, PoseBone

from ..blender.channels import Channel, channel_at

Mover: TypeAlias = Object | PoseBone
_KINDS = {"LOC": "location", "ROT": "rotation", "SCALE": "scale"}
_RIGID = ("location", "rotation")


def mover(obj: Object, bone: str) -> Mover:
    """The object's bone of that name, else the object."""
    return (obj.pose and obj.pose.bones.get(bone)) or obj


class Tracer:
    """Gathers the undriven channels behind whatever it is asked to follow."""

    def __init__(self, head: Mover) -> None:
        self.found: list[Channel] = []
        self.read_by_drivers: set[Channel] = set()
        self._seen: set[Channel | Mover] = set()
        # What moves the whole head is not a control of the face.
        self._head_movers = {head}
        pending = [head]
        while pending:
            new = set(_upstream(pending.pop())) - self._head_movers
            self._head_movers |= new
            pending += new

    def follow_channel(self, channel: Channel, settable: bool = True) -> None:
        driver = channel.driver()
        if channel in self._seen or not (driver or settable):
            return
        self._seen.add(channel)
        if not driver:
            if channel.locate()[0] not in self._head_movers or channel.locate()[2]:
                self.found.append(channel)
            return
        for variable in driver.variables:
            self._follow_variable(variable)

    def follow_mover(self, start: Mover, settable: bool = True) -> None:
        """Everything that moves a bone or an object relative to the head."""
        if start in self._seen or start in self._head_movers:
            return
        self._seen.add(start)
        for kind in (*_RIGID, "scale"):
            for channel, locked in _channels(start, kind):
                self.follow_channel(channel, settable and kind in _RIGID and not locked and _is_handle(start))
        for other in _upstream(start):
            self.follow_mover(other)

    def _follow_variable(self, variable: DriverVariable) -> None:
        for target in variable.targets:
            if variable.type in ("SINGLE_PROP", "CONTEXT_PROP"):
                start = target.id if variable.type == "SINGLE_PROP" else bpy.context.scene
                if channel := channel_at(start, target.data_path):
                    self.read_by_drivers.add(channel)
                    self.follow_channel(channel)
            elif isinstance(target.id, Object):
                source = mover(target.id, target.bone_target)
                if variable.type == "TRANSFORMS":
                    self._follow_transform(source, target.transform_type, target.transform_space)
                else:
                    self.follow_mover(source)

    def _follow_transform(self, source: Mover, transform: str, space: str) -> None:
        if space == "WORLD_SPACE" or (space == "LOCAL_SPACE" and any(_targets(source))):
            self.follow_mover(source)
            return
        kind, axis = transform.split("_")
        for channel, locked in _channels(source, _KINDS[kind]):
            first = 1 if channel.path.endswith(("quaternion", "axis_angle")) else 0
            if axis not in ("X", "Y", "Z") or channel.index == first + "XYZ".index(axis):
                self.follow_channel(channel, not locked)


def _channels(source: Mover, kind: str) -> Iterator[tuple[Channel, bool]]:
    """The channels of its location, rotation or scale, and whether each is locked."""
    field, indices, locks = kind, [0, 1, 2], list(getattr(source, f"lock_{kind}"))
    if kind == "location" and isinstance(source, PoseBone) and source.bone.use_connect:
        locks = [True] * 3
    if kind == "rotation":
        field = "rotation_euler"
        if source.rotation_mode == "QUATERNION":
            # Blender normalises the quaternion, so W adds no freedom.
            field, indices, locks = "rotation_quaternion", [0, 1, 2, 3], [True, *locks]
        elif source.rotation_mode == "AXIS_ANGLE":
            field, indices, locks = "rotation_axis_angle", [0, 1, 2, 3], [False, *locks]
    owner: Any = source.id_data
    for index, locked in zip(indices, locks):
        yield Channel(owner, source.path_from_id(field), index), locked


def _is_handle(source: Mover) -> bool:
    """Whether it is meant for the animator, rather than part of the rig's mechanism."""
    if isinstance(source, PoseBone):
        if source.custom_shape:
            return True
        collections = source.bone.collections
        hidden = source.bone.hide or (len(collections) > 0 and not any(c.is_visible for c in collections))
        armature: Any = source.id_data
        if hidden and any(bone.custom_shape for bone in armature.pose.bones):
            return False
    return not any(_targets(source))


def _targets(source: Mover) -> Iterator[Mover]:
    """What its constraints follow."""
    for constraint in source.constraints:
        if constraint.enabled:
            entries: Any = getattr(constraint, "targets", [constraint])
            for entry in entries:
                if getattr(entry, "target", None):
                    yield mover(entry.target, getattr(entry, "subtarget", ""))


def _upstream(source: Mover) -> Iterator[Mover]:
    yield from _targets(source)
    if isinstance(source, PoseBone):
        armature: Any = source.id_data
        yield source.parent or armature
    elif source.parent:
        yield mover(source.parent, source.parent_bone if source.parent_type == "BONE" else "")
