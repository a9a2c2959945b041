"""`python -m muscle_rig`: the command line, on the bpy module."""

import sys

import bpy

from . import register, unregister

if __name__ == "__main__":
    # On Windows a log is written in the code page, which lacks most of the letters that a name may have.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    bpy.ops.wm.read_factory_settings(use_empty=True)
    register()
    from .ui.command_line.program import main

    try:
        sys.exit(main(sys.argv[1:], "python -m muscle_rig"))
    finally:
        unregister()  # bpy 4.5 hangs at exit if an operator is left registered
