"""What the panels share."""

import textwrap

import bpy
from bpy.types import Context, Object, UILayout

from ..core.errors import RigError
from ..operators.base import active_face
from ..scene.rig.rigged import is_rigged, properties

_CHARACTER_WIDTH, _MARGINS = 6.2, 85  # pixels, at a scale of 1


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Muscle Rig"


class FacePanel(SidebarPanel):
    """Shown while there is a face to work on. A subclass writes `draw_face`."""

    bl_options = {"DEFAULT_CLOSED"}
    needs_rig = False

    def draw_face(self, layout: UILayout, face: Object) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        try:
            face = active_face(context)
        except RigError:
            return False
        return is_rigged(face) or not cls.needs_rig

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.draw_face(self.layout, active_face(context))


def draw_settings(layout: UILayout, face: Object, *names: str) -> None:
    column = layout.column()
    for name in names:
        column.prop(properties(face), name)


def paragraph(layout: UILayout, text: str, icon: str = "BLANK1") -> None:
    """Blender's labels do not wrap."""
    pixels = bpy.context.region.width / bpy.context.preferences.system.ui_scale
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(textwrap.wrap(text, max(12, int((pixels - _MARGINS) / _CHARACTER_WIDTH)))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)
