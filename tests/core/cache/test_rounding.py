"""A pose as it is stored. Lengths are in mm."""

import io

import numpy as np
import pytest
from PIL import Image

import heads
from muscle_rig.core.cache import scanlines
from muscle_rig.core.cache.rounding import MOST_ERROR, STEP, ranks_along_skin, rounded, rounded_offsets
from muscle_rig.core.errors import RigError


@pytest.mark.parametrize("reach", [0.01, 2, 700])
def test_every_offset_stays_within_the_error_and_is_not_rounded_twice(reach):
    offsets = np.random.default_rng(0).uniform(-reach, reach, (20_000, 3)).astype(np.float32)
    offsets[0], offsets[1] = 0, STEP / 2
    stored = rounded_offsets(offsets)
    assert np.linalg.norm(stored.values() - offsets, axis=1).max() < MOST_ERROR == 0.02
    assert not stored.values()[0].any() and rounded_offsets(stored.values()) == stored


@pytest.mark.parametrize("offset", [1000, np.nan])
def test_what_cannot_be_kept_within_it_is_refused(offset):
    with pytest.raises(RigError, match="cannot be stored"):
        rounded_offsets(np.full((4, 3), offset))


def test_another_decoder_reads_the_lines_and_a_changed_byte_is_noticed():
    numbers = np.random.default_rng(0).integers(-128, 128, (4, 50, 3))
    lines = [[scanlines.deflated(line[:7]), scanlines.deflated(line[7:])] for line in numbers]
    png = scanlines.png_of(lines)
    pixels, (first, second, width) = np.asarray(Image.open(io.BytesIO(png)), int), scanlines.columns([7, 43])
    assert pixels.shape == (4, width, 3) and scanlines.lines_of(png) == lines
    assert np.array_equal(pixels[:, np.r_[first : first + 7, second : second + 43]] - scanlines.ZERO, numbers)
    with pytest.raises(ValueError, match="damaged"):
        scanlines.lines_of(png[:200] + bytes([png[200] ^ 1]) + png[201:])


def test_a_smooth_correction_takes_under_a_byte_a_vertex_however_the_mesh_is_numbered():
    head = heads.procedural_head()
    shuffled = np.random.default_rng(0).permutation(len(head.neutral))
    points, triangles = 1000 * head.neutral[shuffled], np.argsort(shuffled)[head.triangles]
    offsets, ranks = 0.3 * np.sin(points / 30), ranks_along_skin(points, triangles)
    along, as_numbered = (len(rounded(own, STEP).low) for own in (offsets[np.argsort(ranks)], offsets))
    assert along < len(points) < as_numbered / 1.5
