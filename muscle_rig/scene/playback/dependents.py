"""A bake and the shot report keep what they were made from, to know when that has changed."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...core.cache.formats import FRAMES
from ...core.cache.index import STALE, Conditions, FrameIndex
from ..blender import storage
from ..rig.rigged import properties
from ..session import session
from . import baked_keys

BAKE, REPORT = "bake", "report"
ANY_FRAME = 0  # stands for all, where correctives are concerned


def made_from(face: Object) -> dict[str, FrameIndex]:
    stores = {name: getattr(properties(face), f"{name}_made_from") for name in (BAKE, REPORT)}
    return {name: storage.load(stored, FRAMES) for name, stored in stores.items() if stored}


def record(face: Object, name: str, index: FrameIndex | None) -> None:
    """It has just been made, or taken away."""
    storage.replace(properties(face), f"{name}_made_from", index, FRAMES)
    setattr(properties(face), f"{name}_is_stale", False)
    session.of(face).changed[name].clear()


def record_correctives(face: Object, keys: dict[str, str]) -> None:
    """They serve any pose, so only the hashes of the keys are kept."""
    record(face, BAKE, FrameIndex(Conditions(keys=keys), np.array([ANY_FRAME]), np.array([STALE])))


def unbaked(face: Object, frames: Sequence[int]) -> list[int]:
    """Those that lie outside a baked animation."""
    index = made_from(face).get(BAKE)
    return np.setdiff1d(frames, index.frames).tolist() if index and index.slots else []


def note(face: Object, name: str, frame: int, is_same: bool) -> None:
    changed = session.of(face).changed[name]
    (changed.discard if is_same else changed.add)(frame)


def update(face: Object) -> bool:
    """Each is stale from its first changed frame until all are known to be the same. Returns whether the face changed.

    A stale bake makes way for the simulation, and comes back if the edit is taken back.
    """
    data, state, was_shown = properties(face), session.of(face), baked_keys.is_bake_shown(face)
    for name in (BAKE, REPORT):
        was_stale = getattr(data, f"{name}_is_stale")
        if was_stale != (bool(state.changed[name]) or (was_stale and bool(state.unchecked))):
            setattr(data, f"{name}_is_stale", not was_stale)
    if was_shown if data.bake_is_stale else data.bake_is_withheld:
        baked_keys.show_bake(face, not data.bake_is_stale)
        data.bake_is_withheld = data.bake_is_stale
    return was_shown != baked_keys.is_bake_shown(face)
