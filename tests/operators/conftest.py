"""Building takes seconds, so each rig is built once, saved, and opened anew by every test."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

import heads
from characters import bind, head_weights, keys_of, local, piece, rigged_head
from operators.shots import POSES, ops, reopen, save
from sample_scenes.before_and_after import empty_scene_with_add_on
from sample_scenes.objects import activate, animate


def moustache(armature):
    """A patch of the skin above the lip, lifted off it."""
    head = heads.procedural_head()
    skin = heads.procedural_part_vertices()["skin"]
    x, y, z = head.neutral[skin].T
    lifted = replace(head, neutral=head.neutral - (0, 0.001, 0))
    hair = piece(lifted, skin[(np.abs(x) < 0.02) & (y < -0.015) & (np.abs(z + 0.054) < 0.006)], "moustache")
    bind(hair, armature, head_weights(local(hair)))
    return hair


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A folder with plain.blend, a head in one piece, and simulated.blend, the same after the one button."""
    folder = tmp_path_factory.mktemp("face")
    with empty_scene_with_add_on() as scene:
        scene.frame_end = max(POSES)
        animate(heads.add_object(heads.procedural_head()), POSES)
        scene.frame_set(1)
        save(folder / "plain.blend")
        ops.run_all(quality="DRAFT")
        save(folder / "simulated.blend")
    return folder


@pytest.fixture(scope="session")
def character_files(tmp_path_factory):
    """Likewise for the collection "Character", a skeleton with five parts; asset.blend is built but not simulated."""
    folder = tmp_path_factory.mktemp("character")
    with empty_scene_with_add_on() as scene:
        scene.frame_end = max(POSES)
        armature, parts = rigged_head()
        parts.append(moustache(armature))
        collection = bpy.data.collections.new("Character")
        scene.collection.children.link(collection)
        for obj in (armature, *parts):
            scene.collection.objects.unlink(obj)
            collection.objects.link(obj)
        for part in parts:
            if part.data.shape_keys:
                own = keys_of(part)
                animate(part, {frame: {k: v for k, v in pose.items() if k in own} for frame, pose in POSES.items()})
        activate(parts[0])
        scene.frame_set(1)
        save(folder / "plain.blend")
        ops.build(quality="DRAFT")
        ops.precompute()
        save(folder / "asset.blend")
        ops.simulate()
        save(folder / "simulated.blend")
    return folder


@pytest.fixture
def plain(files, scene):
    return reopen(files / "plain.blend")


@pytest.fixture
def face(files, scene):
    return reopen(files / "simulated.blend")


@pytest.fixture
def skin(character_files, scene):
    return reopen(character_files / "simulated.blend", "skin")
