"""The vertices by which the modifier knows a pose, and where each stored pose has them."""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.cache.index import Slot
from ...core.face.welding import first_occurrences
from ...core.geometry.clouds import spread_out
from ..rig.rigged import Rigged

_SPREAD = 32
_TOLERANCE = 0.05  # mm
_ROUNDING = 2e-6  # of a coordinate: Blender adds up the keys in single precision


def choose(rigged: Rigged) -> Ints:
    """Numbered through all parts: on each, some that are well spread, and the one that each key moves most.

    Hair has none, because its keys may differ from their namesakes.
    """
    rig, binding = rigged.built.rig, rigged.built.binding
    face, originals, chosen = rig.survey.face, first_occurrences(rig.survey.welded), [np.empty(0, int)]
    parts = binding.parts_of(originals)
    for part in np.setdiff1d(parts[rig.moved], binding.hair_parts):
        own, moved = np.flatnonzero(parts == part), rig.moved[parts[rig.moved] == part]
        chosen.append(moved[spread_out(face.neutral[moved], _SPREAD)])
        chosen.append(own[np.ravel(abs(face.keys_of(own)).argmax(axis=1)) // 3])
    return originals[np.unique(np.concatenate(chosen))]


def positions(rigged: Rigged, vertices: Ints, slots: Sequence[Slot]) -> Floats:
    """With the plain keys and no bones, each in its part's local space; (S, P, 3)."""
    survey = rigged.built.rig.survey
    face, welded = survey.face, survey.welded[vertices]
    weights = [slot.signature.weights_of(face.key_names) for slot in slots]
    keyed = np.reshape(weights, (len(slots), len(face.key_names))) @ face.keys_of(welded)
    points = face.neutral[welded] + keyed.reshape(len(slots), len(vertices), 3)
    to_local = rigged.from_canonical()[rigged.built.binding.parts_of(vertices)]
    return np.einsum("pij,spj->spi", to_local[:, :3, :3], points) + to_local[:, :3, 3]


def tolerances(rigged: Rigged) -> Floats:
    """How far a vertex may be from its place, in each part's local units; (P,)."""
    to_local = rigged.from_canonical()
    millimetre = np.linalg.norm(to_local[:, :3, :3], 2, axis=(1, 2))
    return _TOLERANCE * millimetre + _ROUNDING * np.abs(to_local[:, :3, 3]).max(axis=1)
