"""A round trip through Blender's own FBX or glTF exporter and importer."""

import os
import subprocess
import sys
from pathlib import Path

import bpy


def round_trip(path):
    """Replace the open file by what comes back from `path`, which ends in .fbx or .glb."""
    blend = str(path.with_suffix(".blend"))
    bpy.ops.wm.save_as_mainfile(filepath=blend, copy=True)
    # In another process, because bpy 4.5 hangs at exit once the glTF add-on has run.
    subprocess.run([sys.executable, __file__, path], check=True, timeout=300)
    bpy.ops.wm.open_mainfile(filepath=blend)


def _convert(path):
    blend, kind = str(path.with_suffix(".blend")), {".fbx": "fbx", ".glb": "gltf"}[path.suffix]
    bpy.ops.wm.open_mainfile(filepath=blend)
    getattr(bpy.ops.export_scene, kind)(filepath=str(path))
    bpy.ops.wm.read_homefile(use_empty=True)
    getattr(bpy.ops.import_scene, kind)(filepath=str(path))
    bpy.ops.wm.save_as_mainfile(filepath=blend)


if __name__ == "__main__":
    _convert(Path(sys.argv[1]))
    os._exit(0)
