"""Transfers on plain arrays, and measures of the result that share nothing with how it was made."""

from dataclasses import replace

import numpy as np

from core.face.surveys import FACES, plain
from muscle_rig.core.face.feature_points import NAMES
from muscle_rig.core.face.survey import Role
from muscle_rig.core.geometry.parallel_rays import first_hits
from muscle_rig.core.geometry.surface import Surface
from muscle_rig.core.progress import finish
from muscle_rig.core.transfer.transferring import BareFace, transfer
from muscle_rig.core.worker.process import in_process


def transferred(target, source="procedural", placed=None, if_sealed="LIMIT", model=""):
    """The target with the source's keys in place of its own, and all that the transfer returned."""
    bare = BareFace(Surface(target.neutral, target.triangles), len(target.neutral), placed or {}, None, model)
    result = finish(in_process(transfer, plain(source), FACES[source](), bare, if_sealed))
    return replace(target, keys=result.keys, key_names=result.names), result


def mix(face, *stems):
    """All the keys whose names begin so, at 1."""
    return sum(face.key(index) for index, name in enumerate(face.key_names) if name.startswith(stems))


def errors(got, true, vertices):
    """Of each key, as a share of its size."""
    pairs = ((got.key(index)[vertices], true.key(index)[vertices]) for index in range(len(true.key_names)))
    return np.array([np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in pairs])


def open_after_blink(face, roles):
    """The share of the eyeballs that can still be seen from the front. The face must be upright."""
    eyes = np.isin(roles, (Role.LEFT_EYE, Role.RIGHT_EYE))
    low, high = face.neutral[eyes].min(0), face.neutral[eyes].max(0)
    grid = np.stack(np.meshgrid(np.linspace(low[0], high[0], 400), np.linspace(low[2], high[2], 200)), -1).reshape(
        -1, 2
    )

    def seen(points):
        ball, skin = (
            Surface(points, face.triangles[part[face.triangles].all(1)]) for part in (eyes, roles == Role.SKIN)
        )
        return np.count_nonzero(first_hits(ball, grid)[2] < first_hits(skin, grid)[2])

    return seen(face.neutral + mix(face, "eyeBlink")) / seen(face.neutral)


def at_lips(name, values):
    """Values on the vertices of one of FACES, at the middle of its upper and of its lower lip; (2, 3)."""
    features, rows = plain(name).features, [NAMES.index(lip + "_lip_inner") for lip in ("upper", "lower")]
    welded = values[np.unique(plain(name).welded, return_index=True)[1]]
    corners = plain(name).face.triangles[features.triangles[rows]]
    return np.einsum("pc,pci->pi", features.barycentric[rows], welded[corners])
