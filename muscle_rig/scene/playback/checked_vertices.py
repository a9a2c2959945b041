"""The vertices by which the modifier knows a pose, and where each stored pose has them."""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.cache.index import Slot
from ...core.face.welding import first_occurrences
from ...core.geometry.clouds import spread_out
from ..blender.meshes import multires_of
from ..rig.rigged import Rigged
from ..session import session

_SPREAD = 32
_TOLERANCE = 0.05  # mm
_ROUNDING = 2e-6  # of a coordinate: Blender adds up the keys in single precision


def choose(rigged: Rigged) -> Ints:
    """Numbered through all parts: on each, some that are well spread, and the one that each key moves most.

    Hair has none, because its keys may differ from their namesakes. A Multiresolution hides where they are.
    """
    rig, binding = rigged.built.rig, rigged.built.binding
    face, originals, chosen = rig.survey.face, first_occurrences(rig.survey.welded), [np.empty(0, int)]
    parts = binding.parts_of(originals)
    caged = [number for number, part in enumerate(rigged.parts) if multires_of(part)]
    for part in np.setdiff1d(parts[rig.moved], [*binding.hair_parts, *caged]):
        own, moved = np.flatnonzero(parts == part), rig.moved[parts[rig.moved] == part]
        chosen.append(moved[spread_out(face.neutral[moved], _SPREAD)])
        if face.key_names:
            chosen.append(own[np.ravel(abs(face.keys_of(own)).argmax(axis=1)) // 3])
    return originals[np.unique(np.concatenate(chosen))]


def at_rest(rigged: Rigged, vertices: Ints) -> Floats:
    """Each in its part's local space, (P, 3)."""
    survey, to_local = rigged.built.rig.survey, _to_local(rigged, vertices)
    return np.einsum("pij,pj->pi", to_local[:, :, :3], survey.face.neutral[survey.welded[vertices]]) + to_local[:, :, 3]


def moves(rigged: Rigged, vertices: Ints, slots: Sequence[Slot]) -> Floats:
    """From there, with the plain keys and no bones, in tolerances; (S, P, 3)."""
    survey, names = rigged.built.rig.survey, rigged.built.rig.survey.face.key_names
    made_from = rigged.built.build_id, rigged.built.keys_hash, vertices.tobytes()
    keys = session.of(rigged.face).remember("checked", lambda: survey.face.keys_of(survey.welded[vertices]), made_from)
    keyed = np.reshape([slot.signature.weights_of(names) for slot in slots], (len(slots), len(names))) @ keys
    local = np.einsum(
        "pij,spj->spi", _to_local(rigged, vertices)[:, :, :3], keyed.reshape(len(slots), len(vertices), 3)
    )
    return local / tolerances(rigged)[rigged.built.binding.parts_of(vertices), None]


def tolerances(rigged: Rigged) -> Floats:
    """How far a vertex may be from its place, in each part's local units; (P,)."""
    to_local = rigged.from_canonical()
    millimetre = np.linalg.norm(to_local[:, :3, :3], 2, axis=(1, 2))
    return _TOLERANCE * millimetre + _ROUNDING * np.abs(to_local[:, :3, 3]).max(axis=1)


def _to_local(rigged: Rigged, vertices: Ints) -> Floats:
    return rigged.from_canonical()[rigged.built.binding.parts_of(vertices), :3]
