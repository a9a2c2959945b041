"""New results for a few frames of a shot."""

from dataclasses import replace

import bpy
import numpy as np

from muscle_rig.core.cache.rounding import MOST_ERROR
from muscle_rig.scene.playback import frame_store, staleness
from muscle_rig.scene.rig.rigged import load_rigged
from muscle_rig.scene.session import session
from muscle_rig.scene.simulation.installation import replace_frames
from operators.shots import EXACT, MIX, POSES, PUCKER, VISIBLE, correction, ops, size, snapshot, stale_frames


def give(face, offsets, like=None):
    """offsets: by frame. like: the frame whose pose they are all in, if not their own."""
    index, frames = frame_store.load_index(face), np.array(sorted(offsets))
    slots = tuple(index.slot(like or frame) for frame in frames)
    patch = replace(index, frames=frames, frame_slots=np.arange(len(frames)), slots=slots, heads=None)
    replace_frames(load_rigged(face), patch, [offsets[frame] for frame in frames], bpy.context.scene)


def negate(face, *frames):
    give(face, {frame: -frame_store.offsets_at(face, frame) for frame in frames})


def test_only_those_frames_change(face):
    before = {frame: correction(face, frame) for frame in POSES}
    negate(face, PUCKER, MIX)
    assert size(before[MIX]) > VISIBLE and stale_frames(face) == []
    for frame in POSES:
        assert size(correction(face, frame) - before[frame] * (-1 if frame in (PUCKER, MIX) else 1)) < EXACT


def test_any_offsets_play_within_the_error_at_frames_far_before_and_after(face):
    """The keys are held beyond the last keyframe, and at rest before the first."""
    stored, random = frame_store.stored_vertices(load_rigged(face)), np.random.default_rng(0)
    before = correction(face, PUCKER)
    for like, reaches in (MIX, {15: 1, 16: 1, 17: 300, 5000: 1}), (1, {-17: 50, -16: 0, 0: 1}):
        offsets = {frame: random.uniform(-mm, mm, (len(stored), 3)) for frame, mm in reaches.items()}
        give(face, {frame: own / 1000 for frame, own in offsets.items()}, like)
        unit = 1000 * np.linalg.norm(load_rigged(face).from_canonical()[0, :3, 0])
        for frame, own in offsets.items():
            assert size(correction(face, frame)[stored] - own) <= MOST_ERROR * unit * own.any()
    assert size(correction(face, PUCKER) - before) == 0 == size(correction(face, 18))
    assert staleness.state_at(face, 18) == staleness.UNSIMULATED and stale_frames(face) == []


def test_other_pages_are_shared_a_copy_keeps_its_own_and_nothing_is_left_behind(face):
    give(face, {40: frame_store.offsets_at(face, MIX)}, MIX)
    pages, counts = set(bpy.data.images.keys()), [len(names) for names in snapshot()[0].values()]
    negate(face, 40)
    assert len(pages & set(bpy.data.images.keys())) == 1 and len(bpy.data.images) == 2
    assert [len(names) for names in snapshot()[0].values()] == counts
    bpy.context.scene.collection.objects.link(copy := face.copy())
    negate(face, MIX)
    with session.unwatched():
        assert size(correction(face, MIX) + correction(copy, MIX)) < EXACT < VISIBLE < size(correction(copy, MIX))
    bpy.data.objects.remove(copy)
    ops.remove()
    bpy.data.orphans_purge(do_recursive=True)
    assert not bpy.data.images
