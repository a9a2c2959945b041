"""The procedural head's keys go to other forms of it, whose true keys are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from core.face import variants
from core.face.surveys import own_points, own_roles, plain
from core.transfer.measures import at_lips, errors, mix, open_after_blink, transferred
from heads import procedural_head, procedural_part_vertices
from muscle_rig.core.errors import RigError
from muscle_rig.core.face.feature_points import NAMES
from muscle_rig.core.geometry.parallel_rays import first_hits
from muscle_rig.core.geometry.surface import Surface, unit
from muscle_rig.core.transfer.carrying import feature_warp

HEAD, PARTS = procedural_head(), procedural_part_vertices()
CORNERS = "eye_outer.R", "eye_outer.L", "mouth_corner.R", "mouth_corner.L"


def renumbered(face):
    """So that it lacks the source's topology."""
    return replace(face, triangles=face.triangles[::-1])


@pytest.fixture(scope="module")
def broad():
    """Broad and short, with a body, split at seams, half its normals flipped, turned and 300 times life size."""
    turn = Rotation.from_rotvec((1, 2, -0.5))
    true = variants.warped(HEAD, lambda points: points * (1.3, 1.1, 0.85))
    true = variants.flipped(variants.split(variants.tube(true, (0, 0.08, -0.4), (0.2, 0.12), 0.5), 0.03), 0.5)
    got = transferred(variants.warped(true, lambda points: 300 * turn.apply(points) + 50))[0]
    back = variants.warped(got, lambda points: turn.inv().apply(points - 50) / 300)
    return replace(back, key_names=got.key_names), true


@pytest.fixture(scope="module")
def sheet():
    """The head as a scanner sees it from the front: one sheet, across the eyes and lips."""
    x, z = np.meshgrid(np.arange(-60, 61, 2) / 1000, np.arange(-110, 71, 2) / 1000, indexing="ij")
    y = first_hits(Surface(HEAD.neutral, HEAD.triangles), np.c_[x.ravel(), z.ravel()])[2].reshape(x.shape)
    number = np.arange(x.size).reshape(x.shape)
    quads = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1).reshape(-1, 4)
    y = np.minimum(y, np.maximum(np.roll(y, 1, 1), np.roll(y, -1, 1))).clip(max=1)  # no scanner sees into the slit
    points = np.stack([x, y, z], -1).reshape(-1, 3)
    mesh = variants.keyed_mesh(points, np.r_[quads[:, :3], quads[:, [0, 2, 3]]], np.zeros((1, x.size, 3)))
    return variants.cut(mesh, points[:, 1] < 0.05)


def test_the_warp_passes_through_the_feature_points_and_reproduces_affine_maps():
    random, sources = np.random.default_rng(0), plain().features.positions
    apart = [not name.endswith("lip_inner") for name in NAMES]  # the inner points of closed lips count as one
    targets = sources + random.normal(size=sources.shape) / 2
    np.testing.assert_allclose(feature_warp(sources, targets)(sources)[apart], targets[apart], atol=1e-8)
    linear, anywhere = np.eye(3) + random.normal(size=(3, 3)) / 4, 100 * random.normal(size=(50, 3))
    np.testing.assert_allclose(feature_warp(sources, sources @ linear + 7)(anywhere), anywhere @ linear + 7, atol=1e-7)


def test_a_face_gets_its_own_keys_back():
    moved = variants.moved(HEAD, 3, 40)
    assert errors(transferred(moved)[0], moved, slice(None)).max() < 1e-3


def test_a_renumbered_face_gets_nearly_its_own_keys_back():
    assert errors(transferred(renumbered(HEAD))[0], HEAD, slice(None)).max() < 0.03


def test_keys_take_on_the_proportions_of_the_target(broad):
    assert errors(*broad, PARTS["skin"]).mean() < 0.05


def test_seams_do_not_crack_and_the_body_stays_still(broad):
    got, true = broad
    _, firsts, copies = np.unique(true.neutral, axis=0, return_index=True, return_inverse=True)
    keys = variants.dense_keys(got)
    assert len(firsts) < len(true.neutral) - 100
    np.testing.assert_array_equal(keys, keys[:, firsts[copies.ravel()]])
    assert not keys[:, true.neutral[:, 2] < -0.22].any()


def test_the_lower_teeth_go_rigidly_with_the_jaw_and_the_upper_stay(broad):
    got, true = broad
    lower, opening = PARTS["lower_teeth"], mix(got, "jawOpen")
    np.testing.assert_allclose(pdist((got.neutral + opening)[lower]), pdist(got.neutral[lower]), atol=1e-6)
    np.testing.assert_allclose(opening[lower].mean(0), true.key(0)[lower].mean(0), atol=1e-3)
    assert not opening[np.r_[PARTS["upper_teeth"], PARTS["eyes"]]].any()


def test_a_cartoon_is_found_and_its_lids_close_over_its_own_eyes():
    points = own_points(plain())
    warp = variants.stylising((points["eye_inner.L"] + points["eye_outer.L"]) / 2, points["upper_lip_inner"])
    got = transferred(renumbered(variants.warped(HEAD, warp)))[0]
    assert open_after_blink(got, own_roles(plain())) < open_after_blink(HEAD, own_roles(plain())) + 0.05


def test_lips_that_rest_apart_meet_when_the_sources_do():
    got = transferred(renumbered(replace(HEAD, neutral=HEAD.neutral + 0.3 * mix(HEAD, "jawOpen"))))[0]

    def gap(face, *stems):
        return -1000 * np.diff(at_lips("procedural", face.neutral + mix(face, *stems))[:, 2]).item()

    assert gap(got, "none") > 6
    assert gap(got, "jawOpen", "mouthClose") == pytest.approx(gap(HEAD, "jawOpen", "mouthClose"), abs=1)


def test_a_beard_follows_the_skin():
    got = transferred(variants.bearded(HEAD, 0.02))[0]
    beard, opening = np.arange(len(HEAD.neutral), len(got.neutral)), mix(got, "jawOpen")
    on_chin = beard[got.neutral[beard, 2] < -0.1]
    assert len(on_chin) and np.median(opening[on_chin, 2]) < 0.7 * opening[:, 2].min()


@pytest.mark.parametrize("if_sealed", ["LIMIT", "SKIP", "STRETCH"])
def test_sealed_lips_and_lids_are_reported_and_not_torn(sheet, if_sealed):
    got, result = transferred(sheet, placed=own_points(plain()), if_sealed=if_sealed)
    assert "lips and lids are sealed" in result.warnings[0] and "jawOpen" in result.warnings[0]
    assert ("jawOpen" in got.key_names, "browInnerUp" in got.key_names) == (if_sealed != "SKIP", True)
    a, b = got.triangles[:, :2].T
    edges = [np.linalg.norm(posed[a] - posed[b], axis=1) for posed in got.neutral + variants.dense_keys(got)]
    growth = (edges - np.linalg.norm(got.neutral[a] - got.neutral[b], axis=1)).max()
    assert (growth > 0.004) == (if_sealed == "STRETCH")


def swapped(points, *stems):
    return points | {stem + a: points[stem + b] for stem in stems for a, b in ((".R", ".L"), (".L", ".R"))}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: swapped(p, *{name[:-2] for name in p if "." in name}), "mirrored"),
        (lambda p: swapped({name: p[name] for name in CORNERS}, "eye_outer", "mouth_corner"), "mirrored"),
        (lambda p: swapped(p, "nose_wing"), "swapped in some of: nose_wing\\."),
        (lambda p: {"eye_outer.L": p["eye_outer.R"]}, "wrong side of the face: eye_outer.L"),
        (lambda p: p | {"chin": p["nasion"]}, "nasion and chin are in the same place"),
        (lambda p: dict.fromkeys(p, p["chin"]), "in the same place"),
        (lambda p: p | {"chin": p["chin"] - (0, 0.06, 0)}, "far from the skin: chin"),
    ],
)
def test_misplaced_feature_points_are_refused(spoil, message):
    with pytest.raises(RigError, match=message):
        transferred(HEAD, placed=spoil(own_points(plain())))


def test_a_lumpy_ball_is_no_face():
    random = np.random.default_rng(1)
    points, lumps = unit(random.normal(size=(1500, 3))), unit(random.normal(size=(60, 3)))
    heights = np.exp(-np.square(points[:, None] - lumps).sum(2) / 0.03) @ random.normal(size=60) / 10
    ball = replace(HEAD, neutral=points * (1 + heights[:, None]), triangles=ConvexHull(points).simplices)
    with pytest.raises(RigError, match="does not look like a face"):
        transferred(replace(ball, keys=csr_array((0, points.size))))
