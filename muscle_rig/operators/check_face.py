"""Check Face: look at the face as Build would, and say what was found."""

from typing import NamedTuple

from bpy.types import Object

from ..core.errors import RigError
from ..core.face.survey import Survey
from ..core.progress import Progress, Steps
from ..core.worker import jobs
from ..scene import feature_handles, findings
from ..scene.binding import Binding
from ..scene.corrections import choose_parts, chosen_roles
from ..scene.faces import keys_hash, read_face, settle_bones
from ..scene.findings import Finding
from .base import LongOperator, Runner


class Surveyed(NamedTuple):
    parts: list[Object]
    binding: Binding
    keys_hash: str
    survey: Survey
    findings: list[Finding]


class CheckFace(LongOperator):
    bl_idname = "muscle_rig.check_face"
    bl_label = "Check Face"
    bl_description = "Report what Build would find on this face, and what to do about each problem"

    @classmethod
    def require(cls, face: Object) -> None:
        require_local(face)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        try:
            found = (yield from surveyed(face, run)).findings
        except RigError as error:
            found = [Finding("ERROR", str(error))]
        findings.record(face, found)
        warn_of(self, found)


def surveyed(face: Object, run: Runner) -> Steps[Surveyed]:
    yield Progress(0.0, "Reading the face")
    parts = choose_parts(face)
    model, binding = read_face(parts)
    keys, placed = keys_hash(parts), feature_handles.placed_points(face, binding)
    survey = yield from run(jobs.survey, model, placed, chosen_roles(parts, binding))
    survey, binding = settle_bones(model, binding, survey)
    return Surveyed(parts, binding, keys, survey, findings.describe(parts, binding, survey))


def warn_of(operator: LongOperator, found: list[Finding]) -> None:
    for severity, text in found:
        if severity != "INFO":
            operator.report({"WARNING"}, text)


def require_local(face: Object) -> None:
    if face.override_library:
        raise RigError(f'"{face.name}" is a library override. Do this in the file that it is linked from.')
