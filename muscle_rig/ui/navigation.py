"""The sidebar's own state: which page is shown, which sections are open, and what a button is given."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty
from bpy.types import Context, PropertyGroup, WindowManager

from ..operators.simulation.base import chunk_size_argument
from ..scene.session import session
from .pages import PAGES, SECTIONS


class Sidebar(PropertyGroup):
    """It is the window's, so neither undo nor a change of face touches it."""

    __annotations__ = {
        "page": EnumProperty(
            name="Page", items=[(name, page.title, page.description) for name, page in PAGES.items()], default="LOOK"
        ),
        "chunk_size": chunk_size_argument(),
        "progress": FloatProperty(
            name="Working",
            subtype="PERCENTAGE",
            min=0,
            max=100,
            precision=0,
            get=lambda _: 100 * session.running.progress.fraction if session.running else 0.0,
            set=lambda _, _value: None,  # without one it would be greyed out
        ),
    } | {section.switch: BoolProperty(name=title, default=section.is_open) for title, (_, section) in SECTIONS.items()}


class OpenSection(bpy.types.Operator):
    bl_idname = "muscle_rig.open_section"
    bl_label = "Open Section"
    bl_description = "Show the part of the sidebar where this can be mended"
    bl_options = {"INTERNAL"}

    title: EnumProperty(name="Section", description="Its title", items=[(title, title, "") for title in SECTIONS])

    def execute(self, context: Context) -> set[str]:
        own, (name, _) = state(context), SECTIONS[self.title]
        own.page = name
        for section in PAGES[name].sections:  # the others would push it out of sight
            setattr(own, section.switch, section.title == self.title)
        if context.area:
            context.area.tag_redraw()
        return {"FINISHED"}


def state(context: Context) -> Any:
    return context.window_manager.muscle_rig_sidebar


_register_classes, _unregister_classes = bpy.utils.register_classes_factory((Sidebar, OpenSection))


def register() -> None:
    _register_classes()
    WindowManager.muscle_rig_sidebar = PointerProperty(type=Sidebar)


def unregister() -> None:
    del WindowManager.muscle_rig_sidebar
    _unregister_classes()
