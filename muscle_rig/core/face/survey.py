"""What Build finds out about a face before it gives it anatomy."""

from dataclasses import dataclass
from enum import IntEnum

from ..arrays import Bools, Floats, Ints
from .feature_points import FeaturePoints
from .jaw import Jaw
from .model import Face


class Role(IntEnum):
    """What a vertex is part of. The numbers are part of the stored format."""

    OTHER = 0
    SKIN = 1  # the connected surface that the face belongs to, with its mouth bag, sockets and body
    UPPER_TEETH = 2  # with their gums
    LOWER_TEETH = 3
    TONGUE = 4
    RIGHT_EYE = 5
    LEFT_EYE = 6
    HAIR = 7  # brows, lashes, beard, tear lines: whatever lies on the skin


@dataclass(frozen=True)
class Survey:
    face: Face  # welded and canonical; triangles keep their numbers, and the skin's face outward
    welded: Ints  # for each vertex of the artist's meshes, its vertex of `face`
    to_canonical: Floats  # (4, 4), a similarity
    roles: Ints  # (V,)
    lining: Bools  # (V,): skin hidden inside the head: the mouth bag from the line of the lips in, and the sockets
    features: FeaturePoints
    jaw: Jaw
    opening: Floats  # (V, 3): a displacement that parts the lips by about 8 mm, and the lids if they are shut
    doubts: tuple[str, ...]  # what the artist should check, each with its remedy
    confidence: float  # of the registration: from 1 up, it is sure
