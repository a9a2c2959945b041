import bpy
import numpy as np
import pytest

from muscle_rig.core.errors import RigError
from muscle_rig.scene.footage.plate import Plate
from scene.footage.files import add_camera, add_sequence, add_still, grey, linear, write_picture

LEVELS = [40, 80, 120, 160, 200]


def level_at(scene, frame):
    return LEVELS[np.abs(linear(LEVELS) - Plate(scene).picture(frame).colours.mean()).argmin()]


def write_movie(folder, fps, fps_base=1.0):
    scene = bpy.data.scenes.new("Edit")
    for frame, level in enumerate(LEVELS, 1):
        path = write_picture(folder / f"{frame}.png", grey(level))
        scene.sequence_editor_create().strips.new_image("Grey", path, 1, frame)
    render = scene.render
    render.resolution_x, render.resolution_y, render.fps, render.fps_base = 160, 120, fps, fps_base
    if bpy.app.version >= (5, 0):
        render.image_settings.media_type = "VIDEO"
    render.image_settings.file_format, render.ffmpeg.format, render.ffmpeg.codec = "FFMPEG", "MPEG4", "H264"
    scene.view_settings.view_transform = "Standard"
    render.filepath, scene.frame_end = str(folder / "movie.mp4"), len(LEVELS)
    with bpy.context.temp_override(scene=scene):
        bpy.ops.render.render(animation=True)
    bpy.data.scenes.remove(scene)
    return str(folder / "movie.mp4")


def test_a_still_gives_its_own_pixels_in_linear_light(scene, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (120, 160, 3))
    image = add_still(scene, tmp_path, pixels).image
    before = (image.filepath, image.file_format, len(bpy.data.images), len(bpy.data.scenes))
    picture = Plate(scene).picture(7)
    assert picture.covered.all()
    np.testing.assert_allclose(picture.colours, linear(pixels), atol=1e-3)
    assert (image.filepath, image.file_format, len(bpy.data.images), len(bpy.data.scenes)) == before


@pytest.mark.parametrize(("space", "power"), [("Non-Color", 1), ("Linear Rec.709", 1), ("Rec.1886", 2.4)])
@pytest.mark.parametrize("source", ["FILE", "SEQUENCE"])
def test_the_colour_space_is_respected(scene, tmp_path, source, space, power):
    image = add_sequence(scene, tmp_path, [grey(100)]).image
    image.source, image.colorspace_settings.name = source, space
    assert Plate(scene).picture(1).colours.mean() == pytest.approx((100 / 255) ** power, abs=1e-3)


def test_a_packed_still_needs_no_file(scene, tmp_path):
    add_still(scene, tmp_path, grey(120)).image.pack()
    (tmp_path / "still.png").unlink()
    assert level_at(scene, 1) == 120


def test_a_sequence_follows_its_start_offset_and_cycle(scene, tmp_path):
    user = add_sequence(scene, tmp_path, [grey(level) for level in LEVELS], first=1001).image_user
    user.frame_start, user.frame_offset, user.frame_duration = 10, 1001, 3
    assert [level_at(scene, frame) for frame in (10, 11, 12)] == [80, 120, 160]
    with pytest.raises(RigError, match="does not reach frame 13"):
        level_at(scene, 13)
    user.use_cyclic = True
    assert [level_at(scene, frame) for frame in (9, 13)] == [160, 80]


def test_a_clip_of_pictures_starts_at_its_first_file(scene, tmp_path):
    background = add_sequence(scene, tmp_path, [grey(level) for level in LEVELS], first=1001)
    background.source, background.clip = "MOVIE_CLIP", bpy.data.movieclips.load(background.image.filepath)
    background.clip.frame_start, background.clip.frame_offset = 10, 1
    assert [level_at(scene, frame) for frame in (10, 13)] == [80, 200]


@pytest.mark.parametrize(("as_clip", "fps"), [(True, (60, 1.0)), (False, (30, 1.001)), (True, (12, 1.0))])
def test_a_movie_gives_one_frame_for_each_of_the_scene(scene, tmp_path, as_clip, fps):
    path, background = write_movie(tmp_path, *fps), add_camera(scene)
    if as_clip:
        background.source, background.clip = "MOVIE_CLIP", bpy.data.movieclips.load(path)
    else:
        background.image, background.image_user.frame_duration = bpy.data.images.load(path), 9
    timing = background.clip or background.image_user
    timing.frame_start, timing.frame_offset = 10, 1
    got = [Plate(scene).picture(frame).colours.mean() for frame in range(10, 14)]
    np.testing.assert_allclose(got, linear(LEVELS[1:]), rtol=0.08)
    with pytest.raises(RigError, match="does not reach frame 14"):
        level_at(scene, 14)
    (background.clip or background.image).colorspace_settings.name = "Linear Rec.709"
    assert Plate(scene).picture(11).colours.mean() == pytest.approx(120 / 255, rel=0.05)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(b""), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:60]), "is damaged"),
        (lambda path: write_picture(path, grey(80, (80, 60))), "is 80 x 60"),
    ],
)
def test_a_bad_frame_is_named_and_spoils_no_other(scene, tmp_path, spoil, message):
    add_sequence(scene, tmp_path, [grey(level) for level in LEVELS])
    spoil(tmp_path / "take2_0002.png")
    scene.frame_current = 2
    with pytest.raises(RigError, match=f"Frame 2 of the plate.* {message}"):
        level_at(scene, 2)
    assert level_at(scene, 3) == 120
    assert (len(bpy.data.images), len(bpy.data.scenes)) == (1, 1)


def test_no_camera_and_no_background_are_refused(scene):
    with pytest.raises(RigError, match="no camera"):
        Plate(scene)
    add_camera(scene)
    with pytest.raises(RigError, match="has no plate"):
        Plate(scene)
    scene.camera.data.type = "ORTHO"
    with pytest.raises(RigError, match="not a perspective camera"):
        Plate(scene)
