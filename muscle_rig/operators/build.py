"""Build: give the face bones, flesh and muscles."""

from typing import Any, NamedTuple

import bpy
from bpy.props import EnumProperty
from bpy.types import Object

from ..core import memory, packing
from ..core.anatomy import template_file
from ..core.anatomy.morphs import Morphs
from ..core.anatomy.template import MuscleTemplate
from ..core.face.survey import Survey
from ..core.progress import Steps
from ..core.rig import TET_COUNTS
from ..core.worker import jobs
from ..scene import findings, muscle_lines
from ..scene.binding import Binding
from ..scene.findings import Finding
from ..scene.installation import install_build
from ..scene.properties import QUALITIES
from ..scene.rigged import Built, Rigged, check_editable, properties
from ..scene.shape_keys import key_blocks
from .base import LongOperator, Runner, within
from .check_face import require_local, surveyed, warn_of


class Made(NamedTuple):
    rigged: Rigged
    quality: str
    muscles: tuple[MuscleTemplate, ...]
    findings: list[Finding]


def quality_argument() -> Any:
    return EnumProperty(
        name="Quality",
        description="The face's own setting if not given",
        items=QUALITIES,
        default="NORMAL",
        options={"SKIP_SAVE"},
    )


class Building(LongOperator):
    """A subclass may choose other muscles."""

    quality: quality_argument()

    @classmethod
    def require(cls, face: Object) -> None:
        require_local(face)

    def muscles(self, face: Object) -> tuple[MuscleTemplate, ...]:
        return muscle_lines.chosen_muscles(face)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        made = yield from self.built(face, run)
        self.install(made, made.rigged, None)

    def built(self, face: Object, run: Runner) -> Steps[Made]:
        is_given = self.properties.is_property_set("quality") or not face.is_property_set("muscle_rig")
        quality, muscles = (self if is_given else properties(face)).quality, self.muscles(face)
        template_file.check(muscles)
        memory.check_room(TET_COUNTS[quality], len(key_blocks(face)))
        parts, binding, keys_hash, survey, found = yield from within(0, 0.3, surveyed(face, run))
        check_editable(parts)
        rig = yield from within(0.3, 1, run(jobs.build, survey, quality, muscles))
        given = survey, binding, quality, muscles
        build_id = packing.fingerprint(given, tuple[Survey, Binding, str, tuple[MuscleTemplate, ...]])
        return Made(Rigged(parts, Built(rig, binding, keys_hash, build_id)), quality, muscles, found)

    def install(self, made: Made, rigged: Rigged, morphs: Morphs | None) -> None:
        muscle_lines.keep(rigged.face, made.muscles)
        install_build(rigged, morphs, bpy.context.scene)
        properties(rigged.face).quality = properties(rigged.face).built_quality = made.quality
        findings.record(rigged.face, made.findings)
        warn_of(self, made.findings)


class Build(Building):
    bl_idname = "muscle_rig.build"
    bl_label = "Build"
    bl_description = "Find the feature points, and give the face a skull, a jaw, flesh and muscles"
