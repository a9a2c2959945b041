"""Left and right."""

import numpy as np
import pytest

from muscle_rig.core.capture.performance import HEAD, LEFT_EYE, RIGHT_EYE, Performance
from muscle_rig.core.capture.readers.choosing import read_capture
from muscle_rig.core.capture.sides import mirrored
from muscle_rig.core.capture.take import Take
from muscle_rig.core.progress import finish
from tools.shared_data import DATA, TAKES


def still(values, flaws=None):
    return Take("take", list(values), np.zeros(1), np.array([list(values.values())], float), 0, flaws or {}, [])


@pytest.mark.parametrize(
    "pair", ["JawLeft JawRight", "blink_L blink_R", "L_blink R_blink", "blinkL blinkR", "blink.l BLINK_RIGHT"]
)
def test_mirror_exchanges_a_pair_in_any_spelling_with_its_flaws(pair):
    take = mirrored(still(dict(zip([*pair.split(), "mouthFunnel", "pucker"], (1, 2, 3, 4))), {0: "flaw"}))
    assert take.names == [*pair.split(), "mouthFunnel", "pucker"]
    assert (take.values.tolist(), take.flaws) == ([[2, 1, 3, 4]], {1: "flaw"})


def test_mirror_moves_a_lone_side_over_and_leaves_other_words():
    names = mirrored(still(dict.fromkeys(["EyeBlinkLeft", "smile.R", "L", "Fright"], 1))).names
    assert names == ["EyeBlinkRight", "smile.L", "L", "Fright"]


def test_mirrored_turns_are_the_reflections_of_the_plain_ones():
    names = [part + angle for part in (HEAD, LEFT_EYE, RIGHT_EYE) for angle in ("Pitch", "Yaw", "Roll")]
    take, flip = still(dict(zip(names, np.linspace(0.1, 0.5, 9)))), np.diag([-1, 1, 1])
    plain, mirror = (Performance(take, 24, None, 1, {}, False, mirror) for mirror in (False, True))
    for part, other in ((HEAD, HEAD), (LEFT_EYE, RIGHT_EYE), (RIGHT_EYE, LEFT_EYE)):
        np.testing.assert_allclose(mirror.rotations(part), flip @ plain.rotations(other) @ flip, atol=1e-12)


# What an actor did, in the order of Unreal's curves. The left eye turns in a little more than the right turns out.
ACTED = {"EyeBlinkLeft": 0.9, "EyeLookInLeft": 0.5, "EyeLookOutLeft": 0, "EyeWideLeft": 0}
ACTED |= {"EyeBlinkRight": 0.1, "EyeLookInRight": 0, "EyeLookOutRight": 0.4, "EyeWideRight": 0}
ACTED |= {"JawLeft": 0.3, "JawRight": 0, "JawOpen": 0.2, "MouthLeft": 0.7, "MouthRight": 0, "HeadYaw": 0.1}
ACTED |= {"LeftEyeYaw": 0.3, "RightEyeYaw": 0.24}


def other_side(name):
    return name.replace("Left", "@").replace("Right", "Left").replace("@", "Right")


MISNAMED = ("Jaw", "Mouth", "LeftEye", "RightEye")
APPS_ORDER = [other_side(name) if name.startswith(MISNAMED) else name for name in ACTED]


@pytest.mark.parametrize(
    ("misnamed", "order"),
    [(MISNAMED, list), (MISNAMED, sorted), (("",), list), ((), list), ((), sorted), ((), lambda _: APPS_ORDER)],
    ids=["the app", "sorted in a spreadsheet", "its earlier header", "another program", "sorted", "as the app"],
)
def test_live_links_headers_all_give_the_actors_sides(tmp_path, misnamed, order):
    ahead = dict.fromkeys(ACTED, 0) | {"EyeLookInLeft": 0.1, "EyeLookInRight": 0.1}
    rows = [ACTED, ahead | {"LeftEyeYaw": 0.06, "RightEyeYaw": -0.06}]
    header = {other_side(name) if name.startswith(misnamed) else name: name for name in ACTED}
    names = order(header)
    lines = [["Timecode", "BlendShapeCount", *names]]
    lines += [[f"00:00:00:0{n}.0", 61, *(row[header[name]] for name in names)] for n, row in enumerate(rows)]
    (tmp_path / "take.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    take = finish(read_capture(tmp_path / "take.csv", 60))
    assert dict(zip(take.names, take.values[0])) == ACTED


@pytest.mark.parametrize("name", TAKES)
def test_a_real_take_agrees_with_itself(name):
    if not (path := DATA / "livelink_csv" / TAKES[name]).exists():
        pytest.skip(f"The takes are not part of this repository, and {path} is absent")
    take = finish(read_capture(path, 60))
    got = dict(zip(take.names, take.values.T))
    jaw, stretch = (got[part + "Left"] - got[part + "Right"] for part in ("Jaw", "MouthStretch"))
    assert np.corrcoef(jaw, stretch)[0, 1] > 0.75
    for side, outward in (("Left", -1), ("Right", 1)):
        gaze = outward * (got["EyeLookOut" + side] - got["EyeLookIn" + side])
        np.testing.assert_allclose(got[side + "EyeYaw"], 0.605 * gaze, atol=0.02)
