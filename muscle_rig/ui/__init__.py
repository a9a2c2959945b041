"""The sidebar tab, the menu and the command line. They only draw and call operators."""

import bpy

from . import (
    bake,
    capture,
    face,
    footage,
    menu,
    muscles,
    overlays,
    scan,
    settings,
    simulation,
    skin,
    timeline,
    tissue,
    transfer,
    video,
)
from .command_line import program as command_line

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        *simulation.CLASSES,
        *tissue.CLASSES,
        *skin.CLASSES,
        *face.CLASSES,
        *settings.CLASSES,
        *overlays.CLASSES,
        *muscles.CLASSES,
        *video.CLASSES,
        *capture.CLASSES,
        *scan.CLASSES,
        *footage.CLASSES,
        *bake.CLASSES,
        menu.Menu,
    )
)


def register() -> None:
    _register_classes()
    bpy.types.VIEW3D_MT_object.append(menu.draw_entry)
    bpy.types.VIEW3D_MT_mesh_add.append(menu.draw_sample_face)
    command_line.register()
    transfer.register()
    timeline.register()


def unregister() -> None:
    timeline.unregister()
    transfer.unregister()
    command_line.unregister()
    bpy.types.VIEW3D_MT_object.remove(menu.draw_entry)
    bpy.types.VIEW3D_MT_mesh_add.remove(menu.draw_sample_face)
    _unregister_classes()
