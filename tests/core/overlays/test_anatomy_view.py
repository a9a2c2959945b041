from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial import KDTree

from muscle_rig.core.anatomy.template import load_template
from muscle_rig.core.face.survey import Role
from muscle_rig.core.geometry.surface import Surface, unit
from muscle_rig.core.geometry.triangle_tree import TriangleTree
from muscle_rig.core.overlays.anatomy_view import AnatomyView
from muscle_rig.core.overlays.models import Substance, joined
from muscle_rig.core.overlays.sheets import reshaped
from muscle_rig.core.physics.settings import Settings
from rigs import FACES, furthest, pose_of, rigged

BACKWARD = np.array([0.0, 1, 0])
on_every_face = pytest.mark.parametrize("name", FACES)


@cache
def viewed(name="procedural"):
    rig, morphs = rigged(name)
    return rig, AnatomyView(rig, morphs)


def made_of(view, names, *substances):
    models = [view.atlas.models[name] for name in names]
    return joined(
        [replace(m.surface, triangles=m.surface.triangles[np.isin(m.substances, substances)]) for m in models]
    )


def bone(view):
    return made_of(view, ("Cranium", "Jaw"), Substance.BONE)


def depths(surface, points):
    """How far behind each point the surface begins."""
    return TriangleTree(surface).cast(np.array(points), np.tile(BACKWARD, (len(points), 1)), 300, False).distances


def muscle(rig, view, name, vertices=None):
    vertices = view.surfaces["Muscles"].vertices if vertices is None else vertices
    return vertices[view.atlas.muscle_of_vertex == rig.muscles.names.index(name)]


def posed(rig, view, extra=None, **weights):
    pose = pose_of(rig, extra=extra, **weights)
    return view.posed(pose, pose.extra_activations)


@on_every_face
def test_orbits_and_nose_are_hollow_and_no_bone_is_between_the_lips(name):
    rig, view = viewed(name)
    at = rig.survey.features
    assert depths(bone(view), [at["nasion"], at["brow_inner.L"], at["chin"] + (0, 0, 8)]).max() < 14
    assert depths(bone(view), [at["lid_upper.L"], at["lid_lower.R"]]).min() > 20
    nostrils = [at["nose_wing" + side] * (0.3, 1, 1) + (0, 0, 4) for side in (".L", ".R")]
    assert depths(bone(view), nostrils).min() > 25
    lips = np.linspace(at["upper_lip_inner"], at["lower_lip_inner"], 3)[:, None] + np.outer(range(-12, 13), (1, 0, 0))
    assert depths(bone(view), lips.reshape(-1, 3)).min() > 40
    assert depths(made_of(view, ("Cranium", "Jaw"), Substance.TOOTH), [at["upper_lip_inner"] + (4, 0, 2)]) < 15


@on_every_face
def test_bone_and_muscle_stay_inside_the_skin(name):
    rig, view = viewed(name)
    survey = rig.survey
    outer = (survey.roles == Role.SKIN) & ~survey.lining
    skin = Surface(survey.face.neutral, survey.face.triangles[outer[survey.face.triangles].any(axis=1)])
    normals, tree = unit(skin.area_vectors()), TriangleTree(skin)
    for inner, allowed in (bone(view), 0), (made_of(view, ["Muscles"], Substance.MUSCLE, Substance.TENDON), 0.005):
        points = inner.vertices[np.unique(inner.triangles)]
        # Whatever is outside sees the skin's front on its way to the middle of the head, and no skin the other way.
        inward = unit((0, 60, -20) - points)
        ahead, behind = tree.cast(points, inward, 30, False), tree.cast(points, -inward, 300, False)
        sees_front = (ahead.triangles >= 0) & (np.einsum("pi,pi->p", normals[ahead.triangles], inward) < 0)
        assert np.mean(sees_front & (behind.triangles < 0)) <= allowed


@on_every_face
def test_each_sheet_lies_where_its_muscle_is_simulated(name):
    rig, view = viewed(name)
    for muscle_name, line in zip(rig.muscles.names, rig.muscles.lines):
        assert np.median(KDTree(muscle(rig, view, muscle_name)).query(line)[0]) < 10, muscle_name


def test_the_eye_has_a_ring_and_the_temple_a_fan():
    rig, view = viewed()
    eye = (rig.survey.features["lid_upper.L"] + rig.survey.features["lid_lower.L"]) / 2
    x, _, z = (muscle(rig, view, "orbicularis_oculi_orbital.L") - eye).T
    assert np.histogram(np.arctan2(z, x), 24, (-np.pi, np.pi))[0].all() and np.hypot(x, z).min() > 8
    _, y, z = muscle(rig, view, "temporalis.L").T
    assert np.ptp(y[z > 10]) > 4 * np.ptp(y[z < z.min() + 5])


def test_the_jaw_carries_its_teeth_and_the_ends_of_its_muscles():
    rig, view = viewed()
    shut, gaping = posed(rig, view), posed(rig, view, jawOpen=1)
    assert all(furthest(shut[name], view.surfaces[name].vertices) < 1e-6 for name in shut)
    teeth = rig.survey.roles == Role.LOWER_TEETH
    nearest = KDTree(shut["Jaw"]).query(rig.survey.face.neutral[teeth])[1]
    drops = rig.survey.face.key(rig.survey.face.key_names.index("jawOpen"))[teeth]
    assert furthest(drops) > 10 and furthest((gaping["Jaw"] - shut["Jaw"])[nearest], drops) < 2.5

    before, after = (muscle(rig, view, "masseter.L", each["Muscles"]) for each in (shut, gaping))
    origin, insertion = before[:, 2].argmax(), before[:, 2].argmin()
    on_jaw = KDTree(shut["Jaw"]).query(before[insertion])[1]
    assert furthest(after[origin], before[origin]) < 0.5
    assert furthest(after[insertion] - before[insertion], gaping["Jaw"][on_jaw] - shut["Jaw"][on_jaw]) < 2


@on_every_face
def test_the_lips_part_cleanly(name):
    rig, view = viewed(name)
    gaping = posed(rig, view, jawOpen=1)["Muscles"]
    upper, lower = (muscle(rig, view, f"orbicularis_oris_{lip}.L", gaping) for lip in ("upper", "lower"))
    assert upper[upper[:, 0] < 8, 2].min() - lower[lower[:, 0] < 8, 2].max() > 10


def test_an_active_muscle_swells_and_no_other():
    rig, view = viewed()
    surface, own = view.surfaces["Muscles"], view.atlas.muscle_of_vertex == rig.muscles.names.index("masseter.L")
    swollen = posed(rig, view, extra={"masseter.L": 1})["Muscles"]
    triangles = surface.triangles[own[surface.triangles[:, 0]]]
    before, after = (np.linalg.det((v - v[own].mean(0))[triangles]).sum() for v in (surface.vertices, swollen))
    assert after > 1.25 * before > 0
    assert furthest(swollen[~own], surface.vertices[~own]) < 1e-6


def test_reshaped_and_added_muscles_follow_their_centre_lines():
    first, second, *rest = load_template().muscles
    edited = [replace(first, path=first.path + 5), second, *rest, replace(second, name="mine")]
    assert reshaped(edited) == {first.name, "mine"}

    rig, morphs = rigged()
    names, lines = ("zygomaticus_major.L", "mine"), rig.muscles.lines.copy()
    numbers = [rig.muscles.names.index(name) for name in ("zygomaticus_major.L", "risorius.R")]
    lines[numbers] = lines[[rig.muscles.names.index(name) for name in ("frontalis_medial.L", "frontalis_medial.R")]]
    renamed = tuple(name.replace("risorius.R", "mine") for name in rig.muscles.names)
    rig = replace(rig, muscles=replace(rig.muscles, names=renamed, lines=lines))
    view = AnatomyView(rig, morphs, {"zygomaticus_major.L"})
    for name, line in zip(names, lines[numbers]):
        assert KDTree(muscle(rig, view, name)).query(line)[0].max() < 5


def test_activations_make_no_geometry():
    rig, morphs = rigged()
    view = AnatomyView(rig, morphs)
    assert view.activations(pose_of(rig, mouthPucker=1), Settings()).max() > 0.1
    assert "atlas" not in vars(view)
