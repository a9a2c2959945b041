"""Keeps Undo safe after a timer has made or deleted datablocks, which no undo step records.

Blender keeps in memory whatever is the same in two steps. An object that has since been given a new datablock would
go on pointing to it, though Undo frees it. With Global Undo off, a step is read whole.
"""

import bpy

from ..session import session


def note_unrecorded() -> None:
    session.has_unrecorded = True


def before_step() -> None:
    session.is_undoing_whole = session.has_unrecorded and bpy.context.preferences.edit.use_global_undo
    if session.is_undoing_whole:
        _set_global_undo(False)


def after_step() -> None:
    if session.is_undoing_whole:
        _set_global_undo(True)
    # In another mode the step may have been that mode's own, which reads no datablock.
    session.has_unrecorded &= bpy.context.mode not in ("OBJECT", "POSE")
    session.is_undoing_whole = False


def _set_global_undo(is_on: bool) -> None:
    preferences = bpy.context.preferences
    was_dirty, preferences.edit.use_global_undo = preferences.is_dirty, is_on
    preferences.is_dirty = was_dirty
