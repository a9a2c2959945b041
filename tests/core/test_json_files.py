"""Files of feature points and of muscles, as people save and edit them."""

import json
import re

import numpy as np
import pytest

from muscle_rig.core.anatomy import template_file
from muscle_rig.core.anatomy.template import load_template
from muscle_rig.core.errors import RigError
from muscle_rig.core.face.feature_points import NAMES, REFERENCE
from muscle_rig.core.transfer.point_file import read_points

ROWS = ",\n".join(f'"{name}": {point.tolist()}' for name, point in zip(NAMES, REFERENCE))
POINTS = f'{{"format_version": 1, "feature_points": {{\n{ROWS}\n}}}}'  # the forehead on line 2, the nasion on line 3
MUSCLES = template_file.to_text(load_template().muscles[:3]).replace("frontalis_medial.R", 'lèvre \\"[,.R')
SAVINGS = {
    "plain": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF and empty rows": lambda text: text.replace("\n", "\r\n\r\n").encode(),
    "keys in capitals": lambda text: re.sub(r'"[\w.]+":', lambda key: key[0].upper(), text).encode(),
    "numbers as text": lambda text: re.sub(r"-?\d[\d.e-]*", r'"\g<0>"', text).encode(),
}


@pytest.fixture
def file(tmp_path):
    def file(data):
        (tmp_path / "a.json").write_bytes(data)
        return tmp_path / "a.json"

    return file


@pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)
def test_however_they_are_saved_they_read_the_same(file, saved):
    np.testing.assert_array_equal(read_points(file(saved(POINTS))), REFERENCE)
    assert template_file.to_text(template_file.from_file(file(saved(MUSCLES)))) == MUSCLES


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-18.0, 5.0]", "-18,0, 5,0]", "line 3: Give nasion as three numbers"),
        ("-18.0, 5.0]", "\n-18.0,\nnull]", "line 5: The z of nasion is null"),
        ("-18.0, 5.0]", "1e300, 5.0]", "line 3: The y of nasion is 1e"),
        ('"nasion"', '"nasoin"', 'line 3: "nasoin" is no feature point. These are missing: nasion'),
        ('"nose_tip"', '"Nasion"', 'line 4: "nasion" is given twice, first at line 3'),
        ('"nasion":', '"nasion"', "not JSON at line 3"),
        ('"format_version": 1', '\n"format_version": 1.5', 'line 2: "format_version" is not a whole'),
        ('"format_version": 1', '"format_version": 2', "A newer Muscle Rig"),
        ('"format_version": 1, ', "", 'Add "format_version": 1'),
        (POINTS, MUSCLES, "of another kind"),
        (POINTS, "[" * 100_000, "of another kind"),
    ],
    ids=range(11),
)
def test_refused_points_get_their_cause_and_line(file, ending, old, new, message):
    with pytest.raises(RigError, match=message):
        read_points(file(POINTS.replace(old, new, 1).replace("\n", ending).encode()))


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("name", 'lèvre "[,.R', "two muscles"),
        ("name", "\ud800", "not text"),
        ("width", "1,5", "a width from 1 to 80"),
        ("width", True, "a width from 1 to 80"),
        ("ends", ["skull", "skin"], '"skull"'),
        ("on_skin", "no", "true or false"),
        ("path", [], "from 2 to 100 points"),
        ("path", 3, "a list of points"),
    ],
)
def test_a_refused_muscle_gets_its_cause_and_line(file, field, value, message):
    content = json.loads(MUSCLES)
    content["muscles"][2][field] = value
    text = json.dumps(content, indent=1)
    line = text.count("\n", 0, text.rindex(f'"{field}":')) + 1
    with pytest.raises(RigError, match=f'"a.json" cannot be used. At line {line}: .*{message}'):
        template_file.from_file(file(text.encode()))


def test_a_file_in_another_encoding_or_of_another_size_is_named(file):
    with pytest.raises(RigError, match="not UTF-8 text at line 2"):
        template_file.from_file(file(MUSCLES.encode("cp1252")))
    with pytest.raises(RigError, match="larger than 1 MB"):
        read_points(file(POINTS.encode() + b" " * 10**6))
