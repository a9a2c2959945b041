"""A short performance on the sample face. Leaves build/performance.blend and build/performance.png."""

from .before_and_after import compare, empty_scene_with_add_on
from .objects import animate
from .sample_face import LIPS, WHOLE_FACE, add_sample_face


def both(name: str, weight: float) -> dict[str, float]:
    return {f"{name}Left": weight, f"{name}Right": weight}


MOMENTS = {
    8: ("Smile", {**both("mouthSmile", 0.8), **both("mouthUpperUp", 0.3), **both("cheekSquint", 0.4), "jawOpen": 0.1}),
    16: ("Pucker", {"mouthPucker": 1.0, "mouthFunnel": 0.5, "browInnerUp": 0.6}),
    24: ("Pressed lips and a blink", {"jawOpen": 0.25, "mouthClose": 0.5, **both("eyeBlink", 1.0)}),
    32: ("Open jaw", {"jawOpen": 0.6, **both("mouthStretch", 0.5), **both("browOuterUp", 0.6)}),
}
LAST_FRAME = 40


def main() -> None:
    with empty_scene_with_add_on() as scene:
        scene.frame_end = LAST_FRAME
        face = add_sample_face()
        animate(face, {1: {}, **{frame: pose for frame, (_, pose) in MOMENTS.items()}, LAST_FRAME: {}})
        compare("performance", face, (WHOLE_FACE, LIPS), {frame: label for frame, (label, _) in MOMENTS.items()})


if __name__ == "__main__":
    main()
