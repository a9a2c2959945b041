"""Side by Side and Wipe."""

import bpy
import numpy as np
import pytest
from scipy.spatial import KDTree

from characters import local, moved
from muscle_rig.scene.face.parts import find_parts
from muscle_rig.scene.overlays import before_and_after
from muscle_rig.scene.rig.rigged import own_parts
from operators.shots import EXACT, PUCKER, VISIBLE, correction, evaluated, ops, snapshot, stale_frames


def drawn():
    """The vertices that the comparison draws."""
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    ours = (own for own in instances if own.is_instance or own.object.name == "Before and After")
    return 1000 * np.vstack([moved(own.matrix_world, local(own.object)) for own in ours if own.object.data.vertices])


def furthest(points, others):
    return KDTree(others).query(points)[0].max()


def test_side_by_side_shows_every_part_plain_and_posed(skin):
    skin.parent.pose.bones["b2"].rotation_euler.y = 0.3
    ops.simulate()
    parts = own_parts(skin)
    corrected = [part for part in parts if any(modifier.type == "NODES" for modifier in part.modifiers)]
    bpy.context.scene.frame_set(PUCKER)
    plain = np.vstack([evaluated(part) - (correction(part) if part in corrected else 0) for part in parts])
    ops.compare(mode="SIDE_BY_SIDE")
    offset = 1000 * before_and_after.offset(skin)
    assert offset[0] < -150 and len(drawn()) == len(plain) and furthest(drawn() - offset, plain) < EXACT
    assert furthest(evaluated(skin), plain) > VISIBLE


def test_the_wipe_is_plain_on_one_side_and_simulated_on_the_other(face):
    offsets = correction(face, PUCKER)
    simulated = evaluated(face)
    ops.compare(mode="WIPE")
    points = drawn()
    right, left = points[points[:, 0] < -15], points[points[:, 0] > 15]
    assert max(furthest(right, simulated - offsets), furthest(left, simulated)) < EXACT
    assert furthest(right, simulated) > VISIBLE


@pytest.mark.parametrize("mode", ["SIDE_BY_SIDE", "WIPE"])
def test_it_changes_nothing_else_and_leaves_no_trace(skin, mode):
    def state():
        return snapshot(), [(obj.display_type, list(obj.keys()), obj.data.users) for obj in own_parts(skin)]

    bpy.context.scene.frame_set(PUCKER)
    before, shown, parts, objects = state(), evaluated(skin), find_parts(skin), set(bpy.data.objects)
    ops.compare(mode=mode)
    np.testing.assert_array_equal(evaluated(skin), shown)
    assert find_parts(skin) == parts and not stale_frames(skin)
    assert all(obj.hide_render for obj in set(bpy.data.objects) - objects)
    ops.compare(mode="OFF")
    assert state() == before

    ops.compare(mode=mode)
    ops.remove()
    assert set(bpy.data.objects) <= objects and {part.display_type for part in parts} == {"TEXTURED"}
