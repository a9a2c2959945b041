"""Glasses, piercings and hats: what a face wears, and should push against rather than bend."""

from bpy.types import Object

from .parts import candidates
from .shape_keys import key_blocks
from .surroundings import Head


def accessories(parts: list[Object]) -> list[Object]:
    """Those that are not yet colliders."""
    others = [other for other in candidates(parts[0]) if other not in parts and not key_blocks(other)]
    head = Head(parts[0]) if others else None
    return sorted((other for other in others if head and head.wears(other)), key=lambda obj: obj.name_full)
