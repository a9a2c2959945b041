"""Movie plates: each frame is itself, and what the scene shows wrongly is named."""

from fractions import Fraction

import bpy
import av
import numpy as np
import pytest

from muscle_rig.core.errors import RigError
from muscle_rig.core.footage import movie
from muscle_rig.core.worker import movies
from muscle_rig.scene.footage.mismatches import mismatches
from muscle_rig.scene.footage.plate import Plate
from scene.footage.files import HEIGHT, WIDTH, add_camera, grey, linear

COUNT = 40
LEVELS = 30 + 5 * np.arange(COUNT)


def add_movie(scene, path, codec="libx264", rotation=0, pixel_aspect=1):
    """At 25 frames a second. Each is a little brighter, but for a red corner at the top left."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25)
        stream.width, stream.height = WIDTH, HEIGHT
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        if rotation:
            stream.set_display_rotation(rotation)
        for level in LEVELS:
            pixels = grey(level).astype(np.uint8)
            pixels[:32, :48] = 200, 40, 40
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    background, scene.render.fps = add_camera(scene), 25
    background.image, background.image_user.frame_duration = bpy.data.images.load(str(path)), COUNT
    background.image_user.frame_start, background.frame_method = 1, "STRETCH"
    return background


@pytest.mark.parametrize(("name", "codec"), [("a.mpg", "mpeg1video"), ("a.mp4", "libx264"), ("a.avi", "libx264")])
def test_each_frame_is_itself_in_any_order(scene, tmp_path, name, codec, monkeypatch):
    add_movie(scene, tmp_path / name, codec)
    plate, frames = Plate(scene), [1, 2, 3, 12, 13, 27, 26, 25, 14, 11, 1]
    assert [1 + np.abs(linear(LEVELS) - np.median(plate.colours(f))).argmin() for f in frames] == frames
    monkeypatch.setattr(movie, "_KEPT_PIXELS", 0)  # as if it were long
    here = movie.Movie(tmp_path / name)
    assert all((here.pixels(f, True) == plate.footage.movie.pixels(f, True)).all() for f in frames)


def test_one_worker_reads_a_movie_and_another_follows_if_it_crashes_or_retires(scene, tmp_path, started, monkeypatch):
    add_movie(scene, tmp_path / "a.mp4")
    colours = Plate(scene).colours(5)
    assert (Plate(scene).colours(5) == colours).all() and len(started) == 1
    started[0].kill()
    with pytest.raises(RigError, match="worker process stopped"):
        Plate(scene).colours(6)
    monkeypatch.setattr(movies, "_IDLE_SECONDS", 0.3)
    assert (Plate(scene).colours(5) == colours).all() and started[-1].wait(60) == 0
    assert (Plate(scene).colours(5) == colours).all() and len(started) >= 3


def test_a_turned_movie_is_read_as_blender_shows_it(scene, tmp_path):
    image = add_movie(scene, tmp_path / "a.mp4", rotation=90).image
    shown = np.reshape(image.pixels[:], (image.size[1], image.size[0], 4))[::-1, :, :3]
    assert np.abs(Plate(scene).colours(1) - linear(255 * shown)).mean() < 0.005


def test_another_frame_rate_is_named(scene, tmp_path):
    add_movie(scene, tmp_path / "a.mp4")
    assert not list(mismatches(Plate(scene)))
    scene.render.fps = 24
    [warning] = mismatches(Plate(scene))
    assert "too slowly" in warning and "Set the Frame Rate to 25." in warning


def test_a_stretch_is_named_unless_it_was_meant(scene, tmp_path):
    background = add_movie(scene, tmp_path / "a.mp4")
    scene.render.resolution_x = 2 * WIDTH
    [warning] = mismatches(Plate(scene))
    assert "100% too wide" in warning and f"Resolution to {WIDTH} x {HEIGHT}" in warning
    background.image.display_aspect = 2, 1
    assert not list(mismatches(Plate(scene)))


def test_the_remedy_suits_a_movie_whose_pixels_are_not_square(scene, tmp_path):
    add_movie(scene, tmp_path / "a.mp4", pixel_aspect=2)
    [warning] = mismatches(Plate(scene))
    assert f"Resolution to {2 * WIDTH} x {HEIGHT}" in warning
    scene.render.resolution_x = 2 * WIDTH
    assert not list(mismatches(Plate(scene)))
