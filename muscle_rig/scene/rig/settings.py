"""The artist's properties as the core's `Settings`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields, replace
from math import isclose
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.anatomy.layers import PAINTABLE
from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.physics.settings import PRESETS, MuscleSettings, Settings
from ..blender.meshes import gather, group_weights
from ..face.shape_keys import key_blocks
from ..face.subdivision import is_subdivided
from .rigged import Rigged, is_rigged, properties

_MAPS = {
    "follow_sculpt_map": "follow_sculpt_group",
    "flesh_tracks_map": "flesh_tracks_group",
    "stiffness_map": "stiffness_group",
}
_LAYER_MAPS = {f"{layer}_map": f"{layer}_group" for layer in PAINTABLE}
_NUMBERS = [field.name for field in fields(Settings) if isinstance(field.default, bool | float)]  # and switches
# Wrinkles are no part of `Settings`, since no frame depends on them.
_PRESET_VALUES = {name: vars(preset) | {"wrinkles": float(preset.living)} for name, preset in PRESETS.items()}
_IN_PRESETS = [
    name for name in _PRESET_VALUES["DEFAULT"] if len({repr(values[name]) for values in _PRESET_VALUES.values()}) > 1
]


def read_settings(rigged: Rigged) -> Settings:
    data = properties(rigged.face)
    groups = _MAPS | (_LAYER_MAPS if data.living else {})
    maps: dict[str, Any] = {name: painted(rigged, getattr(data, group)) for name, group in groups.items()}
    return replace(unpainted_settings(rigged), **maps)


def unpainted_settings(rigged: Rigged) -> Settings:
    """All but the maps, which are slow to read."""
    face, data = rigged.face, properties(rigged.face)
    usual = asdict(MuscleSettings())
    rows = np.transpose([gather(data.muscles, name, np.float32) for name in usual]).tolist()
    changed = {name: row for name, row in zip(data.muscles.keys(), rows) if row != [*usual.values()]}
    is_sculpted = gather(data.sculpts, "as_sculpted", np.float32).any()
    return Settings(
        **{name: getattr(data, name) for name in _NUMBERS if hasattr(data, name)},
        subdivided=is_subdivided(face),
        as_sculpted={key: row.as_sculpted for key, row in _sculpts(rigged) if row.as_sculpted} if is_sculpted else {},
        muscles={name: MuscleSettings(*row) for name, row in changed.items()},
    )


def rename_sculpts(rigged: Rigged) -> None:
    """A row of Leave as Sculpted goes by the name that its key has now."""
    rows, names = properties(rigged.face).sculpts, rigged.built.binding.names_now()
    for key, row in _sculpts(rigged):
        if row.name != names.get(key, row.name):
            if names[key] in rows:  # left by a key that was deleted
                rows[names[key]].name = ""
            row.name, row.key = names[key], key


def matching_preset(data: Any) -> str | None:
    for name, values in _PRESET_VALUES.items():
        if all(isclose(getattr(data, field), values[field], rel_tol=1e-6) for field in _IN_PRESETS):
            return name
    return None


def is_new(face: Object) -> bool:
    """Whether it has no rig, and nobody has chosen its preset. A button then gives it living tissue."""
    is_chosen = face.is_property_set("muscle_rig") and any(map(properties(face).is_property_set, _IN_PRESETS))
    return not (is_chosen or is_rigged(face))


@contextmanager
def trying_preset(face: Object, name: str) -> Iterator[None]:
    """For a new face. If the work fails or is stopped, the face is new again."""
    was_unset = not face.is_property_set("muscle_rig")
    apply_preset(properties(face), name)
    try:
        yield
    except BaseException:
        with suppress(ReferenceError):  # the face itself is gone
            for owner, field in [(face, "muscle_rig")] if was_unset else [(properties(face), f) for f in _IN_PRESETS]:
                owner.property_unset(field)
        raise


def apply_preset(data: Any, name: str) -> None:
    """Set what the presets differ in, and leave the rest."""
    for field in _IN_PRESETS:
        setattr(data, field, _PRESET_VALUES[name][field])


def _sculpts(rigged: Rigged) -> list[tuple[str, Any]]:
    """The rows of Leave as Sculpted, each with the rig's name for its key."""
    present = {block.name: block.name for part in rigged.parts for block in key_blocks(part)}
    present |= {now: name for name, now in rigged.built.binding.names_now().items() if now in present}
    return [(present.get(row.name) or row.key or row.name, row) for row in properties(rigged.face).sculpts if row.name]


def painted(rigged: Rigged, group: str, absent: float = 1.0) -> Floats | None:
    """A vertex group on the surveyed face, (V,); `absent` on the parts that lack it."""
    if not group:
        return None
    if group not in rigged.face.vertex_groups:
        raise RigError(f'"{rigged.face.name}" has no vertex group "{group}". Choose another under Painted Maps.')
    weights = [
        group_weights(part, [group]).toarray().ravel() if group in part.vertex_groups else np.full(count, absent)
        for part, count in zip(rigged.parts, np.diff(rigged.built.binding.starts))
    ]
    welded = rigged.built.rig.survey.welded
    return np.bincount(welded, np.concatenate(weights)) / np.bincount(welded)
