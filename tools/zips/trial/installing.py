"""Install and enable the zip that is named, as dragging it into Blender does."""

import sys
from importlib.util import find_spec

import bpy
import addon_utils

PACKAGE = "bl_ext.user_default.muscle_rig"

assert not any(map(find_spec, ("muscle_rig", "scipy", "numba", "av"))), "This Blender is not clean."
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
assert PACKAGE in bpy.context.preferences.addons, "The extension was not enabled."
addon_utils.disable(PACKAGE)  # the bpy module does not exit cleanly with an extension enabled
