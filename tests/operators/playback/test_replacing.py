"""New results for a few frames of a shot."""

from dataclasses import replace

import bpy
import numpy as np

from muscle_rig.scene.playback import frame_store
from muscle_rig.scene.rig.rigged import load_rigged
from muscle_rig.scene.simulation.installation import replace_frames
from operators.shots import EXACT, MIX, POSES, PUCKER, VISIBLE, correction, size, stale_frames


def negate(face, *frames):
    """Their corrections point the other way."""
    index = frame_store.load_index(face)
    slots = tuple(replace(index.slot(frame)) for frame in frames)
    patch = replace(index, frames=np.array(frames), frame_slots=np.arange(len(frames)), slots=slots, heads=None)
    offsets = [-frame_store.offsets_at(face, frame) for frame in frames]
    replace_frames(load_rigged(face), patch, offsets, bpy.context.scene)


def test_only_those_frames_change(face):
    before = {frame: correction(face, frame) for frame in POSES}
    negate(face, PUCKER, MIX)
    assert size(before[MIX]) > VISIBLE and stale_frames(face) == []
    for frame in POSES:
        assert size(correction(face, frame) - before[frame] * (-1 if frame in (PUCKER, MIX) else 1)) < EXACT
