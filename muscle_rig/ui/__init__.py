"""The sidebar tab, the menu and the command line. They only draw and call operators."""

import bpy

from ..scene import plate_overlay
from . import (
    bake_panel,
    capture_panel,
    command_line,
    face_panel,
    footage_panel,
    main_panel,
    menu,
    muscles_panel,
    scan_panel,
    settings_panels,
    transfer_panel,
    views_panel,
)

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        *main_panel.CLASSES,
        *face_panel.CLASSES,
        *settings_panels.CLASSES,
        *views_panel.CLASSES,
        *muscles_panel.CLASSES,
        *capture_panel.CLASSES,
        *scan_panel.CLASSES,
        *footage_panel.CLASSES,
        *bake_panel.CLASSES,
        menu.Menu,
    )
)


def register() -> None:
    _register_classes()
    bpy.types.VIEW3D_MT_object.append(menu.draw_entry)
    bpy.types.VIEW3D_MT_mesh_add.append(menu.draw_sample_face)
    plate_overlay.register()
    command_line.register()
    transfer_panel.register()


def unregister() -> None:
    transfer_panel.unregister()
    command_line.unregister()
    plate_overlay.unregister()
    bpy.types.VIEW3D_MT_object.remove(menu.draw_entry)
    bpy.types.VIEW3D_MT_mesh_add.remove(menu.draw_sample_face)
    _unregister_classes()
