"""From the artist's meshes to a survey of the face."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

import numpy as np
from scipy.sparse import csr_array, identity, kron

from ..arrays import Floats, Ints, Sparse
from ..errors import RigError
from ..face.model import Face
from ..face.survey import Survey
from ..face.validation import validate, validate_hints
from ..face.welding import weld, welded_face, widest_cracks
from .attaching import feature_points
from .doubts import doubts
from .jaw_fitting import fit_jaw, fit_key_motions
from .lining import find_lining
from .registering import Evidence, register
from .roles import find_roles
from .template import average


def survey_face(face: Face, placed: Mapping[str, Floats] = MappingProxyType({}), roles: Ints | None = None) -> Survey:
    """face: in any frame and unit. placed: feature points in that frame. roles: (V,), each a Role, or -1 to find it."""
    validate(face)
    validate_hints(face, placed, roles)
    welded = weld(face)
    given = np.full(welded.max() + 1, -1)
    if roles is not None:
        np.maximum.at(given, welded, roles)
    evidence = Evidence(welded_face(face, welded), placed, given, np.ones(len(face.triangles), bool))
    registration = register(evidence, average())
    seen = registration.completed()
    skin = seen.skin

    holes = [hole for hole in (seen.mouth, *seen.eyes.values()) if hole]
    opening = sum((hole.opening for hole in holes), np.zeros_like(skin.points))
    lining = find_lining(skin, [hole.aperture for hole in holes if hole.aperture and not hole.aperture.sealed], opening)
    features = feature_points(seen, lining)
    found = np.where(given < 0, find_roles(skin, features, lining, opening, seen.drawn), given)
    canonical = replace(skin.face, neutral=skin.points, keys=turned_keys(skin.face.keys, skin.frame))
    jaw_bones = seen.mouth.jaw_bones if seen.mouth else np.zeros(len(face.bone_names), bool)
    jaw = fit_jaw(canonical, found, lining, features, jaw_bones)
    survey = Survey(canonical, welded, skin.frame, found, lining, features, jaw, opening, (), registration.confidence)
    return replace(survey, doubts=doubts(survey, registration.seen))


def with_keys(survey: Survey, face: Face) -> Survey:
    """The survey of the same mesh after its keys were edited, added or removed."""
    if len(face.neutral) != len(survey.welded):
        raise RigError("The mesh has been edited since Build. Build again.")
    validate(face)
    cracks = widest_cracks(face, survey.welded) * np.linalg.norm(survey.to_canonical[0, :3])
    if cracks.max(initial=0) > 0.5:  # mm
        raise RigError(
            f'The shape key "{face.key_names[cracks.argmax()]}" parts vertices that Build took for one. Build again.'
        )
    keys = turned_keys(welded_face(face, survey.welded).keys, survey.to_canonical)
    canonical = replace(survey.face, keys=keys, key_names=face.key_names)
    motions = fit_key_motions(canonical, survey.roles, survey.lining, survey.features, survey.jaw.centre)
    return replace(survey, face=canonical, jaw=replace(survey.jaw, key_motions=motions))


def turned_keys(keys: Sparse, frame: Floats) -> Sparse:
    turned = csr_array(keys @ kron(identity(keys.shape[1] // 3), frame[:3, :3].T, format="csr"), dtype=np.float32)
    turned.sort_indices()
    return turned
