"""What a render engine is given."""

import bpy
import numpy as np

from characters import local


def rendered(obj, frame, subframes=()):
    """The vertices in the object's space, in mm; with subframes, at each of them in turn, as for motion blur."""
    seen = []

    class Reader(bpy.types.RenderEngine):
        bl_idname = bl_label = "READER"

        def render(self, depsgraph):
            for time in np.add(frame, subframes or [0]):
                if subframes:
                    self.frame_set(int(time // 1), time % 1)
                seen.append(1000 * local(obj.evaluated_get(depsgraph)))

    scene, engine = bpy.context.scene, bpy.context.scene.render.engine
    scene.camera = scene.camera or bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    bpy.utils.register_class(Reader)
    try:
        scene.render.engine, scene.render.resolution_percentage, scene.frame_current = "READER", 1, frame
        bpy.ops.render.render()
    finally:
        scene.render.engine = engine
        bpy.utils.unregister_class(Reader)
    return seen if subframes else seen[0]


def rendered_correction(obj, frame, subframes=()):
    """What the modifier adds to that."""
    corrected, modifier = rendered(obj, frame, subframes), next(m for m in obj.modifiers if m.type == "NODES")
    modifier.show_render = False
    plain = rendered(obj, frame, subframes)
    modifier.show_render = True
    return np.subtract(corrected, plain)
