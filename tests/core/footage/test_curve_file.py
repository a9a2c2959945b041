import json

import numpy as np
import pytest

from muscle_rig.core.errors import RigError
from muscle_rig.core.footage.curve_file import read_curves

LOOP = [[10, 20], [15, 17.5], [20, 20], [15, 23]]
CLEAN = {"width": 160, "height": 120, "frames": {"1": {"eye.L": LOOP}, "4": {"eye.L": LOOP}}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding):
    sparse = CLEAN | {"note": "Take 2", "frames": CLEAN["frames"] | {"2": None, "3": {"eye.L": []}}}
    (tmp_path / "c.json").write_text(json.dumps(sparse, indent=2), encoding, newline="\r\n")
    roto = read_curves(tmp_path / "c.json")
    assert (roto.width, roto.height, roto.frames()) == (160, 120, [1, 4])
    np.testing.assert_array_equal(roto.at(4)["eye.L"].points, LOOP)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Update the add-on"),
        ({"width": "wide"}, '"width" as a whole number'),
        ({"frames": {"first": {}}}, "is not a frame"),
        ({"frames": {"1": {"nose": LOOP}}}, 'a curve "nose"'),
        ({"frames": {"1": {"eye.L": [[0.1, 0.2]] * 4}}}, "pixels, not fractions"),
        ({"frames": {"1": {"eye.L": [[float("nan"), 2], *LOOP]}}}, "eye.L of frame 1"),
        ({"frames": {"1": {"eye.L": LOOP}, "2": {"eye.L": LOOP * 2}}}, "8 in frame 2"),
        ({"frames": {}}, "no curves"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, change, message):
    (tmp_path / "c.json").write_text(json.dumps(CLEAN | change))
    with pytest.raises(RigError, match=message):
        read_curves(tmp_path / "c.json")
