"""The stored rig and its morphs, field by field. docs/formats.md says how to change a format."""

from typing import Any

from ...core.anatomy.attachments import Pins
from ...core.anatomy.bones import Bone
from ...core.anatomy.flesh import Flesh
from ...core.anatomy.morphs import Morphs, Trial
from ...core.anatomy.muscles import Fibres, Muscles
from ...core.anatomy.poisson import SkinCondition
from ...core.anatomy.rig import Rig
from ...core.arrays import Bools, Floats, Ints, Sparse
from ...core.face.feature_points import FeaturePoints
from ...core.face.jaw import Jaw
from ...core.face.model import Face
from ...core.face.survey import Survey
from ...core.formats import Format
from ...core.geometry.distance_field import DistanceField
from ...core.geometry.surface import Surface
from ...core.packing import Arrays, Record
from ..face.binding import Binding, Built

_NAMES = tuple[str, ...]

SURVEY = Record(
    Survey,
    face=Record(
        Face, neutral=Floats, triangles=Ints, keys=Sparse, key_names=_NAMES, skin_weights=Sparse, bone_names=_NAMES
    ),
    welded=Ints,
    to_canonical=Floats,
    roles=Ints,
    lining=Bools,
    features=Record(FeaturePoints, triangles=Ints, barycentric=Floats, inferred=Bools, positions=Floats),
    jaw=Record(Jaw, skin_weights=Floats, centre=Floats, key_motions=Floats, bone_weights=Floats),
    opening=Floats,
    doubts=_NAMES,
    confidence=float,
)
_FLESH = Record(
    Flesh,
    nodes=Floats,
    tets=Ints,
    fractions=Floats,
    is_border=Bools,
    is_lid=Floats,
    skin=Record(SkinCondition, stiffness=Sparse, load=Sparse),
    moved=Ints,
    embedding=Sparse,
)
_BONE = Record(
    Bone,
    surface=Record(Surface, vertices=Floats, triangles=Ints),
    field=Record(DistanceField, origin=Floats, spacing=float, values=Floats),
)
_MUSCLES = Record(
    Muscles,
    names=_NAMES,
    lines=Floats,
    embedding=Sparse,
    ends=Ints,
    normals=Floats,
    sizes=Floats,
    shortenings=Floats,
    fibres=Record(Fibres, tets=Ints, muscles=Ints, fractions=Floats, directions=Floats, reaches=Floats),
)
_PINS = Record(Pins, nodes=Ints, volumes=Floats, on_jaw=Bools)
BINDING = Record(
    Binding,
    starts=Ints,
    to_face=Floats,
    to_armature=Floats,
    size=float,
    mesh_hash=str,
    key_names=_NAMES,
    rest_values=dict[str, float],
    source_keys=Ints,
    source_parts=Ints,
    source_names=_NAMES,
    hair_parts=tuple[int, ...],
    bone_names=_NAMES,
    bone_parts=Ints,
    head_bone=str,
    head_part=int,
    carriers=Ints,
    carrier_bones=_NAMES,
    sees_bends=bool,
)
_RIG = Record(Rig, survey=SURVEY, flesh=_FLESH, cranium=_BONE, jaw=_BONE, muscles=_MUSCLES, pins=_PINS)

_MORPHS = Record(
    Morphs,
    displacements=Floats,
    key_hashes=_NAMES,
    skin_weights=Floats,
    jaw_levers=Floats,
    trial=Record(Trial, shares=Sparse, unfleshly=Bools) | None,
)


def _rig_1_to_2(built: Any, _: Arrays) -> None:
    built["rig"]["survey"]["confidence"] = 1.0
    built["binding"]["sees_bends"] = False


def _morphs_1_to_2(morphs: Any, _: Arrays) -> None:
    morphs["trial"] = None


RIG = Format("rig", Record(Built, rig=_RIG, binding=BINDING, keys_hash=str, build_id=str), (_rig_1_to_2,))
MORPHS = Format("morphs", _MORPHS, (_morphs_1_to_2,))
WRINKLES = Format("wrinkles")  # node groups, which scene/skin makes
