"""Precompute: carry every shape key into the flesh."""

from dataclasses import replace

from bpy.types import Object

from ..core.anatomy.morphs import Morphs
from ..core.errors import RigError
from ..core.progress import Progress, Steps
from ..core.worker import jobs
from ..scene.faces import keys_hash, rebind
from ..scene.installation import install_rig
from ..scene.rigged import Rigged, check_rigged, load_morphs, load_rigged
from .base import LongOperator, Runner
from .check_face import require_local


class Precompute(LongOperator):
    bl_idname = "muscle_rig.precompute"
    bl_label = "Precompute"
    bl_description = "Carry every shape key into the flesh. Only new and edited keys take time"

    @classmethod
    def require(cls, face: Object) -> None:
        require_local(face)
        check_rigged(face)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        install_rig(*(yield from precomputed(load_rigged(face), load_morphs(face), run)))


def precomputed(rigged: Rigged, morphs: Morphs | None, run: Runner) -> Steps[tuple[Rigged, Morphs]]:
    """The rig and its morphs for the keys as they are now. Refuses a mesh that was edited after Build."""
    yield Progress(0.0, "Reading the keys")
    built = rigged.built
    model, binding = rebind(rigged.parts, built.binding)
    keys = keys_hash(rigged.parts)
    if keys == built.keys_hash:
        return rigged, morphs or (yield from run(jobs.precompute, built.rig, None, None))[1]
    if rigged.face.override_library:
        raise RigError(f'The keys of "{rigged.face.name}" were edited. Precompute in the file that it is linked from.')
    survey, morphs = yield from run(jobs.precompute, built.rig, model, morphs)
    built = replace(built, rig=replace(built.rig, survey=survey), binding=binding, keys_hash=keys)
    return Rigged(rigged.parts, built), morphs
