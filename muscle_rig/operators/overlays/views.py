"""Ways to look at the face: before and after, its anatomy, and heat maps."""

from bpy.props import BoolProperty, EnumProperty
from bpy.types import Context, Event, Object
from mathutils import Vector

from ...core.errors import RigError
from ...scene.blender.helpers import hand_over_active
from ...scene.face.deformations import skin_stage
from ...scene.overlays import anatomy, before_and_after, heat_map
from ...scene.playback import baked_keys
from ...scene.playback.display import find_modifier
from ...scene.rig.rigged import check_rigged, own_parts, shot_faces
from ..base import FaceOperator

HEAT_MAPS = [
    ("NONE", "None", "No heat map"),
    ("VOLUME", "Volume", "Where the plain keys lose or add volume"),
    ("CONTACT", "Contact", "Where the plain keys put the skin into itself, the teeth, the eyes or a prop"),
    ("CORRECTION", "Correction", "How far the simulation moves the skin"),
]
COMPARISONS = [
    (before_and_after.OFF, "Off", "The face alone"),
    (before_and_after.SIDE_BY_SIDE, "Side by Side", "The plain keys beside the simulation"),
    (before_and_after.WIPE, "Wipe", "The plain keys on the character's right, and the simulation on its left"),
]


class ShowCorrection(FaceOperator):
    bl_idname = "muscle_rig.show_correction"
    bl_label = "Show Correction"
    bl_description = "Show the plain keys or the simulation in the viewport. Renders are not affected"

    show: BoolProperty(name="Show", description="Off for the plain keys", default=True, options={"SKIP_SAVE"})

    @classmethod
    def require(cls, face: Object) -> None:
        _check_simulation_shown(face)

    def invoke(self, context: Context, event: Event) -> set[str]:
        """The button switches the whole shot, or half of a kiss would stay simulated."""
        for face in shot_faces(context.scene):
            if not baked_keys.is_bake_shown(face):
                self.apply(context, face)
        return {"FINISHED"}

    def apply(self, context: Context, face: Object) -> None:
        for modifier in filter(None, map(find_modifier, own_parts(face))):
            modifier.show_viewport = self.show
        for modifier in (modifier for part in own_parts(face) for modifier in part.modifiers if skin_stage(modifier)):
            modifier.show_viewport = self.show and modifier.show_render


class Compare(FaceOperator):
    bl_idname = "muscle_rig.compare"
    bl_label = "Compare"
    bl_description = "Show the plain keys and the simulation together in the viewport. Renders are not affected"
    needs_rig = True

    mode: EnumProperty(
        name="Compare", description="How the two are shown", items=COMPARISONS, default=before_and_after.SIDE_BY_SIDE
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        """The view stays centred on what there is to see."""
        face, view = self.subject(context), getattr(context.space_data, "region_3d", None)
        earlier, outcome = before_and_after.offset(face), self.execute(context)
        if view and view.view_perspective != "CAMERA":
            view.view_location += Vector(before_and_after.offset(face) - earlier) / 2
        return outcome

    def apply(self, context: Context, face: Object) -> None:
        hand_over_active(face)
        if self.mode == before_and_after.OFF:
            before_and_after.hide(face)
            return
        _check_simulation_shown(face)
        if any(part.mode == "EDIT" for part in own_parts(face)):
            raise RigError("The face is in Edit Mode. Leave it first.")
        before_and_after.show(face, self.mode, context.evaluated_depsgraph_get())


class ShowHeatMap(FaceOperator):
    bl_idname = "muscle_rig.show_heat_map"
    bl_label = "Show Heat Map"
    bl_description = "Colour a copy of the skin"
    needs_rig = True

    measure: EnumProperty(name="Heat Map", description="What the colours show", items=HEAT_MAPS, default="CORRECTION")

    def apply(self, context: Context, face: Object) -> None:
        hand_over_active(face)
        if self.measure == "NONE":
            heat_map.hide(face)
        else:
            heat_map.show(face, self.measure, context.evaluated_depsgraph_get())


class ShowAnatomy(FaceOperator):
    bl_idname = "muscle_rig.show_anatomy"
    bl_label = "Show Anatomy"
    bl_description = "Show the skull, the flesh and the muscles as objects. Muscles go from red to yellow as they pull"
    needs_rig = True

    show: BoolProperty(name="Show", description="Off to take it away", default=True, options={"SKIP_SAVE"})

    def apply(self, context: Context, face: Object) -> None:
        hand_over_active(face)
        if self.show:
            anatomy.show(face, context.evaluated_depsgraph_get())
        else:
            anatomy.hide(face)


def _check_simulation_shown(face: Object) -> None:
    check_rigged(face)
    if baked_keys.is_bake_shown(face):
        raise RigError("The baked keys are shown. Choose Simulation under Bake.")
