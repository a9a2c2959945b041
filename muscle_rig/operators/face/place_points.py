"""Place the feature points by clicking on the face, one after another."""

import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty
from bpy.types import Context, Event, Object
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d
from mathutils import Matrix, Vector

from ...core.face.feature_points import NAMES
from ...scene.face import feature_handles
from .base import PointsOperator

# These four fix the frame, so the artist may stop after them.
_CORNERS = ("eye_outer.R", "eye_outer.L", "mouth_corner.R", "mouth_corner.L")
_ORDER = (*_CORNERS, *(name for name in NAMES if name not in _CORNERS))


class PlaceFeaturePoints(PointsOperator):
    """From a script it places one point. From a button it asks for each in turn."""

    bl_idname = "muscle_rig.place_feature_points"
    bl_label = "Place Feature Points"
    bl_description = "Click on the face where the diagram shows each point. Those that you skip are found unaided"

    point: EnumProperty(
        name="Point",
        description="Which to start with",
        items=[(name, name, "") for name in _ORDER],
        options={"SKIP_SAVE"},
    )
    location: FloatVectorProperty(name="Location", description="In the world", subtype="XYZ", options={"SKIP_SAVE"})
    mirror: BoolProperty(name="Mirror", description="Place the point on the other side too", options={"SKIP_SAVE"})

    def apply(self, context: Context, face: Object) -> None:
        handle = feature_handles.handles(face)[self.point]
        local = (face.matrix_world @ handle.matrix_parent_inverse).inverted_safe() @ Vector(self.location)
        feature_handles.place(face, {self.point: np.array(local)})
        if self.mirror:
            feature_handles.mirror(face, [self.point])

    def invoke(self, context: Context, event: Event) -> set[str]:
        face = self.subject(context)
        self._before = {n: (h.location.copy(), tuple(h["found"])) for n, h in feature_handles.handles(face).items()}
        # Until the corners are placed there may be no midline to mirror about.
        self._mirror, self._asked = (
            self.mirror,
            [n for n in _ORDER if n in _CORNERS or not self.mirror or ".R" not in n],
        )
        self._ask(context, face)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if not self.poll(context):
            return self._end(context, "CANCELLED")
        face, pressed = self.subject(context), event.type if event.value == "PRESS" and not event.alt else ""
        if pressed == "ESC":
            for name, handle in feature_handles.handles(face).items():
                handle.location, handle["found"] = self._before[name]
            return self._end(context, "CANCELLED")
        if pressed == "LEFTMOUSE" and (hit := _clicked(context, event, face)) is not None:
            self.location, self.mirror = hit, self._mirror and self.point not in _CORNERS
            self.apply(context, face)
        elif pressed not in ("SPACE", "RET", "RIGHTMOUSE"):
            navigates = event.alt or event.type.startswith(("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NUMPAD", "NDOF"))
            return {"PASS_THROUGH" if navigates else "RUNNING_MODAL"}
        del self._asked[0]
        if pressed in ("RET", "RIGHTMOUSE") or not self._asked:
            return self._end(context, "FINISHED")
        self._ask(context, face)
        return {"RUNNING_MODAL"}

    def _ask(self, context: Context, face: Object) -> None:
        """The panel's diagram shows the active handle."""
        self.point = self._asked[0]
        context.view_layer.objects.active = feature_handles.handles(face)[self.point]
        context.workspace.status_text_set(f"Click on {self.point}. Space skips it, Enter ends, Esc undoes all.")

    def _end(self, context: Context, outcome: str) -> set[str]:
        context.workspace.status_text_set(None)
        return {outcome}


def _clicked(context: Context, event: Event, face: Object) -> Vector | None:
    """The point of the face under the mouse, in the world."""
    region = next(region for region in context.area.regions if region.type == "WINDOW")
    view = region, region.data, (event.mouse_x - region.x, event.mouse_y - region.y)
    to_local: Matrix = face.matrix_world.inverted_safe()
    origin, direction = to_local @ region_2d_to_origin_3d(*view), to_local.to_3x3() @ region_2d_to_vector_3d(*view)
    hit, location, *_ = face.ray_cast(origin, direction)
    return face.matrix_world @ location if hit else None
