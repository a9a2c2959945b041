"""Two sample faces touch in four ways. Leaves build/touching.blend, and docs/images/touching.jpg."""

from typing import NamedTuple

import bpy
import numpy as np

from .before_and_after import BUILD, empty_scene_with_add_on, save_scene
from .objects import activate, animate
from .sample_face import add_sample_face
from .sheet import tiled
from .studio import Shot, render, set_stage

PICTURE = BUILD.parent / "docs" / "images" / "touching.jpg"
DARKER = (0.62, 0.55, 0.5, 1)
BLINK = {"eyeBlinkLeft": 0.9, "eyeBlinkRight": 0.9}
PUCKER, SMILE = BLINK | {"mouthPucker": 0.8}, {"mouthSmileLeft": 0.7, "mouthSmileRight": 0.7}


class Pose(NamedTuple):
    keys: dict[str, float]
    place: tuple[float, float, float]  # mm
    turn: tuple[float, float, float]  # degrees


# A frame for each: the first face, the second, and the view.
MOMENTS = {
    "A kiss": (
        Pose(PUCKER, (-37.5, 28.3, 63.5), (-6, 24, 90)),
        Pose(PUCKER, (43, -28.3, 63.5), (-6, 24, -90)),
        Shot((0.003, 0, 0.008), 0.09),
    ),
    "Cheek to cheek": (
        Pose(SMILE, (-51, 0, 49.5), (0, -8, 22)),
        Pose(SMILE, (51, 0, 49.5), (0, 8, -22)),
        Shot((0, 0, 0.01), 0.17),
    ),
    "A kiss on the cheek": (
        Pose(SMILE, (-31.1, -34, 55), (0, 0, 35)),
        Pose(PUCKER, (59, 0, 62.7), (-15, 0, -90)),
        Shot((0, 0, 0.012), 0.12),
    ),
    "Nose to nose": (
        Pose(BLINK, (-38.5, 0, 73), (0, 0, 90)),
        Pose(BLINK, (38.5, 0, 73), (0, 0, -90)),
        Shot((0, 0, 0.028), 0.09),
    ),
}


def act(face: bpy.types.Object, poses: list[Pose]) -> None:
    animate(face, {frame: pose.keys for frame, pose in enumerate(poses, 1)})
    for frame, pose in enumerate(poses, 1):
        face.location, face.rotation_euler = np.divide(pose.place, 1000), np.radians(pose.turn)
        face.keyframe_insert("location", frame=frame)
        face.keyframe_insert("rotation_euler", frame=frame)


def darken(face: bpy.types.Object) -> None:
    skin = face.data.materials[0] = face.data.materials[0].copy()
    for stop in next(node for node in skin.node_tree.nodes if node.type == "VALTORGB").color_ramp.elements:
        stop.color = np.multiply(stop.color, DARKER)


def main() -> None:
    with empty_scene_with_add_on() as scene:
        scene.frame_end = len(MOMENTS)
        first = add_sample_face()
        activate(first)
        first.muscle_rig.preset = "LIVING"
        first.muscle_rig.inertia = first.muscle_rig.sticky_lips = first.muscle_rig.wrinkles = 0  # these are stills
        bpy.ops.muscle_rig.build(quality="NORMAL")
        bpy.ops.object.duplicate()
        faces = first, bpy.context.object
        darken(faces[1])
        act(faces[0], [pose for pose, _, _ in MOMENTS.values()])
        act(faces[1], [pose for _, pose, _ in MOMENTS.values()])
        bpy.ops.muscle_rig.simulate_shot()

        set_stage(346)
        pictures = []
        for frame, (name, (*_, shot)) in enumerate(MOMENTS.items(), 1):
            for influence, label in enumerate(("plain keys", "simulated")):
                for face in faces:
                    face.muscle_rig.influence = influence
                pictures.append((f"{name}: {label}", render(shot, [frame])[0]))
        tiled(pictures, 4).save(PICTURE, quality=85)
        save_scene("touching", MOMENTS["A kiss"][2], 1)


if __name__ == "__main__":
    main()
