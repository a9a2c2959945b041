"""The two kinds of property that an object's settings are made of."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import CollectionProperty

OVERRIDABLE = {"LIBRARY_OVERRIDABLE"}
BLEND_RELATIVE = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def fixed(kind: Callable[..., Any], name: str, description: str, **more: Any) -> Any:
    """A property that cannot be keyframed, and that a library override can change."""
    return kind(name=name, description=description, options=set(), override=OVERRIDABLE, **more)


def rows(kind: type) -> Any:
    """A list that a library override can add to."""
    return CollectionProperty(type=kind, override=OVERRIDABLE | {"USE_INSERTION"})
