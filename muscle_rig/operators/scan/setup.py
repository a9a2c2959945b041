"""Before Fit to Scan: marking points on the scan, and listing the controls so that they can be locked."""

import numpy as np
from bpy.props import EnumProperty, FloatVectorProperty
from bpy.types import Context, Object

from ...core.errors import RigError
from ...scene.controls.finding import find_controls
from ...scene.rig.rigged import check_rigged, load_rigged, properties
from ...scene.scan import marks as scan_marks
from ...scene.scan import results as scan_results
from ...scene.scan.reading import scans_in
from ..base import FaceOperator


def first_scan(face: Object) -> Object:
    """Of those that are chosen in the panel."""
    check_rigged(face)
    data = properties(face).scan
    chosen = data.collection if data.source == "COLLECTION" else data.target
    if chosen is None:
        raise RigError("Choose a scan first.")
    return scans_in(chosen)[0] if data.source == "COLLECTION" else chosen


class MarkScan(FaceOperator):
    bl_idname = "muscle_rig.mark_scan"
    bl_label = "Mark Scan"
    bl_description = "Mark this point of the scan at the 3D cursor. Left and right are the scanned person's"

    point: EnumProperty(
        name="Point",
        description="Which to mark",
        items=[(name, label, "") for name, label in scan_marks.POINTS.items()],
    )
    location: FloatVectorProperty(name="Location", description="The 3D cursor's if not given", options={"SKIP_SAVE"})

    @classmethod
    def require(cls, face: Object) -> None:
        first_scan(face)

    def apply(self, context: Context, face: Object) -> None:
        source = self if self.properties.is_property_set("location") else context.scene.cursor
        scan_marks.mark(first_scan(face), self.point, np.array(source.location))


class ClearScanMarks(FaceOperator):
    bl_idname = "muscle_rig.clear_scan_marks"
    bl_label = "Clear Scan Marks"
    bl_description = "Delete the marks, so that the face is found unaided"

    @classmethod
    def require(cls, face: Object) -> None:
        if not scan_marks.marks(first_scan(face)):
            raise RigError("The scan has no marks.")

    def apply(self, context: Context, face: Object) -> None:
        scan_marks.clear(first_scan(face))


class ListControls(FaceOperator):
    bl_idname = "muscle_rig.list_controls"
    bl_label = "List Controls"
    bl_description = "List what Fit to Scan may change, so that some of it can be locked"
    needs_rig = True

    def apply(self, context: Context, face: Object) -> None:
        rigged = load_rigged(face)
        scan_results.list_controls(face, [c.name for c in find_controls(rigged.parts, rigged.built.binding)])
