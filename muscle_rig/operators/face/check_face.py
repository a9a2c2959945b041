"""Check Face: look at the face as Build would, and say what was found."""

from bpy.types import Object

from ...core.errors import RigError
from ...core.progress import Steps
from ...core.worker.process import Runner
from ...scene.rig import findings
from ...scene.rig.corrections import choose_parts
from ...scene.rig.findings import Finding
from ...scene.rig.precomputing import surveyed
from ..base import LongOperator


class CheckFace(LongOperator):
    bl_idname = "muscle_rig.check_face"
    bl_label = "Check Face"
    bl_description = "Report what Build would find on this face, and what to do about each problem"

    needs_local = True

    def work(self, face: Object, run: Runner) -> Steps[None]:
        try:
            parts, _, binding, survey = yield from surveyed(choose_parts(face), run)
            found = findings.describe(parts, binding, survey)
        except RigError as error:
            found = [Finding("ERROR", str(error))]
        findings.record(face, found)
        for text in findings.doubts(found):
            self.report({"WARNING"}, text)
