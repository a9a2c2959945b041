"""Putting a rig and its results on the artist's objects, and taking them off again."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...core.anatomy.morphs import Morphs
from ...core.cache.index import FrameIndex
from ...core.cache.rounding import Offsets
from ..blender import storage
from ..blender.helpers import hand_over_active
from ..blender.keyframes import remove_curves
from ..blender.timeline import time_stretch
from ..face import feature_handles
from ..overlays import anatomy, heat_map
from ..playback import baked_keys, display, live_offsets, staleness
from ..playback.frame_store import load_index, load_offsets
from ..playback.player import CURRENT, GAP_STATES, GAPS
from ..playback.store_writing import can_patch, new_store, patched_store
from ..rig import findings, muscle_lines, overrides
from ..rig.rigged import Rigged, own_parts, properties, save_rig
from ..rig.settings import rename_sculpts
from ..scan import results as scan_results
from ..session import session
from ..skin import modifiers as skin_modifiers
from ..skin import upkeep as skin
from . import watcher


def install_rig(rigged: Rigged, morphs: Morphs | None) -> None:
    """Store the rig, keeping the artist's settings for each muscle and key that it still has."""
    if rigged.face.override_library:
        overrides.keep_precomputed(rigged, morphs)
        return
    face, rig, data = rigged.face, rigged.built.rig, properties(rigged.face)
    if morphs and morphs is not storage.loaded(data.stored_morphs):
        findings.record_trial(face, findings.tried(rig.survey, rigged.built.binding, morphs.trial))
    save_rig(face, rigged.built, morphs)
    if own_parts(face) != rigged.parts or len(data.members) != len(rigged.parts) - 1:
        _set_members(face, rigged.parts[1:])
    data.tet_count = rig.tet_count
    for number in reversed(range(len(data.muscles))):
        if data.muscles[number].name not in rig.muscles.names:
            data.muscles.remove(number)
    _add_missing(data.muscles, rig.muscles.names)
    rename_sculpts(rigged)
    _add_missing(data.sculpts, rigged.built.binding.names_now().values())
    face.update_tag()


def join_shot(face: Object) -> None:
    """From now on it touches the other characters and its own limbs, however it is simulated."""
    properties(face).is_in_shot = True
    overrides.make_editable(face)
    face.update_tag()


def install_frames(
    rigged: Rigged,
    index: FrameIndex,
    offsets: Sequence[Offsets],
    states: Mapping[int, str],
    scene: Scene,
    checked: Iterable[int] = (),
) -> None:
    """offsets: of each of the index's slots. states: of the frames; those that it lacks are stale.

    checked: the frames that were just read from the scene.
    """
    display.show_store(rigged, new_store(rigged, index, offsets, time_stretch(scene)))
    skin.install_blood(rigged, scene)
    display.set_states(rigged.face, staleness.states_of(index, states))
    if CURRENT in states.values() and baked_keys.baked_blocks(rigged.face):
        baked_keys.show_bake(rigged.face, False)
    staleness.forget_conditions(rigged.face)
    session.of(rigged.face).doubted.difference_update(checked)
    watcher.check_later(rigged.face)


def replace_frames(rigged: Rigged, patch: FrameIndex, offsets: Sequence[Offsets], scene: Scene) -> None:
    """Give some frames new results, which are current. The others keep their results and their states.

    patch: of those frames alone, as `Plan.index(only=...)` gives it; they need not have been simulated before. Its
    conditions and span become the shot's, and other frames that do not hold under those lose their results.
    offsets: of each of the patch's slots, as `frame_store.packer`, `localiser` or `offsets_at` gives them.

    Slots may be numbered anew. No check of other frames is started, and nothing that was read is forgotten.
    """
    face, frames = rigged.face, patch.frames.tolist()
    if not frames:
        return
    if can_patch(rigged, patch.conditions, scene):
        states, gaps = _states_with(face, frames)
        display.swap_store(face, patched_store(rigged, patch, offsets))
        skin.install_blood(rigged, scene, frames)
        display.set_states(face, gaps, GAP_STATES)
    else:
        known = staleness.states_by_frame(face) | dict.fromkeys(frames, CURRENT)
        (index, kept), every = load_index(face).patched(patch), [*load_offsets(face), *offsets]
        display.show_store(rigged, new_store(rigged, index, [every[number] for number in kept], time_stretch(scene)))
        skin.install_blood(rigged, scene)
        states = staleness.states_of(index, known)
    display.set_states(face, states)
    if baked_keys.baked_blocks(face):
        baked_keys.show_bake(face, False)
    session.of(face).doubted.difference_update(frames)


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
    stores = [data.stored_rig, data.stored_morphs, data.frame_store, data.bake_made_from, data.report_made_from]
    if baked_keys.baked_blocks(face) and not baked_keys.is_bake_shown(face):
        baked_keys.show_bake(face, True)
    anatomy.hide(face)
    heat_map.hide(face)
    live_offsets.hide(face)
    for kind in (feature_handles, muscle_lines):
        kind.remove(face)
    scan_results.remove(face)
    _set_members(face, [])
    _release_part(face)
    for store in stores:
        storage.release(store)


def _states_with(face: Object, frames: Sequence[int]) -> tuple[str, str]:
    """Of all frames and gaps, once these frames are current and the gaps beside them are free."""
    earlier, free = load_index(face).frames, GAPS[True, True]
    first, last = (earlier[0], earlier[-1]) if len(earlier) else (frames[0], frames[0])
    before, first, last = max(first - frames[0], 0), min(first, frames[0]), max(last, frames[-1])
    states, gaps = (
        bytearray((filler * before + text).ljust(last - first + length, filler), "ascii")
        for text, filler, length in (
            (display.get_states(face), staleness.UNSIMULATED, 1),
            (display.get_states(face, GAP_STATES), free, 2),
        )
    )
    for at in (frame - first for frame in frames):
        states[at], gaps[at], gaps[at + 1] = ord(CURRENT), ord(free), ord(free)
    return states.decode(), gaps.decode()


def _set_members(face: Object, others: Sequence[Object]) -> None:
    members = properties(face).members
    for former in set(own_parts(face)[1:]) - set(others):
        _release_part(former)
    members.clear()
    for part in others:
        members.add().object = part
        properties(part).face = face


def _release_part(part: Object) -> None:
    skin_modifiers.detach(part)
    display.remove_modifier(part)
    remove_curves(part, "muscle_rig.")
    data = properties(part)
    # Unsetting the group would not lower the user counts of what it points to.
    data.stored_rig = data.stored_morphs = data.frame_store = data.face = data.colliders = None
    data.scan.target = data.scan.collection = data.bake_made_from = data.report_made_from = None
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
