"""Leads from the plate through curves and calibration to the fit, and says which frames fit badly."""

import bpy
from bpy.types import Camera, Object, UILayout

from ..core.errors import RigError
from ..core.frame_ranges import describe_frames
from ..operators.footage.show_overlay import OVERLAYS
from ..scene.face.placement import skeleton
from ..scene.footage import overlay as plate_overlay
from ..scene.footage import roto
from ..scene.footage.plate import find_footage
from ..scene.footage.records import badly_fitted, is_calibrated, load_errors
from .base import paragraph
from .roto import draw_roto


def draw(layout: UILayout, face: Object) -> None:
    scene = bpy.context.scene
    try:
        footage = find_footage(scene)
    except RigError as error:
        paragraph(layout, str(error), "INFO")
        return
    camera = scene.camera.data
    layout.label(text=footage.source.name, icon="FILE_MOVIE", translate=False)
    layout.label(text="1. Curves", icon=_tick(roto.has_curves(camera)))
    draw_roto(layout, bpy.context)

    layout.label(text="2. Calibration", icon=_tick(is_calibrated(camera)))
    layout.prop(camera.muscle_rig, "head")
    if (armature := skeleton(face)) and camera.muscle_rig.head != "KEEP":
        layout.prop_search(camera.muscle_rig, "head_control", armature.pose, "bones")
    row = layout.row(align=True)
    row.operator("muscle_rig.calibrate_plate")
    row.operator("muscle_rig.calibrate_plate", text="With Lens").estimate_lens = True

    layout.label(text="3. Fit", icon=_tick(bool(load_errors(camera))))
    layout.prop(camera.muscle_rig, "shading")
    layout.prop(camera.muscle_rig, "smoothing")
    row = layout.row(align=True)
    row.operator("muscle_rig.fit_plate", text="Plain Keys").model = "BLENDSHAPES"
    row.operator("muscle_rig.fit_plate", text="Simulation").model = "SIMULATION"
    _draw_result(layout, camera, scene.frame_current)


def _draw_result(layout: UILayout, camera: Camera, frame: int) -> None:
    layout.label(text="Overlay", icon="OVERLAY")
    grid, shown = layout.grid_flow(row_major=True, columns=2, align=True), plate_overlay.shown(camera)
    for kind, label, _ in OVERLAYS:
        grid.operator("muscle_rig.show_overlay", text=label, depress=kind == shown).kind = kind
    if errors := load_errors(camera).get(frame):
        text = f"Frame {frame} is off by {errors.curves:.1f} mm in its curves and {errors.shading:.0%} in its shading."
        paragraph(layout, text, "ERROR" if errors.are_large else "INFO")
    if bad := badly_fitted(camera):
        paragraph(layout, f"Badly fitted: {describe_frames(bad)}", "ERROR")
        layout.operator("muscle_rig.next_bad_frame", icon="NEXT_KEYFRAME")


def _tick(done: bool) -> str:
    return "CHECKMARK" if done else "BLANK1"
