"""The sample face's X-ray as a plate from an atlas. Leaves build/anatomy.blend and build/anatomy.png."""

import bpy

from .before_and_after import BUILD, empty_scene_with_add_on
from .objects import animate
from .performance import both
from .sample_face import add_sample_face
from .sheet import labelled_sheet
from .studio import Shot, aim, render, set_stage

REST, SMILE, GAPE = 1, 10, 20
POSES: dict[int, dict[str, float]] = {
    REST: {},
    SMILE: {**both("mouthSmile", 0.8), **both("mouthUpperUp", 0.4), **both("cheekSquint", 0.5), "jawOpen": 0.15},
    GAPE: {"jawOpen": 0.7, "browInnerUp": 0.8, **both("browOuterUp", 0.6)},
}
VIEWS = {"Front": 0, "Three-quarter": -35, "Side": -90}
# A heading, a frame, and the object to leave out.
COLUMNS = ("Skull", REST, "Muscles"), ("At rest", REST, ""), ("Smile", SMILE, ""), ("Open jaw", GAPE, "")


def whole_head(yaw: float, hidden: str = "") -> Shot:
    return Shot(target=(0, 0.06, -0.01), width=0.275, yaw=yaw, hidden=hidden)


def show_x_ray() -> None:
    """Add the sample face, and leave only its anatomy to be rendered. That needs no simulation."""
    face = add_sample_face()
    animate(face, POSES)
    print("Building the rig.", flush=True)
    bpy.ops.muscle_rig.build(quality="NORMAL")
    bpy.ops.muscle_rig.precompute()
    bpy.ops.muscle_rig.show_anatomy()
    face.hide_render = True


def main() -> None:
    with empty_scene_with_add_on() as scene:
        scene.frame_end = GAPE
        show_x_ray()
        set_stage(pixels=500)
        BUILD.mkdir(exist_ok=True)
        blend, picture = BUILD / "anatomy.blend", BUILD / "anatomy.png"
        aim(whole_head(VIEWS["Three-quarter"]))
        bpy.ops.wm.save_as_mainfile(filepath=str(blend), compress=True)
        print("Rendering.", flush=True)
        columns = [
            (heading, [render(whole_head(yaw, hidden), [frame])[0] for yaw in VIEWS.values()])
            for heading, frame, hidden in COLUMNS
        ]
        labelled_sheet(columns, list(VIEWS)).save(picture)
        print(f"Wrote {blend} and {picture}", flush=True)


if __name__ == "__main__":
    main()
