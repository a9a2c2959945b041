"""How the artist's objects, keys and bones map to a `Face`."""

from dataclasses import dataclass, field

import numpy as np

from ...core.anatomy.rig import Rig
from ...core.arrays import Floats, Ints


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
    sees_bends: bool = True  # bendy bones, Preserve Volume and lattices; a rig of format 1 keeps its results without
    # By part: for each shape key that has been renamed since, the name that it has above.
    former_names: dict[int, dict[str, str]] = field(default_factory=dict, metadata={"stored": False})

    def parts_of(self, vertices: Ints) -> Ints:
        """vertices: numbered through all parts."""
        return np.searchsorted(self.starts, vertices, "right") - 1

    def sources(self) -> list[tuple[int, int, str]]:
        """Each one's key of the face, its part, and the name that it has now."""
        now = {(part, old): new for part, names in self.former_names.items() for new, old in names.items()}
        rows = zip(self.source_keys.tolist(), self.source_parts.tolist(), self.source_names, strict=True)
        return [(key, part, now.get((part, name), name)) for key, part, name in rows]

    def names_now(self) -> dict[str, str]:
        """By the name in `key_names`: what the first part that has the key calls it."""
        rows = list(zip(self.sources(), self.source_names))[::-1]
        renamed = {old: new for (key, _, new), old in rows if old == self.key_names[key]}
        return {name: renamed.get(name, name) for name in self.key_names}

    def rest_weights(self) -> Floats:
        """`rest_values` for every key, (K,)."""
        return np.array([self.rest_values.get(name, 0.0) for name in self.key_names])


@dataclass(frozen=True)
class Built:
    rig: Rig
    binding: Binding
    keys_hash: str  # of the keys as they were when last read
    build_id: str  # of all that Build was given; it outlives edits of the keys
