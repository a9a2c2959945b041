import numpy as np

from muscle_rig.core.anatomy.template import Holder
from muscle_rig.core.geometry.alignment import transformed
from muscle_rig.core.physics.drive import drive
from muscle_rig.core.physics.settings import Settings
from rigs import furthest, pose_of, rigged


def test_pins_and_the_ends_of_muscles_stay_on_their_bones():
    rig, morphs = rigged()
    pose = pose_of(rig, jawOpen=1, browInnerUp=1, mouthSmileLeft=1)
    at, jaw = drive(rig, morphs, Settings(), pose), rig.survey.jaw.motion(pose.weights, pose.bones)
    pins, ends = rig.flesh.nodes[rig.pins.nodes], rig.muscles.lines[:, [0, -1]]
    for rest, posed, on_jaw, on_cranium in (
        (pins, pins + at.morph[rig.pins.nodes] + at.pin_offsets, rig.pins.on_jaw == 1, rig.pins.on_jaw == 0),
        (ends, at.lines[:, [0, -1]], rig.muscles.ends == Holder.JAW, rig.muscles.ends == Holder.CRANIUM),
    ):
        assert furthest(posed[on_jaw], rest[on_jaw]) > 10
        np.testing.assert_allclose(posed[on_jaw], transformed(jaw, rest[on_jaw]), atol=1e-9)
        np.testing.assert_allclose(posed[on_cranium], rest[on_cranium], atol=1e-9)
