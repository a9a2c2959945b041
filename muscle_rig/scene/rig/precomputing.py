"""The steps from a face to its survey, and from a rig to its morphs."""

from dataclasses import replace
from typing import NamedTuple

from bpy.types import Object

from ...core.anatomy.morphs import Morphs
from ...core.errors import RigError
from ...core.face.model import Face
from ...core.face.survey import Survey
from ...core.progress import Progress, Steps
from ...core.worker import jobs, kernels
from ...core.worker.process import Runner
from ..face import feature_handles
from ..face.binding import Binding
from ..face.reading import keys_hash, read_face, rebind, settle_bones
from . import compiling
from .corrections import chosen_roles
from .rigged import Rigged, load_morphs, load_rigged
from .settings import is_subdivided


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
    if rigged.face.override_library:
        raise RigError(f'The keys of "{rigged.face.name}" were edited. Precompute in the file that it is linked from.')
    survey, morphs = yield from run(jobs.precompute, built.rig, model, morphs, is_subdivided(rigged.face))
    built = replace(built, rig=replace(built.rig, survey=survey), binding=binding, keys_hash=keys)
    return Rigged(rigged.parts, built), morphs
