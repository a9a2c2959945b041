import wave
from contextlib import closing

import av
import numpy as np
import pytest

from muscle_rig.core.errors import RigError
from muscle_rig.core.video.movie import Movie
from sample_scenes.videos import write_video

# Four greys, so that each of the eight ways to turn it looks different.
UPRIGHT = np.kron([[20, 90], [160, 230]], np.ones((48, 32)))[..., None].repeat(3, 2)


def shown(path, is_mirrored=False):
    with closing(Movie(path, is_mirrored)) as movie:
        return [(still.seconds, 255 * still.whole(round(still.size.max()))[0]) for still in movie.stills()]


@pytest.mark.parametrize("hflip", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_phones_turned_file_is_shown_upright(tmp_path, quarters, hflip):
    stored = np.rot90(UPRIGHT[:, ::-1] if hflip else UPRIGHT, -quarters)
    path = write_video(tmp_path / "a.mov", [stored], [0], degrees=90 * quarters, hflip=hflip)
    assert np.abs(shown(path)[0][1] - UPRIGHT).mean() < 3
    assert np.abs(shown(path, is_mirrored=True)[0][1] - UPRIGHT[:, ::-1]).mean() < 3


@pytest.mark.parametrize(
    ("name", "codec", "times"),
    [
        ("a.mpg", "mpeg1video", np.arange(20) / 25),
        ("a.mov", "libx265", np.cumsum([0, *[1 / 30, 1 / 15, 1 / 60, 1 / 30] * 4])),
    ],
)
def test_each_frame_is_itself_at_its_own_time(tmp_path, name, codec, times):
    greys = 20 + 10 * np.arange(len(times))
    stills = shown(write_video(tmp_path / name, [0 * UPRIGHT + grey for grey in greys], times, codec))
    np.testing.assert_allclose([seconds for seconds, _ in stills], times, atol=1e-3)
    np.testing.assert_allclose([picture.mean() for _, picture in stills], greys, atol=4)


def test_wide_pixels_are_made_square(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        stream = file.add_stream("libx264", 25, width=32, height=96)
        stream.codec_context.sample_aspect_ratio = 2
        file.mux([*stream.encode(av.VideoFrame.from_ndarray(UPRIGHT[:, ::2].astype(np.uint8))), *stream.encode()])
    assert np.abs(shown(tmp_path / "a.mp4")[0][1] - UPRIGHT).mean() < 4


def test_the_nearest_frames_are_picked(tmp_path):
    with closing(Movie(write_video(tmp_path / "a.mp4", [UPRIGHT] * 4, [0, 0.1, 0.2, 0.5]))) as movie:
        assert [still.seconds for still in movie.stills_at([0.04, 0.06, 0.07, 0.4, 9])] == [0, 0.1, 0.1, 0.5, 0.5]


def test_what_is_no_video_is_refused_by_its_cause(tmp_path):
    with wave.open(str(tmp_path / "sound.wav"), "w") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))
    (tmp_path / "empty.mp4").touch()
    write_video(tmp_path / "other.mp4", [UPRIGHT], [0])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    causes = {"sound.wav": "holds no video", "empty.mp4": "damaged", "list.mp4": "not a video", "x": "no file"}
    for name, cause in causes.items():
        with pytest.raises(RigError, match=cause):
            Movie(tmp_path / name)
