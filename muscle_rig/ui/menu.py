"""Object > Muscle Rig. The operator search lists only what is in a menu."""

import bpy
from bpy.types import Context

_GROUPS = (
    ("try_it", "run_all", "build", "precompute", "simulate", "simulate_shot"),
    ("check_face", "edit_feature_points", "reset_feature_points", "add_part", "add_colliders"),
    ("compare", "show_anatomy", "show_heat_map", "shot_report"),
    ("edit_muscle", "add_muscle", "mirror_muscle", "delete_muscle", "save_template", "load_template"),
    ("transfer", "mirror_feature_points", "save_feature_points", "load_feature_points"),
    ("fit_scan",),
    ("capture_video", "refine_video", "get_landmark_model"),
    ("detect_curves", "import_curves", "edit_curves", "calibrate_plate", "fit_plate"),
    ("import_capture", "keyframe_activations", "export_activations"),
    ("bake", "clear_bake", "sample_drivers", "export_rules", "export_for_engine"),
    ("simulate_to_cache", "write_farm_job", "load_cache"),
    ("clear_frames", "remove"),
    ("open_manual",),
)


class Menu(bpy.types.Menu):
    bl_idname = "MUSCLERIG_MT_object"
    bl_label = "Muscle Rig"

    def draw(self, context: Context) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        for number, group in enumerate(_GROUPS):
            if number:
                self.layout.separator()
            for name in group:
                self.layout.operator(f"muscle_rig.{name}")


def draw_entry(menu: bpy.types.Menu, _: Context) -> None:
    menu.layout.menu(Menu.bl_idname)


def draw_sample_face(menu: bpy.types.Menu, _: Context) -> None:
    menu.layout.operator("muscle_rig.add_sample_face", icon="USER").staged = True
