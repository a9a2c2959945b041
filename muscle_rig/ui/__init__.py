"""The sidebar tab."""

import bpy

register, unregister = bpy.utils.register_classes_factory(())
