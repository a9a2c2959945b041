"""Run by test_window.py inside a Blender that has a window: an artist's first minutes with the add-on."""

import os
import traceback
from functools import partial

import bpy

import heads
import muscle_rig
from muscle_rig.operators import base
from muscle_rig.scene import staleness
from muscle_rig.scene.rigged import is_rigged
from muscle_rig.ui.base import FacePanel
from muscle_rig.ui.main_panel import MainPanel
from operators.shots import POSES, PUCKER, SMILE, VISIBLE, correction, keyframe, ops, size, snapshot
from sample_scenes.objects import animate

WINDOW = bpy.context.window_manager.windows[0]
AREA = next(area for area in WINDOW.screen.areas if area.type == "VIEW_3D")
drawn = set()


def until(condition):
    yield
    while not condition():
        yield


def press(key):
    for value in ("PRESS", "RELEASE"):
        WINDOW.event_simulate(key, value, x=AREA.x + AREA.width // 3, y=AREA.y + AREA.height // 2)


def open_every_panel():
    FacePanel.bl_options = set()
    for panel in (MainPanel, *FacePanel.__subclasses__()):
        panel.draw_header = lambda self, _: drawn.add(self.bl_idname)
    muscle_rig.register()
    AREA.spaces.active.show_region_ui = True
    sidebar = next(region for region in AREA.regions if region.type == "UI")
    yield from until(lambda: sidebar.active_panel_category != "UNSUPPORTED")
    sidebar.active_panel_category = "Muscle Rig"


def first_minutes():
    yield from open_every_panel()
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.context.scene.frame_end = max(POSES)
    face = heads.add_object(heads.procedural_head())
    animate(face, POSES)
    bpy.context.scene.frame_set(1)
    bpy.ops.ed.undo_push()

    before = snapshot()
    assert ops.run_all("INVOKE_DEFAULT", True, quality="DRAFT") == {"RUNNING_MODAL"}
    yield from until(lambda: base.running.progress.fraction > 0.05)
    press("ESC")
    yield from until(lambda: not base.running)
    assert snapshot() == before

    ops.run_all("INVOKE_DEFAULT", True, quality="DRAFT")
    yield from until(lambda: not base.running)
    assert size(correction(face, PUCKER)) > VISIBLE
    bpy.ops.ed.undo()
    assert not is_rigged(bpy.data.objects["Face"])
    bpy.ops.ed.redo()
    face = bpy.data.objects["Face"]
    assert size(correction(face, PUCKER)) > VISIBLE

    ops.add_part()
    bpy.context.scene.frame_set(SMILE)
    keyframe(face, "mouthSmileLeft", SMILE, 0.8)
    bpy.context.scene.frame_set(1)
    yield from until(lambda: staleness.states_by_frame(face) == {1: "1", 2: "1", 3: "0", 4: "1"})
    ops.simulate("INVOKE_DEFAULT")
    yield from until(lambda: not base.running)
    assert size(correction(face, SMILE)) > VISIBLE
    assert drawn == {panel.bl_idname for panel in (MainPanel, *FacePanel.__subclasses__())}


def step(steps):
    try:
        with bpy.context.temp_override(window=WINDOW, area=AREA):
            next(steps)
    except StopIteration:
        os._exit(0)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    return 0.2


bpy.context.preferences.view.show_splash = False
bpy.app.timers.register(partial(step, first_minutes()))
