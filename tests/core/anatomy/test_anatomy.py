import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from muscle_rig.core.anatomy.rig import TET_COUNTS, precompute
from muscle_rig.core.anatomy.template import load_template
from muscle_rig.core.face.feature_points import REFERENCE
from muscle_rig.core.face.survey import Role
from muscle_rig.core.geometry import tetrahedra
from muscle_rig.core.geometry.surface import Surface
from muscle_rig.core.geometry.triangle_tree import TriangleTree
from muscle_rig.core.geometry.warp import radial_warp
from muscle_rig.core.physics.drive import drive
from muscle_rig.core.physics.settings import Settings
from muscle_rig.core.progress import finish
from rigs import FACES, pose_of, rigged, with_key


@pytest.fixture(params=FACES)
def rig(request):
    return rigged(request.param)[0]


def outer_skin(survey):
    outer = (survey.roles == Role.SKIN) & ~survey.lining
    return Surface(survey.face.neutral, survey.face.triangles[outer[survey.face.triangles].all(axis=1)])


def test_the_flesh_has_about_the_tetrahedra_asked_for_and_none_inverted(rig):
    assert rig.tet_count == pytest.approx(TET_COUNTS["DRAFT"], rel=0.15)
    assert tetrahedra.volumes(rig.flesh.nodes, rig.flesh.tets).min() > 0


def test_teeth_and_eyes_are_not_flesh(rig):
    assert set(rig.survey.roles[rig.moved]) <= {Role.SKIN, Role.HAIR}


def test_the_lips_are_not_fused(rig):
    survey, flesh = rig.survey, rig.flesh
    corners = survey.face.triangles[survey.features.triangles[[3, 6]], 0]
    upper, lower = flesh.embedding[np.searchsorted(rig.moved, corners)].argmax(axis=1)
    graph = tetrahedra.laplacian(flesh.nodes, flesh.tets, np.ones(rig.tet_count)).tocoo()
    graph.data = np.linalg.norm(flesh.nodes[graph.row] - flesh.nodes[graph.col], axis=1)
    graph.coords = tuple(index.astype(np.int32) for index in graph.coords)
    assert dijkstra(graph, indices=upper)[lower] > survey.features["mouth_corner.L"][0] * 1.6


def test_every_muscle_has_fibres_and_lies_on_its_own_side(rig):
    muscles = rig.muscles
    assert len(muscles.names) == len(set(muscles.fibres.muscles)) == 60
    np.testing.assert_allclose(np.linalg.norm(muscles.fibres.directions, axis=1), 1)
    assert [line[:, 0].mean() > 0 for line in muscles.lines] == [name.endswith(".L") for name in muscles.names]


@pytest.mark.parametrize("name", ["ict", "makehuman"])
def test_bones_lie_at_the_depths_of_the_forensic_tables(name):
    rig, template = rigged(name)[0], load_template()
    skin = outer_skin(rig.survey)
    sites = radial_warp(REFERENCE, rig.survey.features.positions)(template.depth_sites)
    hits = TriangleTree(skin).nearest(sites, np.full(len(sites), 50.0))
    on_skin = np.einsum("pc,pci->pi", hits.barycentric, skin.vertices[skin.triangles[hits.triangles]])
    # At the lips, the tables measure to the teeth.
    triangles = rig.survey.face.triangles
    teeth = np.isin(rig.survey.roles[triangles[:, 0]], (Role.UPPER_TEETH, Role.LOWER_TEETH))
    hard = rig.cranium.surface, rig.jaw.surface, Surface(skin.vertices, triangles[teeth])
    cranium, jaw, teeth = (TriangleTree(part).nearest(on_skin, np.full(len(sites), 99.0)).distances for part in hard)
    on_lips = np.linalg.norm(sites - rig.survey.features["upper_lip_inner"], axis=1) < 14
    depths = np.where(on_lips, teeth, np.minimum(cranium, jaw))
    over_bone = template.depth_sites[:, 2] > template.depth_sites[:, 2].min()  # the lowest is on the throat
    assert np.abs(depths / template.depths - 1)[over_bone].max() < 0.3


def test_no_skin_lies_inside_a_bone(rig):
    skin = outer_skin(rig.survey)
    vertices = skin.vertices[np.intersect1d(skin.triangles, rig.moved)]
    assert min(bone.field.evaluate(vertices)[0].min() for bone in (rig.cranium, rig.jaw)) > 0


def test_the_chin_is_pinned_to_the_jaw_and_the_nose_to_the_cranium(rig):
    nearest = KDTree(rig.flesh.nodes[rig.pins.nodes]).query([rig.survey.features[n] for n in ("chin", "nasion")])[1]
    assert rig.pins.on_jaw[nearest].tolist() == [1, 0]


def test_a_key_that_was_edited_is_morphed_again():
    raised = np.full(rigged()[0].survey.face.neutral.shape, (0, 0, 1.0))
    earlier, (rig, _) = with_key("raise", raised)[1], with_key("raise", 2 * raised)
    np.testing.assert_allclose(finish(precompute(rig, earlier)).displacements[-1, :, 2], 2, atol=1e-4)


def test_summed_morphs_equal_a_direct_poisson_solve():
    rig, morphs = rigged()
    pose, face = pose_of(rig, mouthPucker=0.7, mouthSmileLeft=0.4, browInnerUp=-0.3), rig.survey.face
    direct = rig.flesh.poisson().morph(face.positions(pose.weights, pose.bones) - face.neutral)
    np.testing.assert_allclose(morphs.positions(rig.survey, rig.flesh, pose), rig.flesh.nodes + direct, atol=1e-4)


def test_the_morph_follows_the_skin_and_deep_flesh_turns_with_the_jaw():
    rig, morphs = rigged()
    pose, face, flesh = pose_of(rig, jawOpen=1), rig.survey.face, rig.flesh
    morphed = morphs.positions(rig.survey, flesh, pose)
    misses = (
        flesh.embedding @ (morphed - flesh.nodes) - (face.positions(pose.weights, pose.bones) - face.neutral)[rig.moved]
    )
    assert np.median(np.linalg.norm(misses, axis=1)) < 0.05
    chin = KDTree(flesh.nodes).query(rig.survey.features["chin"] + np.array([0, 10, 5]))[1]
    jaw = rig.survey.jaw.motion(pose.weights, pose.bones)
    np.testing.assert_allclose(morphed[chin], jaw @ np.r_[flesh.nodes[chin], 1], atol=1)


@pytest.mark.parametrize(
    ("key", "mover"),
    [
        ("mouthSmileLeft", "zygomaticus_major.L"),
        ("mouthPucker", "orbicularis_oris"),
        ("browDownLeft", "corrugator_supercilii.L"),
        ("browOuterUpRight", "frontalis_lateral.R"),
        ("mouthFrownRight", "depressor_anguli_oris.R"),
    ],
)
def test_a_key_activates_its_prime_mover(key, mover):
    rig, morphs = rigged("makehuman")
    activations = drive(rig, morphs, Settings(), pose_of(rig, **{key: 1})).activations
    assert any(rig.muscles.names[m].startswith(mover) for m in np.argsort(-activations)[:4] if activations[m] > 0.05)
