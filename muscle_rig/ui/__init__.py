"""The sidebar tab, the menu and the command line. They only draw and call operators."""

import bpy

from . import capture, menu, muscles, navigation, roto, scan, settings, sidebar, timeline, transfer, warnings
from .command_line import program as command_line

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        capture.GainList,
        muscles.MuscleList,
        scan.ControlList,
        settings.SculptList,
        sidebar.MainPanel,
        warnings.WarningsPanel,
        roto.DrawingPanel,
        menu.Menu,
    )
)
_PARTS = navigation, command_line, transfer, timeline


def register() -> None:
    _register_classes()
    bpy.types.VIEW3D_MT_object.append(menu.draw_entry)
    bpy.types.VIEW3D_MT_mesh_add.append(menu.draw_sample_face)
    for part in _PARTS:
        part.register()


def unregister() -> None:
    for part in reversed(_PARTS):
        part.unregister()
    bpy.types.VIEW3D_MT_object.remove(menu.draw_entry)
    bpy.types.VIEW3D_MT_mesh_add.remove(menu.draw_sample_face)
    _unregister_classes()
