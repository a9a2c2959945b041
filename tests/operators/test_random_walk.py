"""Whatever is pressed in whatever order, the worst that happens is a message, and the artist's data stays as it was."""

import random
import re
from collections import Counter

import bpy

from characters import keys_of, local
from muscle_rig.scene.face.shape_keys import BAKED
from operators.shots import add_ball, curves, exaggerate, key_points, keyframe, ops, reopen, save

STEPS = 300


def artists_data(face):
    own = [key for key in keys_of(face) if not key.name.startswith(BAKED)]
    played = [curve for curve in curves(face.data.shape_keys) if BAKED not in curve.data_path]
    return (
        local(face).tobytes(),
        [(key.name, key.mute, key.slider_min, key.slider_max, key_points(key).tobytes()) for key in own],
        [(curve.data_path, [tuple(point.co) for point in curve.keyframe_points]) for curve in played],
        face.vertex_groups.keys(),
        [modifier.name for modifier in face.modifiers if modifier.type != "NODES"],
    )


def test_a_random_walk(face, tmp_path, capfd):
    chance = random.Random(0)

    def either():
        return chance.random() < 0.5

    calls = {
        "build": (0.15, lambda: {"quality": "DRAFT"}),
        "remove": (0.05, dict),
        "precompute": (0.5, dict),
        "simulate": (1, lambda: {"frame_start": chance.randint(1, 4), "frame_end": chance.randint(2, 4)}),
        "clear_frames": (0.5, dict),
        "bake": (0.5, lambda: {"mode": "ANIMATION"}),
        "show_bake": (1, lambda: {"show": either()}),
        "clear_bake": (1, dict),
        "show_anatomy": (1, lambda: {"show": either()}),
        "show_correction": (1, lambda: {"show": either()}),
        "show_heat_map": (1, lambda: {"measure": chance.choice(["NONE", "VOLUME", "CORRECTION"])}),
        "shot_report": (0.3, dict),
        "edit_muscle": (0.5, dict),
        "edit_feature_points": (0.3, lambda: {"show": either()}),
        "reset_feature_points": (0.5, dict),
        "add_part": (0.3, dict),
        "remove_part": (1, dict),
        "list_controls": (0.5, dict),
        "fit_scan": (0.3, dict),
        "fit_plate": (0.3, dict),
        "load_cache": (0.3, lambda: {"folder": str(tmp_path / "cache")}),
        "simulate_to_cache": (0.3, lambda: {"folder": str(tmp_path / "cache")}),
        "keyframe_activations": (0.3, dict),
    }
    edits = [
        lambda face: bpy.context.scene.frame_set(chance.randint(0, 5)),
        lambda face: keyframe(face, chance.choice(["jawOpen", "mouthPucker"]), chance.randint(1, 4), chance.random()),
        lambda face: chance.random() < 0.2 and exaggerate(face, "mouthSmileLeft"),
        lambda face: setattr(face.muscle_rig, chance.choice(["softness", "influence"]), chance.random()),
        lambda face: setattr(face, "location", (chance.random(), 0, 0)),
        lambda face: bpy.context.mode == "OBJECT" and add_ball(face, (2, 0, 0)),
        lambda face: face.children and bpy.data.objects.remove(chance.choice(face.children)),
        lambda face: reopen(save(tmp_path / "walk.blend")) and bpy.ops.ed.undo_push(),
        lambda face: bpy.ops.ed.undo.poll() and bpy.ops.ed.undo(),
        lambda face: bpy.ops.ed.redo.poll() and bpy.ops.ed.redo(),
    ]
    outcomes = Counter()
    bpy.ops.ed.undo_push()
    for step in range(STEPS):
        face = bpy.context.view_layer.objects.active = bpy.data.objects["Face"]
        if either():
            edit = chance.choice(edits)
            edit(face)
            if edit in edits[:-3]:
                bpy.ops.ed.undo_push()
            continue
        [name] = chance.choices(list(calls), [weight for weight, _ in calls.values()])
        name, before = name if face.muscle_rig.stored_rig or either() else "build", artists_data(face)
        try:
            getattr(ops, name)(**calls[name][1]())
            outcomes["done"] += 1
        except RuntimeError as error:
            assert "Traceback" not in str(error) and "context is incorrect" not in str(error), (step, name)
            outcomes["refused"] += 1
        assert artists_data(face) == before, (step, name)
        bpy.ops.ed.undo_push()
    assert not re.search("Traceback", "".join(capfd.readouterr()))
    assert outcomes["done"] > STEPS / 5 and outcomes["refused"] > 5
