"""Capture files as apps write them and as people save them again."""

import numpy as np
import pytest

from muscle_rig.core.capture import table
from muscle_rig.core.capture.matching import match_keys
from muscle_rig.core.capture.responses import measure_response, solve_controls
from muscle_rig.core.capture.take import read_take
from muscle_rig.core.errors import RigError
from muscle_rig.core.progress import finish

PLAIN = "time,jawOpen,blink\n0,0.25,1\n0.5,0.75,0\n1,0.5,0.5\n"


@pytest.fixture
def read(tmp_path):
    def read(text, fps=24, rate=0, encoding="utf-8"):
        (tmp_path / "take.csv").write_bytes(text.encode(encoding))
        return finish(read_take(tmp_path / "take.csv", fps, rate))

    return read


def timecodes(counts, rate, header="Timecode,BlendShapeCount,JawOpen", cells="61,0.5"):
    seconds, frames = np.divmod(counts, rate)
    rows = (f"{s // 3600 % 24:02}:{s // 60 % 60:02}:{s % 60:02}:{f:02}.250,{cells}" for s, f in zip(seconds, frames))
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t"),
        "Take 3, time\n\n" + PLAIN.replace("\n", ",\n,,,\n") + "# the end\n",
        '"jawOpen", "Time (ms)", "blink"\n0.25, 2000, 1\n0.75, 2500, 0\n0.5, 3000, 0.5',
        "FRAME,jawOpen,blink\n1001,0.25,1\n1013,0.75,0\n1025,0.5,0.5",
        "frame,time,jawOpen,blink\n1,0:59.5,0.25,1\n2,1:00,0.75,0\n3,1:00.5,0.5,0.5",
        ",timeCode,jawOpen,blink\n0,0,0.25,1\n1,0.5,0.75,0\n2,1,0.5,0.5",
    ],
)
def test_every_way_of_saving_a_table_gives_the_same_take(read, text):
    take = read(text)
    assert (take.names, take.seconds.tolist(), take.flaws) == (["jawOpen", "blink"], [0, 0.5, 1], {})
    assert take.values.tolist() == [[0.25, 1], [0.75, 0], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("jawOpen,blink\n0,1", "no header"),
        ("time,jawOpen\n", "no row"),
        (PLAIN.replace("0.75", "NaN"), 'Line 3 has "NaN".* under "jawOpen"'),
        (PLAIN.replace("0.75", ""), 'Line 3 has nothing under "jawOpen"'),
        (PLAIN.replace("0.75", "0,75"), "Line 3 has more cells"),
        (PLAIN.replace("\n0,", "\n#DIV/0!,"), "Line 2 has the time"),
        (PLAIN + "0.2,0,0", "Line 5 .* earlier than the row above"),
        (PLAIN.replace("\n0.5,", "\n0,"), "more digits"),
        ("time,jawOpen\n0,0\n33,1\n67,0", r"Time \(ms\)"),
        ('frame,jawOpen\n"1,001",0\n"1,002",1', "not a whole frame"),
        ("timecode,jawOpen\n00:00:00:01,0\n00:00:00:02,1", "Set Rate"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(RigError, match=f'"take.csv" was not imported.*{message}'):
        read(text).channel([0])


def test_other_encodings_and_large_files_are_refused(read, monkeypatch):
    with pytest.raises(RigError, match="UTF-8"):
        read(PLAIN, encoding="utf-16")
    monkeypatch.setattr(table, "MAX_BYTES", 20)
    with pytest.raises(RigError, match="the limit"):
        read(PLAIN)


def test_text_matters_only_in_a_column_that_is_used(read):
    assert read("time,note,jawOpen\n0,slate,0.5\n1,,1").channel([1]).tolist() == [0.5, 1]


@pytest.mark.parametrize(("rate", "step"), [(60, 1), (60, 2), (30, 1), (24, 1), (25, 1), (120, 2)])
def test_a_timecode_shows_its_rate_despite_dropped_rows_and_midnight(read, rate, step):
    counts = np.arange(86_397 * rate, 86_403 * rate + 1, step)
    counts = counts[(counts != 86_398 * rate) & (counts % 37 != 5)]
    np.testing.assert_allclose(read(timecodes(counts, rate)).seconds, (counts - counts[0]) / rate, atol=1e-9)


def test_a_short_live_link_take_counts_sixty_unless_told_otherwise(read):
    text = timecodes(np.arange(0, 21, 2), 60)
    assert (read(text).duration, read(text, rate=24).duration) == pytest.approx((20 / 60, 20 / 24))
    with pytest.raises(RigError, match="counts more than 12"):
        read(text, rate=12)


def test_drop_frame_timecode_skips_two_numbers_a_minute(read):
    take = read("tc,jawOpen\n00:00:59;28,0\n00:00:59;29,0\n00:01:00;02,0\n00:10:00;00,0", rate=29.97)
    np.testing.assert_allclose(take.seconds * 30 / 1.001, [0, 1, 2, 17_982 - 1798], atol=1e-6)


@pytest.mark.parametrize("lost", ["0", "0,,", "0,0,0"])
def test_a_lost_face_is_bridged_and_keeps_its_time(read, lost):
    rows = [lost] * 2 + ["61,0.2,0"] * 3 + [lost] * 29 + ["61,0.8,0"] * 3 + [lost]
    take = read("Timecode,BlendShapeCount,A,B\n" + "\n".join(f"00:00:00:{f:02}.0,{r}" for f, r in enumerate(rows)))
    np.testing.assert_allclose(take.resampled([0], 60), np.interp(np.arange(38), (4, 34), (0.2, 0.8)))
    assert take.unseen_frames(60).tolist() == list(range(5, 34))


def test_names_like_formulas_are_written_as_text_and_read_back(tmp_path):
    names = ["=1+1", "+cmd|' /C calc'!A0", "@SUM(A1)", "-2", "'=quoted", 'a,"b"', "__import__('os')", "é"]
    values = np.random.default_rng(0).random((3, len(names)))
    table.write_table(tmp_path / "out.csv", range(5, 8), 25, names, values)
    header = (tmp_path / "out.csv").read_text("utf-8").splitlines()[0]
    assert not any(f",{sign}" in header for sign in "=+-@")
    take = finish(read_take(tmp_path / "out.csv", 25))
    assert take.names == names
    np.testing.assert_allclose([take.resampled([column], 25) for column in range(len(names))], values.T, atol=1e-6)


@pytest.mark.parametrize(
    "key",
    [
        "eyeBlinkLeft",
        "eyeBlink_L",
        "Eye Blink.L",
        "EYE_BLINK_LEFT",
        "L_eyeBlink",
        "leftEyeBlink",
        "blendShape1.eyeBlink_L",
        "A14_Eye_Blink_Left",
        "facs_jnt_EyeBlinkLeft",
    ],
)
def test_a_key_is_found_in_the_usual_spellings(key):
    assert match_keys(["EyeBlinkRight", "EyeBlinkLeft"], [key, "other"]) == {key: [1]}


def test_sides_are_split_and_joined_but_nothing_moves_twice():
    assert match_keys(["CheekPuff"], ["cheekPuff_L", "cheekPuff_R"]) == {"cheekPuff_L": [0], "cheekPuff_R": [0]}
    assert match_keys(["SmileLeft", "SmileRight"], ["smile"]) == {"smile": [0, 1]}
    assert match_keys(["CheekPuff"], ["cheekPuff_L", "cheekPuff_R", "cheekPuff"]) == {"cheekPuff": [0]}
    assert match_keys(["SmileLeft", "SmileRight"], ["smile", "smile.L", "smile.R"]) == {"smile.L": [0], "smile.R": [1]}
    assert match_keys(["JawOpen"], ["old:jawOpen", "jawOpen"]) == {"jawOpen": [0]}
    with pytest.raises(RigError, match="both match"):
        match_keys(["JawOpen", "jaw_open"], ["jawOpen"])


def test_controls_are_found_through_dead_zones_limits_curves_and_shared_keys():
    def keys(pad, dial, both):
        eased = dial**2 * (3 - 2 * dial)
        return np.array([np.clip(20 * pad, 0, 1), np.clip(-10 * pad - 0.2, 0, 1), eased + 0.5 * both, both])

    ranges = [(-2, 0, 2), (0, 0, 1), (0, 0, 1)]
    responses = [measure_response(lambda v, c=c: keys(*v * np.eye(3)[c]), *ranges[c]) for c in range(3)]
    truth = np.random.default_rng(0).uniform((-0.12, 0, 0), (0.05, 1, 1), (200, 3))
    wanted = np.array([keys(*row) for row in truth])
    found = solve_controls(responses, wanted)
    np.testing.assert_allclose([keys(*row) for row in found], wanted, atol=5e-3)
    assert not found[~wanted[:, :2].any(axis=1), 0].any()


@pytest.mark.parametrize(("counted", "step", "rate"), [(30, 1, 0), (30, 1, 29.97), (60, 2, 0)])
def test_drop_frame_timecode_is_known_by_its_skips_even_with_colons(read, counted, step, rate):
    labels = np.arange(8 * 60 * counted + 50 * counted, 12 * 60 * counted)
    is_skipped = (labels % (60 * counted) < counted // 15) & (labels // (60 * counted) % 10 != 0)
    take = read(timecodes(labels[~is_skipped][::step], counted), rate=rate)
    np.testing.assert_allclose(np.diff(take.seconds), step * 1.001 / counted)
    assert "drop-frame" in take.doubts[0]
    lost = (labels >= 9 * 60 * counted) & (labels < 9 * 60 * counted + counted)
    for plain in (labels, labels[~lost]):
        assert read(timecodes(plain[::step], counted), rate=rate).doubts == []
