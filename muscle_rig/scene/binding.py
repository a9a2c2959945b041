"""How the artist's objects, keys and bones map to a `Face`."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints


@dataclass(frozen=True)
class Binding:
    """Holds no object's name, so it survives renaming and duplicating. Parts are numbered as they were given.

    A bone of the face is a pair: a part, and a bone of the armature that deforms it. The bone "" stands for the
    part's own motion as an object.
    """

    starts: Ints  # (P + 1,): where each part's vertices begin
    to_face: Floats  # (P, 4, 4): from each part's local space to the raw frame
    to_armature: Floats  # (P, 4, 4): from the raw frame to the space of the armature that deforms each part
    size: float  # of the keyed region, in the raw frame
    mesh_hash: str

    key_names: tuple[str, ...]
    # Keys that give the character its build are part of the neutral at these values, and their weights count from them.
    rest_values: dict[str, float]
    # One entry for each shape key that makes up a key of the face.
    source_keys: Ints  # (S,): the key of the face
    source_parts: Ints  # (S,)
    source_names: tuple[str, ...]
    hair_parts: tuple[int, ...]  # they only ride on the skin, so their keys may differ from their namesakes

    bone_names: tuple[str, ...]
    bone_parts: Ints  # (B,)
    head_bone: str
    head_part: int
    carriers: Ints  # (P,): the part whose bones each part uses; it must keep its place on that part
    carrier_bones: tuple[str, ...]  # the carrier's bone that each part is parented to, or ""

    def rest_weights(self) -> Floats:
        """`rest_values` for every key, (K,)."""
        return np.array([self.rest_values.get(name, 0.0) for name in self.key_names])
