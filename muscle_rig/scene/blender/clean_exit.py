"""Keeps the bpy module of Blender 4.2 from crashing as Python exits, which would hide a script's exit code.

It shuts Blender down when it is freed. But it never lets go of a property's callback, whose globals lead back to it.
"""

import atexit
import sys

import bpy


def arrange(package: str) -> None:
    if bpy.app.version < (4, 5) and not bpy.app.binary_path:
        atexit.unregister(_clear_globals)
        atexit.register(_clear_globals, package)


def _clear_globals(package: str) -> None:
    for names in [vars(module) for name, module in sys.modules.items() if name.startswith(f"{package}.")]:
        names.clear()
