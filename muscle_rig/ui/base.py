"""What the sidebar's parts share."""

import textwrap
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import bpy
from bpy.types import Context, Object, UILayout

from ..core.errors import RigError
from ..core.face.validation import FEWEST_SKIN_VERTICES
from ..operators.base import active_face
from ..scene.rig.rigged import face_of, is_rigged, properties
from ..scene.session import session

Draw = Callable[[UILayout, Object], None]

_CHARACTER_WIDTH, _MARGINS, _ICON_WIDTH = 6.2, 62, 23  # pixels, at a scale of 1


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Muscle Rig"


class Button(NamedTuple):
    operator: str
    label: str
    icon: str
    arguments: Mapping[str, object] = {}

    def draw(self, layout: UILayout) -> None:
        drawn = layout.operator(self.operator, text=self.label, icon=self.icon, translate=False)
        for name, value in self.arguments.items():
            setattr(drawn, name, value)


def chosen_face(context: Context) -> Object:
    """The active face. It stays on show while it is worked on, so that the sidebar keeps its shape."""
    if session.running and (face := face_of(context.view_layer.objects.active)) and face.type == "MESH":
        return face
    face = active_face(context)
    if len(face.data.vertices) < FEWEST_SKIN_VERTICES and not is_rigged(face):  # the cube that Blender starts with
        raise RigError(f'"{face.name}" is not a face. Select the mesh of one, or try ours.')
    return face


def shown_face(context: Context) -> Object | None:
    with suppress(RigError):
        return chosen_face(context)
    return None


def draw_settings(layout: UILayout, face: Object, *names: str) -> None:
    column = layout.column()
    for name in names:
        column.prop(properties(face), name)


def inner_section(layout: UILayout, title: str, draw: Draw, face: Object) -> None:
    """Closed at first. Blender keeps whether it is open."""
    header, body = layout.panel(f"muscle_rig {title}", default_closed=True)
    header.label(text=title)
    if body:
        body.use_property_split, body.use_property_decorate, body.enabled = True, False, layout.enabled
        draw(body, face)


def paragraph(layout: UILayout, text: str, icon: str = "NONE", lines: int = 0, pixels: float = 0) -> None:
    """Blender's labels do not wrap. lines: its height, whatever the text. pixels: its width, if not the region's."""
    pixels = pixels or bpy.context.region.width / bpy.context.preferences.system.ui_scale
    width = max(12, int((pixels - _MARGINS - _ICON_WIDTH * (icon != "NONE")) / _CHARACTER_WIDTH))
    wrapped = [line for part in text.splitlines() for line in textwrap.wrap(part, width)]
    if lines:  # Blender cuts the last one short
        wrapped = [*(wrapped + [""] * lines)[: lines - 1], " ".join(wrapped[lines - 1 :])]
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(wrapped):
        column.label(text=line or " ", icon="BLANK1" if number and icon != "NONE" else icon, translate=False)
