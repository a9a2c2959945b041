"""One face's worker. Undo frees Blender's objects under our feet, so none is held between two steps."""

from collections.abc import Callable

from bpy.types import Depsgraph, Object

from ...core.arrays import Floats
from ...core.cache.index import Conditions
from ...core.cache.signature import Signature, signature_of
from ...core.face.pose import Pose
from ...core.progress import Steps
from ...core.worker import jobs
from ...core.worker.process import in_worker
from ..face.binding import Built
from ..playback import frame_store
from ..rig.precomputing import precomputed
from ..rig.rigged import Rigged, load_morphs, own_parts
from ..rig.settings import read_settings


class Follower:
    def __init__(self, rigged: Rigged, conditions: Conditions) -> None:
        self.conditions, self.task = conditions, "Starting"
        self.former_names = rigged.built.binding.former_names
        self.solved: jobs.Solved | None = None  # the best so far
        self.is_settled = False  # it is final, and of the latest pose
        self._built: Built | None = None
        self._to_local: Callable[[Floats], Floats] | None = None
        self._asked: Signature | None = None
        self._waiting: Pose | None = None
        self._steps = self._serve(rigged)
        for _ in range(2):  # up to the worker's start, after which the objects are not read again
            next(self._steps)

    @property
    def is_ready(self) -> bool:
        return self._built is not None

    def ask(self, face: Object, depsgraph: Depsgraph) -> None:
        """Solve this pose next. One that is still waiting is dropped."""
        if self._built is None:
            return
        rigged = Rigged(own_parts(face), self._built)
        self._to_local = self._to_local or frame_store.localiser(rigged)
        signature = signature_of(pose := rigged.pose(depsgraph), self._built.rig)
        if not (self._asked and self._asked.matches(signature)):
            self._asked, self._waiting, self.is_settled = signature, pose, False

    def step(self) -> None:
        """Never waits."""
        self.task = next(self._steps).task

    def offsets(self) -> Floats | None:
        return self._to_local(self.solved.offsets) if self.solved and self._to_local else None

    def close(self) -> None:
        self._steps.close()

    def _serve(self, rigged: Rigged) -> Steps[None]:
        settings = read_settings(rigged)
        rigged, morphs = yield from precomputed(rigged, load_morphs(rigged.face), in_worker)
        self._built = rigged.built
        yield from in_worker(jobs.follow, rigged.built.rig, morphs, settings, self._exchange)

    def _exchange(self, solved: jobs.Solved | None, is_final: bool) -> Pose | None:
        pose, self._waiting = self._waiting, None
        if solved:
            self.solved, self.is_settled = solved, is_final and pose is None
        return pose
