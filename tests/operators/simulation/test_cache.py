"""The cache folder: what a rerun skips, and what it notices."""

import re
import shutil
import sys
from dataclasses import replace

import bpy
import pytest

from muscle_rig.core.cache.formats import CACHED_FRAME
from operators.shots import (
    EXACT,
    MIX,
    POSES,
    PUCKER,
    SMILE,
    VISIBLE,
    correction,
    exaggerate,
    keyframe,
    ops,
    size,
    snapshot,
)


@pytest.fixture
def cache(face, tmp_path):
    """A full cache, of a face that holds no frames itself."""
    folder = tmp_path / ("caché 'one'" + ' "two"' * (sys.platform != "win32"))  # there no name may have those
    face.muscle_rig.cache_folder = str(folder)
    ops.simulate_to_cache()
    ops.clear_frames()
    return folder


def file_of(cache, frame):
    [path] = cache.glob(f"frame_{frame:06}_*")
    return path


def stamps(cache):
    return {(path.name, path.stat().st_mtime_ns) for path in cache.iterdir()}


def report(capfd, operator, **arguments):
    capfd.readouterr()
    operator(**arguments)
    return capfd.readouterr().out


def solved(text):
    return int(re.search(r"poses solved: (\d+)", text)[1])


def test_chunks_in_any_order_equal_one_run_and_a_rerun_solves_nothing(skin, tmp_path, capfd):
    parts = [skin, bpy.data.objects["moustache"]]
    single = {(part, frame): correction(part, frame) for part in parts for frame in POSES}
    for start in (3, 1):
        ops.clear_frames()
        assert solved(
            report(capfd, ops.simulate_to_cache, folder=str(tmp_path), frame_start=start, frame_end=start + 1)
        )
    ops.clear_frames()
    before = stamps(tmp_path)
    assert solved(report(capfd, ops.simulate_to_cache, folder=str(tmp_path))) == 0
    assert stamps(tmp_path) == before and len(before) == len(POSES)
    assert size(single[skin, PUCKER]) > VISIBLE
    assert max(size(correction(*key) - offsets) for key, offsets in single.items()) < 0.1


def test_a_held_pose_is_solved_once_and_cached_for_each_frame(face, cache, capfd):
    assert solved(report(capfd, ops.simulate_to_cache, frame_start=10, frame_end=14)) == 1
    ops.clear_frames()
    ops.load_cache(frame_start=13, frame_end=13)
    assert size(correction(face, 13)) > VISIBLE


def test_damaged_and_missing_files_are_noticed_and_only_they_are_solved(face, cache, capfd):
    whole = bytearray(file_of(cache, PUCKER).read_bytes())
    file_of(cache, PUCKER).write_bytes(whole[: len(whole) // 2])
    whole = bytearray(file_of(cache, SMILE).read_bytes())
    whole[len(whole) // 2] ^= 1
    file_of(cache, SMILE).write_bytes(whole)
    file_of(cache, 1).unlink()
    text = report(capfd, ops.load_cache)
    assert "Frames 1 are not in the cache" in text and "Frames 2-3 have a damaged file" in text
    assert size(correction(face, PUCKER)) < EXACT < VISIBLE < size(correction(face, MIX))
    ops.clear_frames()
    assert solved(report(capfd, ops.simulate_to_cache)) == 3
    ops.clear_frames()
    assert "Warning" not in report(capfd, ops.load_cache)


def test_a_cache_of_another_animation_or_rig_is_noticed_and_left_alone(face, cache, capfd):
    before = stamps(cache)
    keyframe(face, "mouthPucker", PUCKER, 0.7)
    assert "Frames 2 were cached for another animation" in report(capfd, ops.load_cache)
    assert size(correction(face, PUCKER)) < EXACT
    exaggerate(face, "mouthSmileLeft")
    text = report(capfd, ops.simulate_to_cache)
    assert "Frames 3 were cached for another rig" in text and solved(text) == 2
    assert stamps(cache) > before

    face.muscle_rig.shear_modulus *= 2
    unchanged = snapshot()
    with pytest.raises(RuntimeError, match="Frames 1-4 were cached for another rig"):
        ops.load_cache()
    assert snapshot() == unchanged


def test_a_file_counts_for_what_it_holds_not_for_its_name(face, cache, capfd):
    shutil.copy(file_of(cache, PUCKER), file_of(cache, SMILE))
    file_of(cache, MIX).rename(cache / f"frame_{MIX:06}_{16 * '0'}.npz")
    text = report(capfd, ops.load_cache)
    assert "Frames 3 were cached for another animation" in text and "Playing frames 1-2, 4" in text

    with file_of(cache, 1).open("rb") as file:
        newer = replace(CACHED_FRAME.load(file), format_version=CACHED_FRAME.version + 1)
    with file_of(cache, 1).open("wb") as file:
        CACHED_FRAME.save(file, newer)
    with pytest.raises(RuntimeError, match="newer Muscle Rig"):
        ops.simulate_to_cache()


def test_a_write_that_runs_out_of_room_leaves_no_file_and_costs_no_frame(face, cache, capfd):
    resource = pytest.importorskip("resource")
    file_of(cache, MIX).unlink()
    before, limits = stamps(cache), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (file_of(cache, 1).stat().st_size // 2, limits[1]))
    try:
        with pytest.raises(RuntimeError, match=r"cannot be written.*Make room"):
            ops.simulate_to_cache()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert stamps(cache) == before
    assert solved(report(capfd, ops.simulate_to_cache)) == 1
