import time

import bpy
import numpy as np
import psutil
import pytest

from muscle_rig.core.errors import RigError
from muscle_rig.core.physics.simulation import Simulation
from muscle_rig.scene.playback.conditions import read_conditions
from muscle_rig.scene.rig.rigged import load_morphs, load_rigged
from muscle_rig.scene.rig.settings import read_settings
from muscle_rig.scene.standby.standby import Standby
from rigs import pose_of


def drain(standby):
    while standby.pending:
        standby.step()
        time.sleep(0.01)


def test_one_process_solves_in_order_through_a_cancel_and_a_change_of_settings(face):
    before, rigged, heard = set(psutil.Process().children()), load_rigged(face), []
    rig, standby = rigged.built.rig, Standby()
    poses = [pose_of(rig, mouthPucker=weight) for weight in (1.0, 0.8, 0.6, 0.4)]

    def submit(poses):
        standby.submit(
            poses, lambda number, solved: heard.append((number, solved)), lambda _, error: pytest.fail(error)
        )

    standby.renew(rigged, read_conditions(rigged, bpy.context.scene))
    submit(poses)
    standby.cancel()
    submit(poses[3:])
    drain(standby)
    assert [number for number, _ in heard] == [0, 1, 0]
    [worker] = set(psutil.Process().children()) - before

    submit(poses)
    face.muscle_rig.follow_sculpt = 0.0
    standby.renew(rigged, read_conditions(rigged, bpy.context.scene))
    submit(poses[:1])
    drain(standby)
    expected = Simulation(rig, load_morphs(face), read_settings(rigged)).solve(poses[0]).correction
    np.testing.assert_allclose(heard[3][1].offsets, expected, atol=0.1)
    assert len(heard) == 4 and np.abs(heard[0][1].offsets - expected).max() > 0.3
    assert set(psutil.Process().children()) - before == {worker}

    worker.kill()
    submit(poses)
    with pytest.raises(RigError, match="worker process stopped"):
        drain(standby)
    assert not standby.pending and not standby.is_warm
