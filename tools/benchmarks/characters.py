"""Build at Normal for the shared characters, each beside the ICT face. It includes trying the keys."""

from typing import Any

import bpy

from sample_scenes.before_and_after import empty_scene_with_add_on
from sample_scenes.objects import activate
from tools import shared_data
from tools.benchmarks.common import add_face, timed

FILES = {
    "Game avatar": "characters/valid/Black_F_1_Casual.blend",
    "Avatar by bones": "bone_characters/rocketbox/Male_Adult_01.fbx",
    "Cartoon": "characters/godette/godette.vrm",
    "Bare scan": "james_scan/james.obj",
}


def opened(name: str) -> Any:
    """The mesh with the most keys, else the largest, without animation."""
    path = shared_data.DATA / name
    if path.suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path))
    elif path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path), use_anim=False)
    elif path.suffix == ".obj":
        bpy.ops.wm.obj_import(filepath=str(path))
    else:
        bpy.ops.import_scene.gltf(filepath=str(path), guess_original_bind_pose=False)
    meshes = [obj for obj in bpy.context.view_layer.objects if obj.type == "MESH"]
    for owner in filter(None, [*bpy.context.scene.objects, *(obj.data.shape_keys for obj in meshes)]):
        owner.animation_data_clear()
    return max(meshes, key=lambda obj: (len(getattr(obj.data.shape_keys, "key_blocks", ())), len(obj.data.vertices)))


def main() -> None:
    seconds = {}
    for name in "To compile", "ICT", *FILES:
        with empty_scene_with_add_on():
            activate(opened(FILES[name]) if name in FILES else add_face(shared_data.ict()))
            seconds[name] = timed(lambda: bpy.ops.muscle_rig.build(quality="NORMAL"))[1]
    for name in "ICT", *FILES:
        print(f"{name}: {seconds[name]:.1f} s, {seconds[name] / seconds['ICT']:.2f} times ICT's")


if __name__ == "__main__":
    main()
