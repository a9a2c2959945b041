"""Build: give the face bones, flesh and muscles."""

from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Object

from ..core import packing
from ..core.face.survey import Survey
from ..core.progress import Steps
from ..core.worker import jobs
from ..scene import findings
from ..scene.binding import Binding
from ..scene.findings import Finding
from ..scene.installation import install_build
from ..scene.properties import QUALITIES
from ..scene.rigged import Built, Rigged, check_editable, properties
from .base import LongOperator, Runner, within
from .check_face import require_local, surveyed, warn_of


def quality_argument() -> Any:
    return EnumProperty(
        name="Quality",
        description="The face's own setting if not given",
        items=QUALITIES,
        default="NORMAL",
        options={"SKIP_SAVE"},
    )


class Build(LongOperator):
    bl_idname = "muscle_rig.build"
    bl_label = "Build"
    bl_description = "Find the feature points, and give the face a skull, a jaw, flesh and muscles"

    quality: quality_argument()

    @classmethod
    def require(cls, face: Object) -> None:
        require_local(face)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        rigged, found = yield from built(face, chosen_quality(self, face), run)
        install_build(rigged, None, bpy.context.scene)
        report_build(self, face, found)


def built(face: Object, quality: str, run: Runner) -> Steps[tuple[Rigged, list[Finding]]]:
    parts, binding, keys_hash, survey, found = yield from within(0, 0.3, surveyed(face, run))
    check_editable(parts)
    rig = yield from within(0.3, 1, run(jobs.build, survey, quality))
    build_id = packing.fingerprint((survey, binding, quality), tuple[Survey, Binding, str])
    return Rigged(parts, Built(rig, binding, keys_hash, build_id)), found


def chosen_quality(operator: LongOperator, face: Object) -> str:
    if operator.properties.is_property_set("quality") or not face.is_property_set("muscle_rig"):
        return operator.quality
    return properties(face).quality


def report_build(operator: LongOperator, face: Object, found: list[Finding]) -> None:
    properties(face).quality = chosen_quality(operator, face)
    findings.record(face, found)
    warn_of(operator, found)
