"""Reading a shot needs no Subdivision and no wrinkles, which take most of the time of going to a frame."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import bpy
from bpy.types import ID, Object

from ..blender.meshes import is_display
from ..blender.storage import PREFIX
from .deformations import skin_stage


def unfollowed(parts: Sequence[Object]) -> list[Object]:
    """Those whose surface no other object can be following."""
    users = bpy.data.user_map(subset=parts, value_types={"OBJECT", "NODETREE"})
    return [part for part in parts if all(user in parts or _is_ours(user) or _only_rides(user) for user in users[part])]


@contextmanager
def lightened(parts: Sequence[Object]) -> Iterator[None]:
    """Meanwhile they are off, wherever that changes nothing else."""
    free = unfollowed(parts)
    slow = [
        (p, m.name) for p in free for m in p.modifiers if m.show_viewport and (m.type == "SUBSURF" or skin_stage(m))
    ]
    _show(slow, False)
    try:
        yield
    finally:
        _show(slow, True)


def _is_ours(data: ID) -> bool:
    return data.name.startswith(PREFIX) or is_display(data)


def _only_rides(data: ID) -> bool:
    return (
        isinstance(data, Object)
        and data.parent_type == "OBJECT"
        and not (data.modifiers or data.constraints or data.pose)
    )


def _show(modifiers: list[tuple[Object, str]], is_shown: bool) -> None:
    """By name, since Python would not notice that a modifier has gone with its object."""
    for part, name in modifiers:
        with suppress(ReferenceError, KeyError):
            part.modifiers[name].show_viewport = is_shown
