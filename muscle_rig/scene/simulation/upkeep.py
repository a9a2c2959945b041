"""Mends what a load, an append or a rename has done to a stored rig."""

from bpy.types import Object, Scene

from ...core.cache.formats import FRAMES
from ..blender import reel, storage
from ..blender.timeline import time_stretch
from ..playback import baked_keys, dependents, display, frame_store
from ..playback.store_writing import new_store
from ..rig.overrides import follow_library
from ..rig.rigged import load_rigged, properties
from ..rig.settings import rename_sculpts
from ..session import session
from ..skin import modifiers as skin_modifiers
from ..skin import upkeep as skin


def mend(face: Object, scene: Scene) -> bool:
    """Returns whether the frames' nodes changed. Whatever is linked, or from a newer release, is left alone."""
    follow_library(face)
    rigged, player = load_rigged(face), properties(face).frame_store
    _tend_pages(face, scene)
    if not face.library and not face.override_library:
        rename_sculpts(rigged)
        for part in rigged.parts:
            skin_modifiers.mend(part)
    elif not face.library:
        skin.apply_settings(face)  # the library may have changed one of those that the shot's gains were made from
    if player is None or face.library or player.library:
        return False
    if storage.version(player) == FRAMES.version:
        return storage.restore_holders(player)
    if player.get("build_id") != rigged.built.build_id:
        return False  # an override's frames, of a rig that its library has since replaced
    index = frame_store.load_index(face)
    display.swap_store(face, new_store(rigged, index, frame_store.load_offsets(face), time_stretch(scene)))
    if baked_keys.is_bake_shown(face) and baked_keys.baked_blocks(face, baked_keys.SHOT):
        dependents.record(face, dependents.BAKE, index)  # Simulate hides a bake, so a shown one is of these frames
    return True


def _tend_pages(face: Object, scene: Scene) -> None:
    """Once after a load, and whenever the scene comes to another page."""
    state, player, page = session.of(face), properties(face).frame_store, scene.frame_current // reel.FRAMES_A_PAGE
    state.remember("pictures", storage.mark_pictures_as_data)
    if player:
        state.remember("page", lambda: reel.free_far_pages(player, page), page)
