"""A folder a feature. An operator reads the scene, calls the core and writes the scene; none imports another."""

from importlib import import_module
from pkgutil import walk_packages

import bpy

_MODULES = [import_module(module.name) for module in walk_packages(__path__, f"{__name__}.")]
_OPERATORS = [
    kind
    for module in _MODULES
    for kind in vars(module).values()
    if isinstance(kind, type) and kind.__module__ == module.__name__ and "bl_idname" in vars(kind)
]
register, unregister = bpy.utils.register_classes_factory(_OPERATORS)
