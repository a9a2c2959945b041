"""What cannot be rigged is refused with its remedy, before any long work, and nothing changes."""

import bpy
import pytest

import characters as c
from forms.snapshots import snapshot
from heads import add_object, procedural_head
from muscle_rig.scene.face.vetting import MAX_VERTICES
from sample_scenes.objects import activate


def mirrored_last(obj):
    c.bind(obj, c.add_armature(), c.head_weights(c.local(obj)))
    obj.modifiers.new("Mirror", "MIRROR")


def absolute_keys(obj):
    obj.data.shape_keys.use_relative = False


def remeshed(obj):
    obj.modifiers.new("Remesh", "REMESH")


def too_large(obj):
    obj.shape_key_clear()
    obj.data.vertices.add(MAX_VERTICES)
    for name in ("Basis", "smile"):
        obj.shape_key_add(name=name, from_mix=False)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (mirrored_last, 'comes after "Armature".*Move it to the top'),
        (absolute_keys, "absolute shape keys. Turn on Relative"),
        (remeshed, "replaces the surface.*Remove it"),
        (too_large, "the limit is 2,000,000. Rig a lighter mesh"),
    ],
)
def test_build_refuses(scene, spoil, message):
    obj = add_object(procedural_head())
    spoil(obj)
    activate(obj)
    before = snapshot()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.muscle_rig.build(quality="DRAFT")
    assert snapshot() == before
