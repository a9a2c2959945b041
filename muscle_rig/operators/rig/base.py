"""What Build shares with the operators that build again."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.props import EnumProperty
from bpy.types import Object

from ...core import packing
from ...core.anatomy import memory, template_file
from ...core.anatomy.morphs import Morphs
from ...core.anatomy.rig import TET_COUNTS
from ...core.anatomy.template import MuscleTemplate
from ...core.errors import RigError
from ...core.geometry.alignment import transformed
from ...core.progress import Progress, Steps, Stopped, pause, within
from ...core.registration.confidence import SURE
from ...core.registration.jaw_fitting import is_moved_by_bones
from ...core.worker import jobs, kernels
from ...core.worker.process import Runner
from ...scene.data.rig_formats import BINDING, SURVEY
from ...scene.face import feature_handles
from ...scene.face.binding import Built
from ...scene.face.reading import keys_hash
from ...scene.face.shape_keys import key_blocks, keyed_region
from ...scene.face.skinning import deformer
from ...scene.face.subdivision import is_subdivided
from ...scene.face.vetting import check_face
from ...scene.properties import QUALITIES
from ...scene.rig import compiling, findings, muscle_lines
from ...scene.rig.corrections import choose_parts
from ...scene.rig.findings import Finding
from ...scene.rig.precomputing import Surveyed, surveyed
from ...scene.rig.rigged import Rigged, can_touch, check_editable, is_rigged, load_touching, properties, shot_faces
from ...scene.rig.settings import is_new, trying_preset
from ...scene.simulation.installation import install_build, join_shot
from ...scene.skin import upkeep as skin
from ...scene.transfer import bare_heads
from ..base import LongOperator

_ASKING = "Is this where the face is? Move any points that are wrong, and build again."


class Made(NamedTuple):
    rigged: Rigged
    morphs: Morphs
    quality: str
    muscles: tuple[MuscleTemplate, ...]
    findings: list[Finding]
    notes: list[str]  # of what was done to a bare head


class UnsureError(RigError):
    def __init__(self, found: Surveyed) -> None:
        self.found = found
        super().__init__(
            f'It is not sure where the face of "{found.parts[0].name}" is. '
            "Press Show Points, under Feature Points. Move any that are wrong, and build again."
        )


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
    _is_button = False

    def muscles(self, face: Object) -> tuple[MuscleTemplate, ...]:
        return muscle_lines.chosen_muscles(face)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        # They take back a bare head's copy and a new face's preset, unless those come to be installed.
        with ExitStack() as self._undo, ExitStack() as self._trial:
            yield from self.build(face, run)

    def build(self, face: Object, run: Runner) -> Steps[None]:
        made = yield from within(0, 0.9, self.built(face, run))
        wrinkles = yield from within(0.9, 1, skin.renewal(made.rigged, run))
        self.install(made)
        with suppress(Stopped):  # too late: this step is only so that the window is not frozen for both at once
            yield from pause(Progress(1.0, "Finishing"))
        skin.install(made.rigged, wrinkles)

    def work_for_button(self, face: Object) -> Steps[None]:
        self._is_button = True
        try:
            yield from super().work_for_button(face)
        except UnsureError as error:
            parts, _, binding, survey = error.found
            points = transformed(np.linalg.inv(survey.to_canonical), survey.features.positions)
            feature_handles.show(parts, binding, points, bpy.context.evaluated_depsgraph_get())
            findings.record(face, [Finding("WARNING", _ASKING)])
            self.report({"WARNING"}, _ASKING)

    def built(self, face: Object, run: Runner) -> Steps[Made]:
        is_given = self.properties.is_property_set("quality") or not face.is_property_set("muscle_rig")
        quality, muscles = (self if is_given else properties(face)).quality, self.muscles(face)
        template_file.check(muscles)
        memory.check_room(TET_COUNTS[quality], len(key_blocks(face)))
        (parts, _, binding, survey), notes = yield from within(0, 0.2, self._surveyed(face, run))
        if self._is_button and is_new(parts[0]):
            self._trial.enter_context(trying_preset(parts[0], "LIVING"))
        keys, found = keys_hash(parts), findings.describe(parts, binding, survey)
        check_editable(parts)
        yield from within(0.2, 0.2, compiling.compiled(kernels.MESHING, kernels.RAYS))
        compiling.load_soon()
        rig = yield from within(0.2, 0.55, run(jobs.build, survey, quality, muscles))
        yield from within(0.55, 0.55, compiling.compiled(kernels.SOLVER))
        morphs = (yield from within(0.55, 1, run(jobs.precompute, rig, None, None, is_subdivided(parts[0]))))[1]
        given = survey, binding, quality, muscles
        build_id = packing.fingerprint(given, tuple[SURVEY, BINDING, str, tuple[MuscleTemplate, ...]])
        rigged = Rigged(parts, Built(rig, binding, keys, build_id))
        if self._is_button and not is_rigged(rigged.face) and can_touch(rigged.face):
            rigged = replace(rigged, cast=[rigged, *load_touching(shot_faces(bpy.context.scene))])
        return Made(rigged, morphs, quality, muscles, found, notes)

    def install(self, made: Made) -> None:
        self._trial.close()
        self._undo.pop_all()
        face, built = made.rigged.face, made.rigged.built
        muscle_lines.keep(face, made.muscles)
        findings.record(face, [*(Finding("INFO", note) for note in made.notes), *made.findings])
        if made.rigged.cast:
            join_shot(face)
        install_build(made.rigged, made.morphs, bpy.context.scene)
        properties(face).quality = properties(face).built_quality = made.quality
        if made.notes:
            face.select_set(True)
            bpy.context.view_layer.objects.active = face
        for text in *made.notes, *findings.tried(built.rig.survey, built.binding, made.morphs.trial):
            self.report({"INFO"}, text)
        for text in findings.doubts(made.findings):
            self.report({"WARNING"}, text)

    def _surveyed(self, face: Object, run: Runner) -> Steps[tuple[Surveyed, list[str]]]:
        if not (is_keyed := len(keyed_region(check_face(face))) > 0) and not deformer(face):
            bare_heads.check_is_face(face)
        found = yield from surveyed(choose_parts(face), run)
        is_sure = found.survey.confidence >= SURE
        # Whoever has been shown the points, and builds again, has accepted them.
        if not (is_sure or feature_handles.handles(face) or is_rigged(face)):
            raise UnsureError(found)
        if is_keyed or is_moved_by_bones(found.survey):
            return found, []
        bare_heads.check_is_face(face)
        placed = feature_handles.moved_points(face) if is_sure else feature_handles.local_points(face)
        copy, notes = yield from bare_heads.keyed_copy(face, placed, run, self._undo)
        return (yield from surveyed(choose_parts(copy), run)), notes
