"""A fingertip presses the sample face's cheek and then its lips. Leaves build/prop.blend and build/prop.png."""

import bpy
from mathutils import Vector

from muscle_rig.scene.sample.finger import add_finger

from .before_and_after import compare, empty_scene_with_add_on
from .sample_face import add_sample_face
from .studio import Shot

CLEARANCE = 0.012
# By frame: a label, a point under the skin, the direction from it to the finger, and how deep the finger presses.
PRESSES = {
    8: ("Finger on the cheek", (0.036, 0.004, -0.058), (0.8, -0.6, -0.15), 0.006),
    22: ("Finger on the lips", (0.004, -0.03, -0.073), (0.35, -1, -0.25), 0.004),
}
FRAMES_TO_PRESS = 6
SHOTS = (
    Shot(target=(0.012, -0.01, -0.05), width=0.15, yaw=-8),
    Shot(target=(0.018, -0.015, -0.064), width=0.1, yaw=22, pitch=5, hidden="Finger"),
)


def animate_presses(finger: bpy.types.Object, face: bpy.types.Object) -> None:
    for frame, (_, under_skin, direction, depth) in PRESSES.items():
        outward = Vector(direction).normalized()
        _, touch, _, _ = face.ray_cast(Vector(under_skin) + outward, -outward)
        finger.rotation_euler = outward.to_track_quat("Z", "Y").to_euler("XYZ", finger.rotation_euler)
        for offset, height in ((-FRAMES_TO_PRESS, CLEARANCE), (0, -depth), (FRAMES_TO_PRESS, CLEARANCE)):
            finger.location = touch + height * outward
            finger.keyframe_insert("location", frame=frame + offset)
            finger.keyframe_insert("rotation_euler", frame=frame + offset)


def main() -> None:
    with empty_scene_with_add_on() as scene:
        scene.frame_end = max(PRESSES) + FRAMES_TO_PRESS
        face = add_sample_face()
        props = bpy.data.collections.new("Props")
        scene.collection.children.link(props)
        animate_presses(add_finger(props), face)
        face.muscle_rig.colliders = props
        compare("prop", face, SHOTS, {frame: label for frame, (label, *_) in PRESSES.items()})


if __name__ == "__main__":
    main()
