"""Putting a rig and its results on the artist's objects, and taking them off again."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..core.anatomy.morphs import Morphs
from ..core.arrays import Floats
from . import (
    anatomy,
    baked_keys,
    display,
    error_maps,
    feature_handles,
    heat_map,
    live_offsets,
    muscle_lines,
    scan_marks,
    staleness,
    storage,
    watcher,
)
from .frame_index import FrameIndex
from .frame_store import load_index, new_store, time_stretch
from .helpers import hand_over_active
from .keyframes import remove_curves
from .player import CURRENT
from .rigged import Rigged, own_parts, properties, save_rig


def install_rig(rigged: Rigged, morphs: Morphs | None) -> None:
    """Store the rig, keeping the artist's settings for each muscle and key that it still has."""
    face, rig, data = rigged.face, rigged.built.rig, properties(rigged.face)
    save_rig(face, rigged.built, morphs)
    if own_parts(face) != rigged.parts or len(data.members) != len(rigged.parts) - 1:
        _set_members(face, rigged.parts[1:])
    data.tet_count = rig.tet_count
    for number in reversed(range(len(data.muscles))):
        if data.muscles[number].name not in rig.muscles.names:
            data.muscles.remove(number)
    _add_missing(data.muscles, rig.muscles.names)
    _add_missing(data.sculpts, rigged.built.binding.key_names)
    face.update_tag()


def install_frames(
    rigged: Rigged, index: FrameIndex, offsets: Sequence[Floats], states: Mapping[int, str], scene: Scene
) -> None:
    """offsets: of each of the index's slots. states: of the frames; those that it lacks are stale."""
    display.show_store(rigged, new_store(rigged, index, offsets, time_stretch(scene)))
    display.set_frame_states(rigged.face, staleness.states_of(index, states))
    if CURRENT in states.values() and baked_keys.baked_blocks(rigged.face):
        baked_keys.show_bake(rigged.face, False)
    staleness.forget_conditions(rigged.face)
    watcher.check_later(rigged.face)


def clear_frames(rigged: Rigged, scene: Scene) -> None:
    install_frames(rigged, FrameIndex(), [], {}, scene)


def install_build(rigged: Rigged, morphs: Morphs | None, scene: Scene) -> None:
    """Store a new rig. The frames of an earlier one stay if it was the very same, and are otherwise stale."""
    face, earlier = rigged.face, _build_id(rigged.face)
    install_rig(rigged, morphs)
    if earlier != rigged.built.build_id:
        # The modifier comes now, because a library override could only put it last.
        install_frames(rigged, _readable_index(face).all_stale(), [], {}, scene)
    heat_map.hide(face)
    if anatomy.is_shown(face):
        hand_over_active(face)
        anatomy.show(face, bpy.context.evaluated_depsgraph_get())


def uninstall(face: Object) -> None:
    data = properties(face)
    stores = [data.stored_rig, data.stored_morphs, data.frame_store]
    if baked_keys.baked_blocks(face) and not baked_keys.is_bake_shown(face):
        baked_keys.show_bake(face, True)
    anatomy.hide(face)
    heat_map.hide(face)
    live_offsets.hide(face)
    for kind in (feature_handles, muscle_lines, error_maps):
        kind.remove(face)
    for scan in filter(None, (data.scan.target, *getattr(data.scan.collection, "all_objects", ()))):
        scan_marks.clear(scan)
    _set_members(face, [])
    _release_part(face)
    for store in stores:
        storage.release(store)


def _set_members(face: Object, others: Sequence[Object]) -> None:
    members = properties(face).members
    for former in set(own_parts(face)[1:]) - set(others):
        _release_part(former)
    members.clear()
    for part in others:
        members.add().object = part
        properties(part).face = face


def _release_part(part: Object) -> None:
    display.remove_modifier(part)
    remove_curves(part, "muscle_rig.")
    data = properties(part)
    # Unsetting the group would not lower the user counts of what it points to.
    data.stored_rig = data.stored_morphs = data.frame_store = data.face = data.colliders = None
    data.scan.target = data.scan.collection = None
    part.property_unset("muscle_rig")


def _add_missing(collection: Any, names: Iterable[str]) -> None:
    for name in names:
        if name not in collection:
            collection.add().name = name


def _build_id(face: Object) -> str:
    player = properties(face).frame_store
    return player.get("build_id", "") if player and display.find_modifier(face) else ""


def _readable_index(face: Object) -> FrameIndex:
    """Build is the remedy for a damaged store, so it must not depend on one."""
    try:
        return load_index(face)
    except storage.DamagedError:
        return FrameIndex()
