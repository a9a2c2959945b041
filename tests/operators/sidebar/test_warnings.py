"""Each warning has a button that goes to its cause."""

import ast
import re
from dataclasses import replace
from pathlib import Path

import bpy
import pytest

import muscle_rig
from muscle_rig.core.registration import doubts
from muscle_rig.scene.playback.frame_store import load_index
from muscle_rig.scene.rig import collider_doubts
from muscle_rig.scene.simulation import checking
from muscle_rig.ui import warnings
from muscle_rig.ui.causes import button_to_cause
from muscle_rig.ui.pages import SECTIONS
from operators.shots import SMILE, add_ball, keyframe, ops, stale_frames


def follow(face, words):
    """Press the button of the one warning that has those words."""
    [text] = [text for _, text in warnings.of(face, bpy.context.scene) if words in text]
    button = button_to_cause(text, face)
    getattr(ops, button.operator.partition(".")[2])(**button.arguments)


def opened():
    state = bpy.context.window_manager.muscle_rig_sidebar
    return [title for title, (page, own) in SECTIONS.items() if page == state.page and getattr(state, own.switch)]


def sentences(path):
    """The strings of a source file, with a letter for each value that is put into them."""
    tree = ast.parse(Path(path).read_text("utf-8"))
    skipped = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}  # docstrings
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            skipped |= set(map(id, node.values))
            yield "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in skipped:
            yield node.value


def test_a_sound_face_has_none(face):
    assert warnings.of(face, bpy.context.scene) == []


def test_a_stale_frame(face):
    keyframe(face, "mouthSmileLeft", SMILE, 0.4)
    assert stale_frames(face) == [SMILE]
    follow(face, "Press Simulate")
    assert bpy.context.scene.frame_current == SMILE


def test_a_modifier_in_the_way(face):
    face.modifiers.new("feature points under Bake", "SMOOTH")  # a name is only a name
    face.modifiers.move(1, 0)
    face.modifiers.active = face.modifiers[1]
    follow(face, "comes before")
    assert face.modifiers.active.type == "SMOOTH"


def test_an_open_collider_is_named_until_it_is_closed(face):
    ball = add_ball(face, (2, 0, 0))
    ball.data.clear_geometry()
    ball.data.from_pydata([(0, 0, 0), (0.01, 0, 0), (0, 0.01, 0)], [], [(0, 1, 2)])
    assert stale_frames(face) == []
    follow(face, "is open")
    assert bpy.context.object == ball
    ball.modifiers.new("Solidify", "SOLIDIFY")
    assert stale_frames(face) == [] and warnings.of(face, bpy.context.scene) == []
    bpy.data.objects.remove(ball)
    stale_frames(face)
    follow(face, "hold no mesh")
    assert opened() == ["Touch"]


def test_colliders_are_looked_over_once_for_an_edit_however_long_its_check_takes(face, monkeypatch):
    ball, looks = add_ball(face, (2, 0, 0)), []
    monkeypatch.setattr(collider_doubts, "_is_open", looks.append)
    for edits in 1, 2:
        ball.location.x += 1
        bpy.context.view_layer.update()
        while checking.is_waiting(face):
            checking.check_waiting(face, bpy.context.scene, seconds=0)
        assert len(looks) == edits


def test_wrinkles_that_cannot_show(face):
    face.muscle_rig.wrinkles = 1
    follow(face, "too light to fold")
    assert opened() == ["Wrinkles"]
    face.muscle_rig.wrinkle_strength_group = "Gone"
    follow(face, "no vertex group")
    assert opened() == ["Painted Maps"]


def test_a_part_that_is_wrong(plain):
    rule = plain.muscle_rig.parts.add()
    rule.object, rule.role = plain, "EXCLUDED"
    ops.check_face()
    follow(plain, "cannot be left out")
    assert opened() == ["Parts"]


def test_every_doubt_of_the_survey_leads_to_the_points_or_the_keys(plain):
    texts = [text.replace(". x", f". {doubts._CHECK}") for text in sentences(doubts.__file__) if ". " in text]
    labels = {button_to_cause(text, plain).label for text in texts}
    assert len(texts) > 10 and labels == {"Open Feature Points", "Show Shape Keys"}


@pytest.mark.parametrize("flaw", ["converged", "contact_resolved"])
def test_a_frame_that_was_not_solved(face, flaw):
    index = load_index(face)
    index = replace(index, slots=tuple(replace(slot, **{flaw: False}) for slot in index.slots))
    [text] = index.troubles([3, 4])
    assert button_to_cause(text, face).arguments == {"frame": 3}


def test_every_section_that_a_message_names_exists():
    texts = [text for path in Path(muscle_rig.__file__).parent.rglob("*.py") for text in sentences(path)]
    named = {match for text in texts for match in re.findall(r"\bunder ([A-Z].*)", text)}
    assert len(named) > 3 and [name for name in named if not name.startswith((*SECTIONS, "Rig", "Scripting"))] == []
