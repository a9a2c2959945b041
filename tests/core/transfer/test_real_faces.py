"""Between real faces, with no manual step. `pytest -rP` prints the figures of docs/figures.md."""

import json

import numpy as np
import pytest

import heads
from core.face import variants
from core.face.surveys import FACES, own_roles, plain
from core.transfer.measures import at_lips, mix, open_after_blink, transferred
from muscle_rig.core.face.feature_points import NAMES

MODEL = "mediapipe_models/face_landmarker_v2_with_blendshapes.task"


def data(name):
    if not (heads.DATA / name).exists():
        pytest.skip(f"{name} is not part of this repository, and is absent from {heads.DATA}")
    return heads.DATA / name


def scan(name):
    rows = [line.split() for line in data(name).read_text().splitlines()]
    points = np.array([row[1:4] for row in rows if row[:1] == ["v"]], float)
    triangles = [[int(corner.split("/")[0]) - 1 for corner in row[1:]] for row in rows if row[:1] == ["f"]]
    return variants.keyed_mesh(points, triangles, np.zeros((1, len(points), 3)))


def james():
    marks = np.array(json.loads(data("james_scan/james.ljson").read_text())["groups"]["LJSON"]["landmarks"]["points"])
    ends = [
        loop[end(loop[:, 0])] for loop in (marks[17:23], marks[23:29], marks[48:]) for end in (np.argmin, np.argmax)
    ]
    names = "eye_outer.R", "eye_inner.R", "eye_inner.L", "eye_outer.L", "mouth_corner.R", "mouth_corner.L"
    return scan("james_scan/james.obj"), dict(zip(names, ends))


def meshmonk():
    marks = np.loadtxt(data("meshmonk_scan/DemoFaceLandmarks.csv"), delimiter=",")
    names = "eye_inner.R", "eye_inner.L", "nose_tip", "mouth_corner.R", "mouth_corner.L"
    return scan("meshmonk_scan/DemoFace_10K.obj"), dict(zip(names, marks))


@pytest.mark.parametrize(("source", "target"), [("ict", "makehuman"), ("makehuman", "ict")])
def test_blinks_close_and_only_the_lower_lip_follows_the_jaw(source, target):
    got, result = transferred(FACES[target](), source)
    own, other = (open_after_blink(f, own_roles(plain(n))) for f, n in ((FACES[source](), source), (got, target)))
    upper, lower = np.linalg.norm(at_lips(target, mix(got, "jawOpen")), axis=1)
    print(f"Open after a blink: {other:.1%}, on the source {own:.1%}. Upper lip: {upper / lower:.1%} of the lower")
    assert abs(other - own) < 0.05 and upper < lower / 4 and not result.warnings


@pytest.mark.parametrize(("load", "with_model"), [(james, False), (meshmonk, True)])
def test_the_feature_points_of_a_scan_are_found(load, with_model):
    face, marks = load()
    result = transferred(face, "ict", model=str(data(MODEL)) if with_model else "")[1]
    misses = [np.linalg.norm(result.features[NAMES.index(name)] - mark) for name, mark in marks.items()]
    print(f"From the scan's own landmarks: {np.mean(misses):.1f} mm on average, {max(misses):.1f} at worst")
    assert np.mean(misses) < 4
    assert len(result.warnings) == 1 and "lips and lids are sealed" in result.warnings[0]
