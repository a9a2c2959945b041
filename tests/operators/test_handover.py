"""tools/run.py tests one Blender after another, and gives each the files that the older ones saved."""

from pathlib import Path

import bpy
import numpy as np

from operators.shots import MIX, VISIBLE, correction, keyframe, ops, reopen, save, size, solved_count, stale_frames


def test_a_shot_saved_by_this_or_an_older_blender_plays_and_simulates(face, tmp_path, capfd, pytestconfig):
    folder, version = Path(pytestconfig.getoption("handover") or tmp_path), "{}.{}".format(*bpy.app.version)
    face.muscle_rig.influence = 0.5
    own = correction(face, MIX)
    save(folder / f"{version}.blend")
    for path in folder.glob("*.blend"):
        face = reopen(path)
        assert size(own) > VISIBLE and stale_frames(face) == [], path.name
        np.testing.assert_allclose(correction(face, MIX), own, atol=0.05)
        keyframe(face, "jawOpen", MIX, 0.6)
        assert solved_count(capfd) == 1
        assert size(correction(face, MIX) - own) > VISIBLE / 10 and face.muscle_rig.influence == 0.5
        ops.remove()
        assert not face.modifiers
