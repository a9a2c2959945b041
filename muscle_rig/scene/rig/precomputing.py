"""The steps from a face to its survey, and from a rig to its morphs."""

from dataclasses import replace
from typing import NamedTuple

from bpy.types import Object

from ...core.anatomy.morphs import Morphs
from ...core.face.model import Face
from ...core.face.survey import Survey
from ...core.progress import Progress, Steps
from ...core.worker import jobs, kernels
from ...core.worker.process import Runner
from ..face import feature_handles
from ..face.binding import Binding
from ..face.reading import keys_hash, read_face, rebind, settle_bones
from ..face.subdivision import is_subdivided
from . import compiling
from .corrections import choose_parts, chosen_roles
from .rigged import Rigged, is_rigged, load_morphs, load_rigged


class Surveyed(NamedTuple):
    parts: list[Object]
    face: Face
    binding: Binding
    survey: Survey


def surveyed(parts: list[Object], run: Runner) -> Steps[Surveyed]:
    yield Progress(0.0, "Reading the face")
    face, binding = read_face(parts)
    placed = feature_handles.placed_points(parts[0], binding)
    yield from compiling.compiled(kernels.SURVEY)
    survey = yield from run(jobs.survey, face, placed, chosen_roles(parts, binding))
    survey, binding = settle_bones(face, binding, survey)
    return Surveyed(parts, face, binding, survey)


def found_face(face: Object, run: Runner) -> Steps[tuple[list[Object], Binding, Survey]]:
    """As Build found it; or, without a rig of the keys as they are now, as Build would."""
    if is_rigged(face):
        rigged = load_rigged(face)
        if keys_hash(rigged.parts, rigged.built.binding.former_names) == rigged.built.keys_hash:
            return rigged.parts, rigged.built.binding, rigged.built.rig.survey
    parts, _, binding, survey = yield from surveyed(choose_parts(face), run)
    return parts, binding, survey


def load_precomputed(face: Object, run: Runner) -> Steps[tuple[Rigged, Morphs]]:
    return precomputed(load_rigged(face), load_morphs(face), run)


def precomputed(rigged: Rigged, morphs: Morphs | None, run: Runner) -> Steps[tuple[Rigged, Morphs]]:
    """The rig and its morphs for the keys as they are now. Refuses a mesh that was edited after Build."""
    yield Progress(0.0, "Reading the keys")
    built = rigged.built
    model, binding = rebind(rigged.parts, built.binding)
    keys = keys_hash(rigged.parts, binding.former_names)
    if keys == built.keys_hash:
        return rigged, morphs or (yield from run(jobs.precompute, built.rig, None, None, is_subdivided(rigged.face)))[1]
    survey, morphs = yield from run(jobs.precompute, built.rig, model, morphs, is_subdivided(rigged.face))
    built = replace(built, rig=replace(built.rig, survey=survey), binding=binding, keys_hash=keys)
    return Rigged(rigged.parts, built), morphs
