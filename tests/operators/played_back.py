"""Export the open file, import that into a Blender without the add-on, and say where the vertices are."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
import numpy as np


def played_back(path, name, frames, **settings):
    """The named mesh in the world, in mm, (F, V, 3). The path's suffix gives the format; a .blend is just opened."""
    bpy.ops.wm.save_as_mainfile(filepath=str(path.with_suffix(".blend")), copy=True)
    np.savez(path.with_suffix(".npz"), frames=list(frames), **settings)
    # Not where the tests write under Wine: the USD of the Windows bpy opens no path outside the code page.
    with TemporaryDirectory(dir=os.environ.get("TEMP")) as folder:
        subprocess.run([sys.executable, "-I", __file__, path, name, folder], check=True, timeout=300)
    return np.load(path.with_suffix(".npy"))


def _convert(path, settings):
    operators = {
        ".glb": (bpy.ops.export_scene.gltf, bpy.ops.import_scene.gltf, {}),
        ".fbx": (bpy.ops.export_scene.fbx, bpy.ops.import_scene.fbx, {"anim_offset": 0}),
        ".abc": (bpy.ops.wm.alembic_export, bpy.ops.wm.alembic_import, {}),
        ".usdc": (bpy.ops.wm.usd_export, bpy.ops.wm.usd_import, {}),
    }
    export, bring_in, options = operators[path.suffix]
    export(filepath=str(path), **settings)
    bpy.ops.wm.read_homefile(use_empty=True)
    bring_in(filepath=str(path), **options)


def _positions(name, frame):
    bpy.context.scene.frame_set(frame)
    obj = next(obj for obj in bpy.data.objects if obj.type == "MESH" and obj.name.startswith(name))
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return [1000 * (shown.matrix_world @ vertex.co) for vertex in shown.data.vertices]


if __name__ == "__main__":
    path = Path(sys.argv[1])
    settings = {key: value.tolist() for key, value in np.load(path.with_suffix(".npz")).items()}
    frames = settings.pop("frames")
    bpy.ops.wm.open_mainfile(filepath=str(path.with_suffix(".blend")), use_scripts=False)
    if path.suffix != ".blend":
        _convert(Path(sys.argv[3], path.name), settings)
    np.save(path.with_suffix(".npy"), [_positions(sys.argv[2], frame) for frame in frames])
    os._exit(0)  # bpy 4.5 hangs at exit once the glTF add-on has run
