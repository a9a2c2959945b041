"""Put a face through Build, Precompute, Simulate and Remove, and compare what it showed. Lengths are in mm."""

from typing import NamedTuple

import bpy
import numpy as np
from scipy.spatial import KDTree

import characters as c
from forms.snapshots import snapshot
from sample_scenes.objects import activate, animate

# The first is the neutral, by which vertices are matched.
POSES = (
    {},
    {"mouthPucker": 0.8, "jawOpen": 0.3},
    {"mouthSmileLeft": 0.9, "mouthFunnel": 0.7, "eyeBlinkLeft": 0.5},
)
SAME_CORRECTION = 0.3  # rms


class Trial(NamedTuple):
    keyed: np.ndarray  # (poses, V, 3): what Blender shows without the add-on
    simulated: np.ndarray

    @property
    def neutral(self):
        return self.keyed[0]

    @property
    def corrections(self):
        return (self.simulated - self.keyed)[1:]


def perform(parts, poses=POSES, rename=str):
    """Keyframe one pose a frame on every part that has its keys."""
    for part in parts:
        own = c.keys_of(part) if part.data.shape_keys else ()
        renamed = [{rename(name): value for name, value in pose.items() if rename(name) in own} for pose in poses]
        animate(part, dict(enumerate(renamed, 1)))


def shown_frames(parts, count=None, to_head=None):
    """(frames, V, 3). to_head: from the world to where the plain face lies."""
    frames = []
    for frame in range(count or len(POSES)):
        bpy.context.scene.frame_set(frame + 1)
        frames.append(1000 * c.moved(np.eye(4) if to_head is None else to_head, c.shown(parts)))
    bpy.context.scene.frame_set(1)
    return np.array(frames)


def run(parts, count=None, to_head=None):
    """Also checks that the neutral stays exact, and that Remove leaves the file as it was."""
    activate(parts[0])
    keyed = shown_frames(parts, count, to_head)
    before = snapshot()
    bpy.ops.muscle_rig.build(quality="DRAFT")
    bpy.ops.muscle_rig.precompute()
    bpy.ops.muscle_rig.simulate(frame_start=1, frame_end=len(keyed))
    simulated = shown_frames(parts, count, to_head)
    bpy.ops.muscle_rig.remove()
    assert snapshot() == before
    assert np.array_equal(shown_frames(parts, count, to_head), keyed)
    assert np.abs(simulated[0] - keyed[0]).max() < 0.005
    return Trial(keyed, simulated)


def rms(offsets):
    """Of the worst pose. offsets: (poses, V, 3)."""
    return float(np.sqrt(np.square(offsets).sum(axis=2).mean(axis=1).max()))


def corrected(plain):
    """The vertices that the simulation visibly moves, so that still skin does not water down a mean."""
    return np.linalg.norm(plain.corrections, axis=2).max(axis=0) > 0.3


def assert_small(differences):
    print(f"The correction differs by {rms(differences):.3f} mm rms.")
    assert rms(differences) < SAME_CORRECTION


def assert_same_correction(trial, plain):
    """Vertices are matched by where the keys put them, so closed lips stay apart."""

    def paths(keyed):
        return keyed.swapaxes(0, 1).reshape(keyed.shape[1], -1)

    where = corrected(plain)
    assert rms(plain.corrections[:, where]) > 2 * SAME_CORRECTION
    distances, twins = KDTree(paths(plain.keyed)).query(paths(trial.keyed))
    compared = (distances < 0.05) & where[twins]
    assert len(np.unique(twins[compared])) > 0.99 * where.sum()
    assert_small(trial.corrections[:, compared] - plain.corrections[:, twins[compared]])
