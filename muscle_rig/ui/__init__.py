"""The sidebar tab and the menu. They only draw and call operators."""

import bpy

from . import face_panel, main_panel, menu, muscles_panel, settings_panels

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (*main_panel.CLASSES, *face_panel.CLASSES, *settings_panels.CLASSES, *muscles_panel.CLASSES, menu.Menu)
)


def register() -> None:
    _register_classes()
    bpy.types.VIEW3D_MT_object.append(menu.draw_entry)


def unregister() -> None:
    bpy.types.VIEW3D_MT_object.remove(menu.draw_entry)
    _unregister_classes()
