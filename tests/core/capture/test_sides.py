"""Left and right."""

import numpy as np
import pytest

from muscle_rig.core.capture.performance import HEAD, LEFT_EYE, RIGHT_EYE, Performance
from muscle_rig.core.capture.sides import mirrored
from muscle_rig.core.capture.take import Take


def still(values, flaws=None):
    return Take("take", list(values), np.zeros(1), np.array([list(values.values())], float), 0, flaws or {}, [])


@pytest.mark.parametrize(
    "pair", ["JawLeft JawRight", "blink_L blink_R", "L_blink R_blink", "blinkL blinkR", "blink.l BLINK_RIGHT"]
)
def test_mirror_exchanges_a_pair_in_any_spelling_with_its_flaws(pair):
    take = mirrored(still(dict(zip([*pair.split(), "mouthFunnel", "pucker"], (1, 2, 3, 4))), {0: "flaw"}))
    assert take.names == [*pair.split(), "mouthFunnel", "pucker"]
    assert (take.values.tolist(), take.flaws) == ([[2, 1, 3, 4]], {1: "flaw"})


def test_mirror_moves_a_lone_side_over_and_leaves_other_words():
    names = mirrored(still(dict.fromkeys(["EyeBlinkLeft", "smile.R", "L", "Fright"], 1))).names
    assert names == ["EyeBlinkRight", "smile.L", "L", "Fright"]


def test_mirrored_turns_are_the_reflections_of_the_plain_ones():
    names = [part + angle for part in (HEAD, LEFT_EYE, RIGHT_EYE) for angle in ("Pitch", "Yaw", "Roll")]
    take, flip = still(dict(zip(names, np.linspace(0.1, 0.5, 9)))), np.diag([-1, 1, 1])
    plain, mirror = (Performance(take, 24, None, 1, {}, False, mirror) for mirror in (False, True))
    for part, other in ((HEAD, HEAD), (LEFT_EYE, RIGHT_EYE), (RIGHT_EYE, LEFT_EYE)):
        np.testing.assert_allclose(mirror.rotations(part), flip @ plain.rotations(other) @ flip, atol=1e-12)
