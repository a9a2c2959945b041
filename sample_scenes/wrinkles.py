"""Close-ups of the sample face's wrinkles, young and old. They need a rig, but no simulated frame."""

import argparse
from pathlib import Path

import bpy
from PIL.Image import Image

from . import sample_face, studio
from .before_and_after import empty_scene_with_add_on
from .objects import animate
from .sheet import labelled_sheet

AGES = 25, 70
_BROW, _EYE = studio.Shot((0.006, -0.005, 0.02), 0.125, yaw=18), studio.Shot((0.022, 0, -0.03), 0.135, yaw=32)


def _both(**weights: float) -> dict[str, float]:
    return {name + side: weight for name, weight in weights.items() for side in ("Left", "Right")}


POSES = {
    "Raised brows": (_both(browOuterUp=0.9) | {"browInnerUp": 0.9}, _BROW),
    "Frown": (_both(browDown=0.8, noseSneer=0.7), _BROW),
    "Smile": (_both(mouthSmile=0.6, cheekSquint=0.8, eyeSquint=0.6), _EYE),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, nargs="?", default=Path("build/wrinkles.jpg"))
    picture = parser.parse_args().picture
    with empty_scene_with_add_on():
        face = sample_face.add_sample_face()
        sample_face.draw_brows(face)
        animate(face, {frame: pose for frame, (pose, _) in enumerate(POSES.values(), 1)})
        face.muscle_rig.preset = "LIVING"
        bpy.ops.muscle_rig.build(quality="DRAFT")
        bpy.ops.muscle_rig.add_wrinkle_bump()
        studio.set_stage(pixels=440)
        columns: list[tuple[str, list[Image]]] = [(name, []) for name in POSES]
        for face.muscle_rig.age in AGES:
            for frame, ((_, pictures), (_, shot)) in enumerate(zip(columns, POSES.values()), 1):
                pictures += studio.render(shot, [frame])
    picture.parent.mkdir(parents=True, exist_ok=True)
    labelled_sheet(columns, [f"At {age}" for age in AGES]).save(picture, quality=88)


if __name__ == "__main__":
    main()
