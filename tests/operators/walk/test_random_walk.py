"""Whatever is pressed in whatever order, the worst that happens is a message, and the artist's data stays as it was.

Every operator takes part, with no list to keep. With -m slow, MUSCLE_RIG_WALKS=40 makes 10,000 calls.
"""

import os
import random
import shutil
from collections import Counter

import bpy
import pytest

import heads
from characters import local
from muscle_rig.core.anatomy.rig import TET_COUNTS
from muscle_rig.scene.overlays import anatomy
from muscle_rig.scene.rig.rigged import is_rigged, rigged_faces
from muscle_rig.ui import warnings
from muscle_rig.ui.base import shown_face
from muscle_rig.ui.causes import button_to_cause
from muscle_rig.ui.next_step import next_step
from operators.shots import ops, override, reopen, save
from operators.walk.arguments import RELEASED, arguments, write_inputs
from operators.walk.belongings import PURPOSES, actions_of, artists_objects, belongings, keyframes
from operators.walk.edits import EDITS
from sample_scenes.objects import activate

WALKS, CALLS = int(os.environ.get("MUSCLE_RIG_WALKS", 1)), 250
# How often each is pressed, against 1 for the rest. These take seconds, or leave little for the others to work on.
RARE = {
    **dict.fromkeys(("build", "run_all", "mirror_muscle", "delete_muscle", "load_template", "reset_muscles"), 0.08),
    **dict.fromkeys(("add_sample_face", "export_for_engine", "transfer", "capture_video", "detect_curves"), 0.08),
    **dict.fromkeys(("remove", "fit_scan", "fit_plate", "calibrate_plate", "refine_video", "check_face"), 0.12),
    **dict.fromkeys(("bake", "edit_feature_points", "show_anatomy", "redraw_wrinkles", "try_it"), 0.3),
}
# What an artist may well press next. Chance alone would seldom come to these with all that they need.
NEXT = {
    "import_curves": "calibrate_plate",
    "calibrate_plate": "fit_plate",
    "fit_plate": "next_bad_frame",
    "capture_video": "refine_video",
    "load_feature_points": "mirror_feature_points",
}


def one_face(files, character_files, folder):
    return reopen(files / "simulated.blend")


def two_faces(files, character_files, folder):
    face = reopen(files / "simulated.blend")
    other = face.copy()
    other.data, other.location.y, other.rotation_euler.z = face.data.copy(), -0.075, 3.1
    bpy.context.scene.collection.objects.link(other)
    return face


def a_character(files, character_files, folder):
    return reopen(character_files / "simulated.blend", "skin")


def an_override(files, character_files, folder):
    return override(character_files / "asset.blend")


def a_released_shot(files, character_files, folder):
    """It has a plate."""
    return reopen(shutil.copytree(RELEASED, folder / "released") / "shot.blend", "skin")


STARTS = two_faces, a_character, an_override, a_released_shot, one_face


def add_bystanders(face):
    """Something to fit to, and something to transfer from."""
    scan = bpy.data.objects.new("Scan", bpy.data.meshes.new("Scan"))
    scan.data.from_pydata(local(face).tolist(), [], [tuple(polygon.vertices) for polygon in face.data.polygons])
    source = heads.add_object(heads.procedural_head())
    bpy.context.scene.collection.objects.link(scan)
    source.name, source.location.x, scan.location.x = "Source", 1, -1
    pout = source.data.shape_keys.key_blocks["mouthPucker"]
    pout.name, pout.value = "pout", 1
    if not face.override_library:
        face.muscle_rig.scan.target = scan


def read_the_sidebar():
    """It must have a next step and a way to each cause, in any state."""
    if face := shown_face(bpy.context):
        causes = [button_to_cause(text, face) for _, text in warnings.of(face, bpy.context.scene)]
        for button in next_step(face, bpy.context)[0], *causes:
            module, name = button.operator.split(".")
            assert set(button.arguments) <= set(
                getattr(getattr(bpy.ops, module), name).get_rna_type().properties.keys()
            )


def press(name, given):
    """Returns whether it was done."""
    objects = artists_objects()
    names, before = [obj.name for obj in objects], belongings(objects)
    actions = {action.name: keyframes(action) for action in actions_of(objects)}
    try:
        is_done = "FINISHED" in getattr(ops, name)(**given)
    except RuntimeError as error:
        assert "Traceback" not in str(error) and "context is incorrect" not in str(error)
        is_done = False
    after = belongings([bpy.data.objects[name] for name in names if name in bpy.data.objects])
    may_change = PURPOSES.get(name, ()) if is_done or name == "fit_plate" else ()  # which keeps the frames it could fit
    assert [what for what in before if what[0] not in may_change and after.get(what) != before[what]] == []
    assert [
        own for own in actions if own not in bpy.data.actions or keyframes(bpy.data.actions[own]) != actions[own]
    ] == []
    return is_done


def turn_off_what_is_slow():
    """Live and the X-ray each take seconds after every undo."""
    for face in rigged_faces(bpy.context.scene.objects):
        if face.muscle_rig.live:
            face.muscle_rig.live = False
        if bpy.context.mode == "OBJECT":
            anatomy.hide(face)


def travel(chance, path):
    """Undo, redo or reload."""
    if chance.random() < 0.25:
        bpy.ops.wm.open_mainfile(filepath=str(save(path)))
        bpy.ops.ed.undo_push()
        return "reload"
    way = chance.choice(["undo", "undo", "redo"])
    for _ in range(chance.randint(1, 3)):
        if getattr(bpy.ops.ed, way).poll():
            getattr(bpy.ops.ed, way)()
    return way


@pytest.mark.parametrize("seed", range(WALKS))
@pytest.mark.slow
def test_a_random_walk(seed, scene, files, character_files, tmp_path, capfd, monkeypatch):
    monkeypatch.setitem(TET_COUNTS, "DRAFT", 4_000)
    assert not bpy.app.online_access  # so Get Landmark Model is refused
    chance, outcomes, trail, step, done = random.Random(seed), Counter(), [], None, None
    write_inputs(tmp_path)
    face = STARTS[seed % len(STARTS)](files, character_files, tmp_path)
    face_name, operators = face.name, sorted(dir(ops))
    add_bystanders(face)
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "walk.blend")))
    bpy.ops.ed.undo_push()
    while outcomes["done"] + outcomes["refused"] < CALLS:
        face, roll = bpy.context.scene.objects[face_name], chance.random()
        if bpy.context.mode != "OBJECT" and chance.random() < 0.7:
            bpy.ops.object.mode_set(mode="OBJECT")
        if chance.random() < 0.25:
            turn_off_what_is_slow()
        if roll < 0.1:
            outcomes[step := travel(chance, tmp_path / "walk.blend")] += 1
        elif roll < 0.3:
            if bpy.context.mode == "OBJECT":
                (edit := chance.choice(EDITS))(face, chance)
                step = edit.__name__
        else:
            if bpy.context.mode == "OBJECT":
                anything = sorted(bpy.context.view_layer.objects, key=lambda obj: obj.name)
                activate(chance.choice(anything) if chance.random() < 0.1 else face)
                if bpy.context.object == face and face.data.is_editable and chance.random() < 0.02:
                    bpy.ops.object.mode_set(mode="EDIT")
            [name] = chance.choices(operators, [RARE.get(name, 1) for name in operators])
            name = NEXT[done] if done in NEXT and chance.random() < 0.5 else name
            name = name if is_rigged(face) or chance.random() < 0.7 else "build"
            for own in rigged_faces(bpy.context.scene.objects):  # an export bakes by the face's own settings
                own.muscle_rig.bake.samples, own.muscle_rig.bake.most_keys = 50, 4
            step = name, arguments(name, chance, tmp_path)
            try:
                outcome = "done" if press(*step) else "refused"
            except Exception as error:
                raise AssertionError(f"{step} on {bpy.context.object}, after {trail[-12:]}") from error
            outcomes.update([outcome, f"{name} {outcome}"])
            done = name if outcome == "done" else None
        if roll >= 0.1:
            bpy.ops.ed.undo_push()
        trail.append(step)
        read_the_sidebar()
        assert "Traceback" not in (printed := "".join(capfd.readouterr())), (printed, trail[-12:])
    print("Outcomes:", dict(outcomes))
    assert outcomes["done"] > CALLS / 5 and outcomes["refused"] > 5 and outcomes["undo"] and outcomes["reload"]
