"""A broad, finer head without keys gets the sample face's, and a rig. Leaves build/transfer.blend and .png."""

import bpy
import numpy as np

from muscle_rig.scene.blender.meshes import vertices

from .before_and_after import compare, empty_scene_with_add_on
from .objects import animate
from .performance import MOMENTS
from .sample_face import LIPS, WHOLE_FACE, add_sample_face


def add_bare_head() -> bpy.types.Object:
    """Other proportions and other vertices: subdivided, and bent out of shape."""
    head = add_sample_face()
    head.name = "Bare Head"
    head.shape_key_clear()
    bpy.ops.object.modifier_apply(modifier="Subdivision")
    x, y, z = vertices(head.data).T
    nose = np.exp(-((x / 0.018) ** 2) - ((z + 0.03) / 0.016) ** 2) * (y < 0)
    head.data.vertices.foreach_set("co", np.c_[x * (1.08 - 1.5 * z), y - 0.008 * nose, 0.92 * z].ravel())
    head.data.update()
    return head


def main() -> None:
    with empty_scene_with_add_on() as scene:
        head, scene.frame_end = add_bare_head(), len(MOMENTS)
        bpy.ops.muscle_rig.transfer()
        moments = dict(enumerate(MOMENTS.values(), 1))
        animate(head, {frame: pose for frame, (_, pose) in moments.items()})
        compare("transfer", head, (WHOLE_FACE, LIPS), {frame: label for frame, (label, _) in moments.items()})


if __name__ == "__main__":
    main()
