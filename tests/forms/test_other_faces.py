"""Faces whose geometry or keys really differ from the plain one keep their lips' volume."""

import bpy  # noqa: F401
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc
from scipy.spatial import KDTree

import characters as c
from core.face import variants
from forms.lips import lip_tets, worst_volume_change
from forms.trials import POSES, Trial, assert_same_correction, perform, run
from heads import procedural_head, procedural_part_vertices
from sample_scenes.objects import add_keyed_object

pytestmark = pytest.mark.usefixtures("scene")
KEPT = 5  # per cent


def simulated(face, poses=POSES, names=None):
    """names: of the face's keys, if not the procedural head's."""
    keys = dict(zip(names or procedural_head().key_names, variants.dense_keys(face), strict=True))
    obj = add_keyed_object("Face", face.neutral, face.triangles.tolist(), keys)
    perform([obj], poses)
    return run([obj], len(poses))


def assert_lips_keep_their_volume(trial, vertices=slice(None), within=KEPT):
    """vertices: for each of the procedural head's, the trial's."""
    before, after = (worst_volume_change(frames[:, vertices]) for frames in trial)
    print(f"Lip volume changes by {before:.1f}% with the keys, and by {after:.1f}% simulated.")
    assert before > 3 * KEPT
    assert after < within


def test_the_plain_face(plain):
    assert_lips_keep_their_volume(plain)


def test_a_skin_of_500_vertices():
    full = procedural_head()
    light = variants.decimated(full, 500)
    trial = simulated(light)
    # The full head's vertices ride on the light skin. The jaw is open meanwhile, so that each finds its own lip.
    opened = light.neutral + light.key(0)
    tree = BVHTree.FromPolygons(opened.tolist(), light.triangles.tolist())
    blend = np.zeros((len(full.neutral), len(opened)))
    for vertex, point in enumerate(full.neutral + full.key(0)):
        nearest, _, triangle, _ = tree.find_nearest(point)
        corners = light.triangles[triangle]
        blend[vertex, corners] = poly_3d_calc(opened[corners].tolist(), nearest)
    # A lip of a dozen vertices cannot show all that the flesh restores; docs/figures.md states this limit.
    assert_lips_keep_their_volume(Trial(blend @ trial.keyed, blend @ trial.simulated), within=6)


def test_a_skin_without_mouth_bag_teeth_or_eyes():
    face = procedural_head()
    x, y, z = face.neutral.T
    bag = (abs(x) < 0.033) & (y > -0.004) & (y < 0.06) & (abs(z + 0.068) < 0.024)
    loose = np.arange(len(x)) > procedural_part_vertices()["skin"].max()
    trial = simulated(variants.cut(face, ~bag & ~loose))
    distances, vertices = KDTree(trial.neutral).query(1000 * face.neutral)
    assert distances[lip_tets()].max() < 0.001
    assert_lips_keep_their_volume(trial, vertices)


def test_huge_eyes_with_a_tiny_nose_and_mouth():
    warp = variants.stylising((0.0315, 0.0085, 0.0005), np.array([0, -0.024, -0.0675]))
    assert_lips_keep_their_volume(simulated(variants.warped(procedural_head(), warp)))


@pytest.mark.slow
def test_a_dense_skin_with_visemes_only():
    visemes = {
        "aa": {"jawOpen": 0.7},
        "ih": {"jawOpen": 0.2, "mouthSmileLeft": 0.3, "mouthSmileRight": 0.3},
        "oh": {"jawOpen": 0.4, "mouthFunnel": 0.8},
        "ou": {"jawOpen": 0.15, "mouthPucker": 0.9},
        "PP": {"mouthPress": 0.5},
    }
    face = procedural_head()
    keys = [sum(value * variants.key(face, name) for name, value in mix.items()) for mix in visemes.values()]
    face = variants.rekeyed(face, keys)
    for _ in range(3):
        face = variants.subdivided(face)
    assert len(face.neutral) > 170_000
    poses = [{}, {"ou": 1.0}, {"oh": 0.6, "ih": 0.4}]
    assert_lips_keep_their_volume(simulated(face, poses, list(visemes)))


def test_a_body_whose_build_is_a_key(plain):
    """As MakeHuman and Daz make characters: the basis is a child, and a key that stays at 1 makes the adult."""
    adult = variants.tube(procedural_head(), (0, 0.08, -0.9), (0.2, 0.1), 1.4)
    child = adult.neutral * (0.8, 0.9, 0.7) - (0, 0, 0.48)
    keys = dict(zip(adult.key_names, variants.dense_keys(adult))) | {"age": adult.neutral - child}
    obj = add_keyed_object("Face", child, adult.triangles.tolist(), keys)
    c.set_keys([obj], age=1)
    perform([obj])
    assert_same_correction(run([obj]), plain)
