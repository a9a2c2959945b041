"""The two kinds of property that an object's settings are made of."""

from collections.abc import Callable
from typing import Any

from bpy.props import CollectionProperty

OVERRIDABLE = {"LIBRARY_OVERRIDABLE"}


def fixed(kind: Callable[..., Any], name: str, description: str, **more: Any) -> Any:
    """A property that cannot be keyframed, and that a library override can change."""
    return kind(name=name, description=description, options=set(), override=OVERRIDABLE, **more)


def rows(kind: type) -> Any:
    """A list that a library override can add to."""
    return CollectionProperty(type=kind, override=OVERRIDABLE | {"USE_INSERTION"})
