"""What the characters of a shot put in the way of one face: their heads, and their limbs and its own."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.face.pose import Neighbour, Pose
from ...core.geometry.alignment import transformed
from ...core.geometry.surface import Surface
from ...core.physics.contact.heads import CENTRE, RADIUS, Head, scale_of
from ..face.limbs import SCOUTED, Limb, read_limb
from ..face.reading import keys_hash
from ..face.subdivision import is_subdivided
from ..session import session

if TYPE_CHECKING:
    from .rigged import Rigged

KEPT = "limbs", "keys hash"  # until a mesh is edited
_SAME_PLACE = 40.0  # mm of each head: with their centres nearer, one character has not been moved off the other yet


def limbs(rigged: "Rigged") -> dict[Object, Limb]:
    body, built = rigged.body, rigged.built
    made_from = built.build_id, *((obj.session_uid, obj.parent_bone, *obj.vertex_groups.keys()) for obj in body)
    found = session.of(rigged.face).remember(
        "limbs", lambda: [read_limb(obj, rigged.parts, built) for obj in body], made_from
    )
    return dict(sorted(((obj, limb) for obj, limb in zip(body, found) if limb), key=lambda own: own[1].rank))


def touched(rigged: "Rigged", pose: Pose, to_world: Floats, depsgraph: Depsgraph) -> Pose:
    """With whatever of them is near enough to touch, so that all else leaves the pose as it was."""
    from_world = np.linalg.inv(to_world)
    props, neighbours = _near_limbs(rigged, rigged, pose, from_world, depsgraph), list[Neighbour]()
    frames = []
    for other in rigged.company[1:]:
        with suppress(RigError):  # it shows no frames itself, and says why
            frames.append((other, from_world @ other.to_world(depsgraph)))
    for other, frame in sorted(frames, key=lambda own: _distance(own[1])):
        if _distance(frame) < _SAME_PLACE:
            continue
        props += _near_limbs(other, rigged, pose, from_world, depsgraph)
        if _distance(frame) < RADIUS:
            met = _head(other).posed(other.pose(depsgraph, with_props=False), frame)
            if _head(rigged).is_near(pose, met.surface):
                _check_keys(other)
                neighbours.append(met)
    return replace(pose, props=(*pose.props, *props), neighbours=tuple(neighbours))


def _distance(frame: Floats) -> float:
    """From the head's centre to the point between it and that of the head in this frame."""
    return float(np.linalg.norm(transformed(frame, CENTRE[None]) - CENTRE)) / (1 + scale_of(frame))


def _near_limbs(
    owner: "Rigged", rigged: "Rigged", pose: Pose, from_world: Floats, depsgraph: Depsgraph
) -> list[Surface]:
    """All of the owner's or none, since friction knows a prop by its number."""
    own = limbs(owner).items()
    scouts = (limb.scouts(obj, from_world, depsgraph) for obj, limb in own)
    if not any(_head(rigged).reaches(pose, points, np.full(len(points), SCOUTED)) for points in scouts):
        return []
    surfaces = [limb.surface(obj, from_world, depsgraph) for obj, limb in own]
    return surfaces if any(_head(rigged).is_near(pose, surface) for surface in surfaces) else []


def _head(rigged: "Rigged") -> Head:
    built, subdivided = rigged.built, is_subdivided(rigged.face)
    made_from = built.build_id, built.keys_hash, subdivided
    return session.of(rigged.face).remember("head", lambda: Head(built.rig, subdivided), made_from)


def _check_keys(other: "Rigged") -> None:
    built = other.built
    now = session.of(other.face).remember(
        "keys hash", lambda: keys_hash(other.parts, built.binding.former_names), built.keys_hash
    )
    if now != built.keys_hash:
        raise RigError(f'"{other.face.name}" touches this face, and its keys were edited. Press Simulate Shot.')
