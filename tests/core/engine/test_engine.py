from types import SimpleNamespace

import numpy as np
import pytest

from muscle_rig.core.engine.masks import Depths, fit_masks
from muscle_rig.core.engine.pictures import normal_maps
from muscle_rig.core.engine.unwrapping import Unwrapped, lay_out
from muscle_rig.core.errors import RigError
from muscle_rig.core.progress import finish

SQUARE = np.array([[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]], float)


def patches(*uvs, materials=None):
    """Each is the same flat square of 100 mm, with its own UVs."""
    count = len(uvs)
    return Unwrapped(
        np.tile(np.arange(6).reshape(2, 3), (count, 1)),
        np.tile(np.dstack([100 * SQUARE, np.zeros((2, 3))]), (count, 1, 1)),
        np.concatenate(uvs),
        np.tile(np.eye(3), (2 * count, 3, 1, 1)),
        np.repeat(materials or [0] * count, 2),
    )


def sheets(uvs, wrinkled, materials=None):
    return lay_out(patches(*uvs, materials=materials), np.repeat(wrinkled, 2).astype(bool), "Face")


@pytest.mark.parametrize(("is_green_up", "sign"), [(True, 1), (False, -1)])
def test_a_normal_map_holds_the_normal_of_a_known_slope(is_green_up, sign):
    slopes = np.array([(0.3, 0), (0, -0.5), (0.2, 0.1)])
    wrinkles = SimpleNamespace(chart=100 * SQUARE.reshape(6, 2), heights=lambda at: at @ slopes.T)
    skin = patches(SQUARE * (0.5, 1) + (2, 1))
    pictures = finish(normal_maps(wrinkles, skin, np.array([2, 1]), 64, is_green_up)) / 127.5 - 1
    normals = np.c_[-slopes * (1, sign), np.ones(3)]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    assert np.abs(pictures[:, :, :36] - normals[:, None, None]).max() < 0.005  # four texels beyond the island
    assert np.abs(pictures[:, :, 48:] - (0, 0, 1)).max() < 0.005


def test_only_wrinkles_on_wrinkles_of_one_material_overlap():
    half = SQUARE / 2
    assert [(own.tiles, own.is_crowded) for own in sheets([half, half + 0.5], [1, 1])] == [([None], False)]
    assert sheets([half, half], [1, 0])[0].is_crowded and not sheets([half, half], [1, 0], [0, 1])[0].is_crowded
    assert len(sheets([half, half], [1, 1], [0, 1])) == 2
    with pytest.raises(RigError, match="overlap over 50%"):
        sheets([half, (half * (-0.5, 1) + (0.25, 0))], [1, 1])


def test_tiles():
    assert sheets([SQUARE, np.add(SQUARE, (2, 1))], [1, 1])[0].tiles == [1001, 1013]
    assert [(own.tiles, own.is_crowded) for own in sheets([SQUARE, SQUARE + 1], [1, 0])] == [([1001], False)]
    assert sheets([SQUARE - 1], [1])[0].tiles == [None]  # a picture repeats
    with pytest.raises(RigError, match="2 squares"):
        sheets([SQUARE - 1, SQUARE], [1, 1])
    with pytest.raises(RigError, match="no area"):
        sheets([SQUARE * np.nan], [1])


def test_masks_learn_lines_that_deepen_and_lines_that_fade_and_leave_the_neutral_exact():
    random, rest, places = np.random.default_rng(0), np.array([1.0, 0, 0]), np.arange(60)
    a, b, c = np.r_[np.zeros((1, 3)), random.uniform(size=(399, 3))].T
    first, second, third = (random.uniform(0.3, 1, 60) * (places // 20 == number) for number in range(3))
    values = np.outer((2 * a - 0.4).clip(0, 1), first) + np.outer((b - c).clip(0), second) + np.outer(1 - c / 2, third)
    seen, unseen = (
        Depths((rest + np.c_[a, b, c])[rows], values[rows].astype("f"), places, places // 40, np.ones(60))
        for rows in (slice(300), slice(300, None))
    )
    masks = finish(fit_masks(seen, 60, 6))
    assert unseen.share_kept(masks.depths(unseen.inputs, places, places // 40)) > 0.95
    np.testing.assert_allclose(masks.depths(rest[None], places, places // 40)[0], third, atol=1e-3)
    assert 0 <= masks.values.min() < masks.values.max() <= 1
