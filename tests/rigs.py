"""Rigs to test the core with. They are cached, so never write to their arrays."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.sparse import csr_array, vstack

import heads
from muscle_rig.core.anatomy import rig as rigs
from muscle_rig.core.face.pose import Pose
from muscle_rig.core.physics.hessian import Hessian
from muscle_rig.core.physics.terms import total_gradient
from muscle_rig.core.progress import finish
from muscle_rig.core.registration.surveying import survey_face

FACES = {"procedural": heads.procedural_head, "ict": heads.ict, "makehuman": heads.makehuman}


@cache
def rigged(name="procedural", quality="DRAFT"):
    """A rig and its morphs."""
    return rig_of(FACES[name](), quality)


def rig_of(face, quality="DRAFT"):
    rig = finish(rigs.build(survey_face(face), quality))
    return rig, finish(rigs.precompute(rig))


def with_key(name, displacement):
    """The procedural rig and its morphs with one more key, (V, 3), that leaves the jaw alone."""
    rig, morphs = rigged()
    face, jaw = rig.survey.face, rig.survey.jaw
    keys = csr_array(vstack([face.keys, csr_array(displacement.reshape(1, -1))]), dtype=np.float32)
    face = replace(face, keys=keys, key_names=(*face.key_names, name))
    jaw = replace(jaw, key_motions=np.concatenate([jaw.key_motions, 0 * jaw.key_motions[:1]]))
    rig = replace(rig, survey=replace(rig.survey, face=face, jaw=jaw))
    return rig, finish(rigs.precompute(rig, morphs))


def pose_of(rig, props=(), extra=None, **weights):
    """extra: added activations, by muscle."""
    face = rig.survey.face
    assert set(weights) <= set(face.key_names)
    return Pose(
        np.array([float(weights.get(name, 0)) for name in face.key_names]),
        np.tile(np.eye(3, 4), (len(face.bone_names), 1, 1)),
        np.array([float((extra or {}).get(name, 0)) for name in rig.muscles.names]),
        props,
    )


def skin(rig, pose, solution=None):
    """The vertices of the plain keys, or of the simulation."""
    vertices = rig.survey.face.positions(pose.weights, pose.bones)
    if solution:
        vertices[rig.moved] += solution.correction
    return vertices


def furthest(first, second=0):
    return np.linalg.norm(first - second, axis=-1).max()


def assert_derivatives_agree(term, u, seed=0, step=1e-6):
    """A term's gradient and Hessian against central differences of its energy and gradient."""
    gradient, hessian = total_gradient([term], u), Hessian(len(u))
    term.add_hessian(u, hessian)
    assert gradient.any()
    way = np.random.default_rng(seed).normal(size=u.shape) + gradient / np.abs(gradient).max()
    ahead, behind = u + step * way, u - step * way
    np.testing.assert_allclose((term.energy(ahead) - term.energy(behind)) / (2 * step), np.vdot(gradient, way), 1e-5)
    change = (total_gradient([term], ahead) - total_gradient([term], behind)).ravel() / (2 * step)
    assert np.linalg.norm(hessian.matrix() @ way.ravel() - change) <= 1e-4 * np.linalg.norm(change)
