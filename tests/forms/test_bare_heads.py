"""One press gives a head without keys 52 of them and a rig, on a copy."""

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

import characters as c
from forms.snapshots import snapshot
from gallery import judging, kinds
from heads import procedural_head
from muscle_rig.core.errors import RigError
from muscle_rig.core.face.sample_head import read_head
from muscle_rig.core.face.survey import Role
from muscle_rig.core.geometry.winding import border_sides
from muscle_rig.core.worker import jobs
from muscle_rig.scene.rig.rigged import load_rigged, own_parts
from sample_scenes.objects import activate

pytestmark = pytest.mark.usefixtures("scene")
ops = bpy.ops.muscle_rig


def seen_at(face, x, z):
    """The name of the object that is in front there."""
    hits = []
    for part in own_parts(face):
        tree = BVHTree.FromObject(part, bpy.context.evaluated_depsgraph_get())
        hits.append((tree.ray_cast((x, -1, z), (0, 1, 0))[3] or np.inf, part.name))
    return min(hits)[1]


@pytest.mark.slow
def test_a_sealed_scan_is_cut_open_and_gets_insides_keys_and_a_rig():
    scan = kinds.scanned("makehuman")
    points = c.local(scan)
    scan.data.uv_layers.new().uv.foreach_set(
        "vector", points[[loop.vertex_index for loop in scan.data.loops]][:, ::2].ravel()
    )
    face = judging.built(scan, "DRAFT")
    assert face != scan and scan.hide_render and not scan.data.shape_keys and np.array_equal(c.local(scan), points)
    assert c.keys_of(face).keys()[1:] == list(read_head().keys)
    assert not [finding.text for finding in face.muscle_rig.findings if finding.severity != "INFO"]
    survey = load_rigged(face).built.rig.survey
    assert set(survey.roles) == set(Role) - {Role.OTHER, Role.HAIR}
    ends = survey.face.neutral[
        border_sides(survey.face.triangles[survey.roles[survey.face.triangles[:, 0]] == Role.SKIN])
    ]
    assert np.linalg.norm((ends - (0, 0, -35))[..., ::2] / (50, 55), axis=2).min() > 1  # only its outer edge is open

    lined = {v for own in face.data.polygons if own.material_index for v in own.vertices}
    near = {v for own in face.data.polygons if lined & set(own.vertices) for v in own.vertices}
    outer = [n for own in face.data.polygons if not near & set(own.vertices) for n in own.loop_indices]
    uvs = np.array([face.data.uv_layers[0].uv[loop].vector for loop in outer])
    assert np.abs(uvs - c.local(face)[[face.data.loops[loop].vertex_index for loop in outer]][:, ::2]).max() < 4e-4

    assert seen_at(face, 0.032, 0.001).endswith("Eyes") and seen_at(face, 0, -0.085) == face.name
    c.set_keys([face], eyeBlinkLeft=1, jawOpen=1)
    assert seen_at(face, 0.032, 0.001) == face.name and seen_at(face, 0, -0.085).endswith("Teeth")


def test_a_failure_leaves_no_copy_and_shows_the_head_again(monkeypatch):
    def failing(*_):
        raise RigError("No room.")

    kinds.sheet_of(procedural_head(), 0.003)
    before = snapshot()
    monkeypatch.setattr(jobs, "build", failing)
    with pytest.raises(RuntimeError, match="No room"):
        ops.build(quality="DRAFT")
    assert snapshot() == before and not bpy.data.objects["Scan"].hide_get()


def test_the_body_of_a_keyed_face_is_not_taken_for_a_bare_head():
    activate(kinds.bare(kinds.in_two(procedural_head(), lambda centres: centres[:, 2] > -0.13)[1]))
    with pytest.raises(RuntimeError, match='"Face" of the same character has'):
        ops.build(quality="DRAFT")


@pytest.mark.slow
def test_the_teeth_and_eyes_of_a_skinned_head_follow_its_bone():
    scan, armature = kinds.scanned("makehuman"), c.add_armature()
    c.bind(scan, armature, {c.HEAD: np.ones(len(scan.data.vertices))})
    face = judging.built(scan, "DRAFT")
    added = [part for part in own_parts(face) if part != face]
    assert len(added) == 2
    assert all(part.vertex_groups.keys() == [c.HEAD] and part.find_armature() == armature for part in added)
