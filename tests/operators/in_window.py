"""Run by test_window.py in a Blender that has a window and the extension: an artist's first minutes, by the mouse."""

import os
import sys
import time
import traceback
from functools import partial
from importlib import import_module
from pathlib import Path

import bpy
import numpy as np

session = import_module("bl_ext.user_default.muscle_rig.scene.session").session
status = import_module("bl_ext.user_default.muscle_rig.scene.simulation.status")
pages = import_module("bl_ext.user_default.muscle_rig.ui.pages")
FOLDER, PUCKER = Path(sys.argv[-1]), 3
VISIBLE = 5e-4


def window():
    return bpy.context.window_manager.windows[0]


def view():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def sidebar():
    return next(region for region in view().regions if region.type == "UI")


def face():
    return bpy.data.objects["Face"]


def until(condition, seconds=600):
    end = time.monotonic() + seconds
    yield
    while not condition():
        assert time.monotonic() < end
        yield


def press(key, x=None, y=None, **modifiers):
    at = {"x": x or view().x + view().width // 3, "y": y or view().y + view().height // 2}
    window().event_simulate("MOUSEMOVE", "NOTHING", **at)
    yield
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(key, value, **at, **modifiers)
        yield


def find(operator):
    """Move the mouse down the sidebar until it is on that operator's button. Returns where."""
    yield from press("ESC")  # away from the button that was last under it, and out of any report
    top = sidebar().y + sidebar().height
    for x in (sidebar().x + sidebar().width // 3, sidebar().x + 2 * sidebar().width // 3):
        for y in range(top - 30, sidebar().y, -14):
            window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
            yield
            with bpy.context.temp_override(region=sidebar()):
                is_on_button = bpy.ops.ui.copy_python_command_button.poll() and bpy.ops.ui.copy_python_command_button()
            if is_on_button and bpy.context.window_manager.clipboard.startswith(f"bpy.ops.muscle_rig.{operator}"):
                return x, y
    raise AssertionError(f"There is no button for {operator}")


def click(operator):
    yield from press("LEFTMOUSE", *(yield from find(operator)))


def open_sidebar():
    view().spaces.active.show_region_ui = True
    yield from until(lambda: sidebar().active_panel_category != "UNSUPPORTED")
    sidebar().active_panel_category = "Muscle Rig"
    view().tag_redraw()
    yield


def correction(depsgraph=None):
    """How far the shown skin is from the plain keys."""
    shown = face().evaluated_get(depsgraph or window().view_layer.depsgraph)
    keys = face().data.shape_keys.evaluated_get(depsgraph or window().view_layer.depsgraph).key_blocks
    rest, pucker = (np.array([point.co for point in keys[name].data]) for name in ("Basis", "mouthPucker"))
    plain = rest + keys["mouthPucker"].value * (pucker - rest)
    return np.abs([vertex.co for vertex in shown.data.vertices] - plain).max()


def panel():
    return " ".join(text for _, text in status.frame_findings(face(), window().scene))


def keyframe(frame, value):
    key = face().data.shape_keys.key_blocks["mouthPucker"]
    key.value = value
    key.keyframe_insert("value", frame=frame)
    window().scene.frame_set(frame)
    bpy.ops.ed.undo_push()


def finished():
    yield from until(lambda: not session.running)
    yield


def first_rig():
    yield from open_sidebar()
    yield from click("add_sample_face")
    assert face().data.shape_keys.animation_data and face().muscle_rig.colliders
    for data in face(), face().data.shape_keys:
        data.animation_data_clear()
    for key in face().data.shape_keys.key_blocks:
        key.value = 0
    face().muscle_rig.colliders = None
    face().modifiers.clear()
    face().muscle_rig.quality, window().scene.frame_end = "DRAFT", PUCKER
    keyframe(1, 0)
    keyframe(PUCKER, 1)
    meshes = len(bpy.data.meshes)
    yield from click("run_all")
    yield from until(lambda: session.running.progress.fraction > 0.05)
    yield from press("ESC")
    yield from finished()
    assert not face().modifiers and len(bpy.data.meshes) == meshes

    yield from click("run_all")
    yield from finished()
    assert correction() > VISIBLE
    yield from press("Z", ctrl=True)
    assert not face().modifiers
    yield from press("Z", ctrl=True, shift=True)
    assert correction() > VISIBLE

    yield from click("compare")
    assert "Before and After" in bpy.data.objects and correction() > VISIBLE
    yield from press("Z", ctrl=True)
    assert "Before and After" not in bpy.data.objects

    face().muscle_rig.auto_simulate, face().muscle_rig.wrinkles = False, 0  # which move the plain keys too
    keyframe(PUCKER, 0.8)
    yield from until(lambda: correction() < 1e-6, 10)
    yield from click("simulate")
    yield from finished()
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "shot.blend"))
    yield from reopened()
    assert correction() > VISIBLE


def reopened():
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "shot.blend"), load_ui=False)
    yield from finished()


def sliding_while_frames_are_checked():
    state, key = session.of(face()), face().data.shape_keys.key_blocks["mouthPucker"]
    face().update_tag()
    yield from until(lambda: state.unchecked, 10)
    key.value = 0.3
    yield from until(lambda: not state.unchecked, 10)
    assert f"Stale, shown as plain keys: {PUCKER}" in panel() and abs(key.value - 0.3) < 1e-6
    edited_at = session.edited_at
    yield from (None for _ in range(15))
    assert session.edited_at == edited_at and not state.unchecked, "the checks wake themselves"
    yield from reopened()


def simulating_unasked():
    face().muscle_rig.auto_simulate, before = True, correction()
    bpy.ops.ed.undo_push()
    keyframe(PUCKER, 0.5)
    assert correction() < 1e-6
    yield from until(lambda: correction() > VISIBLE / 2, 60)
    yield from press("Z", ctrl=True)
    assert abs(correction() - before) < 1e-6
    yield from reopened()


def rendering_a_hidden_face():
    seen, scene = [], window().scene

    class Reader(bpy.types.RenderEngine):
        bl_idname = bl_label = "READER"

        def render(self, depsgraph):
            seen.append(correction(depsgraph))

    def rendered():
        seen.clear()
        bpy.ops.render.render("INVOKE_DEFAULT")
        yield from until(lambda: seen and not bpy.app.is_job_running("RENDER"), 30)
        return seen[0]

    bpy.utils.register_class(Reader)
    bpy.context.preferences.view.render_display_type = "NONE"
    scene.render.engine, face().hide_viewport = "READER", True
    yield from until(lambda: not session.of(face()).unchecked, 10)
    assert (yield from rendered()) > VISIBLE
    face().muscle_rig.muscles[0].extra_activation = 1  # which the modifier cannot see
    assert (yield from rendered()) < 1e-6
    yield from until(lambda: not session.rendered_plain, 10)
    yield from press("ESC")
    face().hide_viewport = False
    yield from until(lambda: not scene.render.use_lock_interface, 10)
    yield from reopened()


def live():
    face().muscle_rig.live = True
    window().scene.frame_set(PUCKER + 5)
    yield from until(lambda: correction() > VISIBLE)
    face().data.shape_keys.key_blocks["mouthPucker"].value = 0
    yield from until(lambda: correction() < 1e-6, 10)
    yield from press("Z", ctrl=True)
    yield from reopened()


def interruptions():
    def delete():
        bpy.data.objects.remove(face())

    for interrupt in (delete, bpy.ops.ed.undo, partial(next, reopened())):
        window().scene.frame_end = 300  # so that it is still at work
        keyframe(300, 0.6)
        yield from click("simulate")
        assert session.running
        interrupt()
        yield from finished()
        yield from reopened()
        assert correction() > VISIBLE


def following_a_warning():
    """No button moves as one comes."""
    place = yield from find("show_correction")
    face().modifiers.new("Smooth", "SMOOTH")
    face().modifiers.move(face().modifiers.find("Smooth"), 0)
    face().modifiers.active = face().modifiers[1]
    view().tag_redraw()
    assert place == (yield from find("show_correction"))
    yield from click("show_cause")
    editor = next(area.spaces.active for area in window().screen.areas if area.type == "PROPERTIES")
    assert editor.context == "MODIFIER" and face().modifiers.active.name == "Smooth"
    yield from reopened()


def every_section():
    drawn, state = set(), bpy.context.window_manager.muscle_rig_sidebar

    def noted(section):
        return section._replace(draw=lambda *arguments: (section.draw(*arguments), drawn.add(section.title)))

    for name, page in pages.PAGES.items():
        pages.PAGES[name], state.page = page._replace(sections=tuple(map(noted, page.sections))), name
        for section in page.sections:
            setattr(state, section.switch, True)
        view().tag_redraw()
        yield from until(lambda page=page: drawn >= {section.title for section in page.sections}, 10)


def everything():
    for part in (
        first_rig,
        sliding_while_frames_are_checked,
        simulating_unasked,
        rendering_a_hidden_face,
        live,
        interruptions,
        following_a_warning,
        every_section,
    ):
        print(part.__name__, flush=True)
        yield from part()


def step(steps):
    try:
        with bpy.context.temp_override(window=window(), area=view()):
            next(steps)
    except StopIteration:
        os._exit(0)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    return 0.1


if __name__ == "__main__":
    bpy.context.preferences.view.show_splash = False
    bpy.app.timers.register(partial(step, everything()), persistent=True)
