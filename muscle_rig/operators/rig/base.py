"""What Build shares with the operators that build again."""

from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import bpy
from bpy.props import EnumProperty
from bpy.types import Object

from ...core import packing
from ...core.anatomy import memory, template_file
from ...core.anatomy.morphs import Morphs
from ...core.anatomy.rig import TET_COUNTS
from ...core.anatomy.template import MuscleTemplate
from ...core.progress import Progress, Steps, Stopped, pause, within
from ...core.worker import jobs, kernels
from ...core.worker.process import Runner
from ...scene.data.rig_formats import BINDING, SURVEY
from ...scene.face.binding import Built
from ...scene.face.reading import keys_hash
from ...scene.face.shape_keys import key_blocks
from ...scene.properties import QUALITIES
from ...scene.rig import compiling, findings, muscle_lines
from ...scene.rig.corrections import choose_parts
from ...scene.rig.findings import Finding
from ...scene.rig.precomputing import surveyed
from ...scene.rig.rigged import Rigged, check_editable, properties
from ...scene.rig.settings import is_new, trying_preset
from ...scene.simulation.installation import install_build
from ...scene.skin import upkeep as skin
from ..base import LongOperator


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

    needs_local = True
    _trial: ExitStack | None = None  # takes a new face's preset back, unless it comes to be installed

    def muscles(self, face: Object) -> tuple[MuscleTemplate, ...]:
        return muscle_lines.chosen_muscles(face)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        made = yield from within(0, 0.9, self.built(face, run))
        wrinkles = yield from within(0.9, 1, skin.renewal(made.rigged, run))
        self.install(made, made.rigged, None)
        with suppress(Stopped):  # too late: this step is only so that the window is not frozen for both at once
            yield from pause(Progress(1.0, "Finishing"))
        skin.install(made.rigged, wrinkles)

    def work_for_button(self, face: Object) -> Steps[None]:
        with ExitStack() as self._trial:
            if is_new(face):
                self._trial.enter_context(trying_preset(face, "LIVING"))
            yield from super().work_for_button(face)

    def built(self, face: Object, run: Runner) -> Steps[Made]:
        is_given = self.properties.is_property_set("quality") or not face.is_property_set("muscle_rig")
        quality, muscles = (self if is_given else properties(face)).quality, self.muscles(face)
        template_file.check(muscles)
        memory.check_room(TET_COUNTS[quality], len(key_blocks(face)))
        parts, _, binding, survey = yield from within(0, 0.3, surveyed(choose_parts(face), run))
        keys, found = keys_hash(parts), findings.describe(parts, binding, survey)
        check_editable(parts)
        yield from within(0.3, 0.3, compiling.compiled(kernels.MESHING, kernels.RAYS))
        compiling.load_soon()
        rig = yield from within(0.3, 1, run(jobs.build, survey, quality, muscles))
        given = survey, binding, quality, muscles
        build_id = packing.fingerprint(given, tuple[SURVEY, BINDING, str, tuple[MuscleTemplate, ...]])
        return Made(Rigged(parts, Built(rig, binding, keys, build_id)), quality, muscles, found)

    def install(self, made: Made, rigged: Rigged, morphs: Morphs | None) -> None:
        if self._trial:
            self._trial.close()
        muscle_lines.keep(rigged.face, made.muscles)
        install_build(rigged, morphs, bpy.context.scene)
        properties(rigged.face).quality = properties(rigged.face).built_quality = made.quality
        findings.record(rigged.face, made.findings)
        for text in findings.doubts(made.findings):
            self.report({"WARNING"}, text)
