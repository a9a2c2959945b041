"""From a warning to the place where it can be mended.

A warning is a sentence, whether it comes from the solver, a worker or an old file. Each names its cause and remedy,
so the way is read from those names.
"""

import re
from collections.abc import Iterator

import bpy
from bpy.types import Object

from ..scene.face.shape_keys import key_blocks
from ..scene.playback import display
from ..scene.rig.findings import WORN
from ..scene.rig.rigged import own_parts
from .base import Button
from .pages import SECTIONS

_QUOTED = re.compile(r'"([^"]+)"')
_FRAME = re.compile(r"(?:at frames?|as plain keys:) (-?\d+)")
_SUBJECTS = {
    r"\bunder (" + "|".join(SECTIONS) + ")": "",  # it names the section itself
    r"\bbaked?\b": "Bake",
    r"^The colliders": "Touch",
    r"vertex group": "Painted Maps",
    r"Wrinkles|Add to Material": "Wrinkles",
    r"feature points|Move any points": "Feature Points",
    r"in this pose": "Views",
}


def button_to_cause(text: str, face: Object) -> Button:
    return next(_buttons(text, face))


def _buttons(text: str, face: Object) -> Iterator[Button]:
    """The most exact first."""
    names, words, parts = _QUOTED.findall(text), _QUOTED.sub("", text), own_parts(face)
    named = [obj for name in names if (obj := bpy.context.view_layer.objects.get(name))]
    part = next((obj for obj in named if obj in parts), face)
    if text.startswith(WORN):
        yield Button("muscle_rig.add_colliders", "Use as Colliders", "MOD_PHYSICS")
    for pattern, title in _SUBJECTS.items():
        if match := re.search(pattern, words):
            title = title or match[1]
            yield Button("muscle_rig.open_section", f"Open {title}", "FORWARD", {"title": title})
    if match := _FRAME.search(words):
        yield Button("muscle_rig.go_to_frame", f"Go to Frame {match[1]}", "TIME", {"frame": int(match[1])})
    modifiers = [name for name in names if name in part.modifiers]
    if modifiers or re.search(r"modifier|Mirror", words):
        name = next(iter(modifiers), getattr(display.find_modifier(part), "name", ""))
        yield _showing(part, "MODIFIER", name, "Show Modifiers", "MODIFIER")
    if re.search(r"\bkeys?\b", words, re.IGNORECASE):
        name = next((block.name for block in key_blocks(part) if block.name in names), "")
        yield _showing(part, "DATA", name, "Show Shape Keys", "SHAPEKEY_DATA")
    for obj in (obj for obj in named if obj != face):
        yield _showing(obj, "OBJECT", "", f"Select {obj.name}", "RESTRICT_SELECT_OFF")
    if re.search(r"\bpart\b", words):
        yield Button("muscle_rig.open_section", "Open Parts", "FORWARD", {"title": "Parts"})
    yield Button("muscle_rig.open_manual", "Look It Up", "HELP", {"page": "errors"})


def _showing(obj: Object, tab: str, item: str, label: str, icon: str) -> Button:
    return Button("muscle_rig.show_cause", label, icon, {"object": obj.name, "tab": tab, "item": item})
