"""One face's pose and its answers. Undo frees Blender's objects under our feet, so none is held between two steps."""

from collections.abc import Callable
from dataclasses import replace

from bpy.types import Depsgraph, Object

from ...core.arrays import Floats
from ...core.cache.signature import Signature, signature_of
from ...core.errors import RigError
from ...core.face.pose import Pose
from ...core.physics.reduced.lips import LipGuard
from ...core.worker.following import Answer
from ..playback import frame_store
from ..rig.rigged import Rigged, own_parts
from ..standby.standby import Standby

_UNSEEN = 0.1  # mm by which each lip may be in the other before it is worth evaluating the face again


class Follower:
    """It lasts until its worker is renewed."""

    def __init__(self, standby: Standby) -> None:
        self.standby, self._renewals = standby, standby.renewals
        self.answer: Answer | None = None  # the latest, perhaps to an earlier pose
        self.asked = self.answered = 0  # the tickets of the latest pose, and of that one
        self.is_settled = False  # it is the full one, to the latest pose
        self._latest: tuple[Pose, Signature] | None = None
        self._error: RigError | None = None
        self._to_local: Callable[[Floats], Floats] | None = None
        self._guard: LipGuard | None = None
        self._shown: Answer | None = None

    @property
    def is_outdated(self) -> bool:
        return self._renewals != self.standby.renewals

    def ask(self, face: Object, depsgraph: Depsgraph, is_awaited: bool) -> None:
        """Turn to this pose. is_awaited: only the full answer is wanted."""
        if not (built := self.standby.built):
            return
        rigged = Rigged(own_parts(face), built)
        self._to_local = self._to_local or frame_store.localiser(rigged)
        signature = signature_of(pose := rigged.pose(depsgraph), built.rig)
        if not (self._latest and self._latest[1].matches(signature)):
            self._latest, self.is_settled = (pose, signature), False
            self.asked = self.standby.follow(pose, is_awaited, self._hear)

    def step(self) -> None:
        """Never waits."""
        self.standby.step()
        if self._error:
            raise self._error

    def news(self, is_blank: bool) -> Floats | None:
        """The offsets to show, if they differ from the last. is_blank: those are shown no more."""
        if not (self.answer and self._to_local and (is_blank or self.answer is not self._shown)):
            return None
        self._shown = self.answer
        return self._to_local(self.answer.solved.offsets)

    def guard_lips(self) -> None:
        """The answer may be to another pose than the latest, in which the lips would pass through each other."""
        if self.is_settled or not (self._latest and (answer := self.answer) and answer.gaps):
            return
        if not self._guard and self.standby.built and self.standby.lips:
            self._guard = LipGuard(self.standby.built.rig, self.standby.lips)
        if self._guard and (parting := self._guard.parting(answer.gaps, self._latest[0])).max() > _UNSEEN:
            offsets, gaps = self._guard.parted(answer.solved.offsets, answer.gaps, parting)
            self.answer = replace(answer, solved=replace(answer.solved, offsets=offsets), gaps=gaps)

    def _hear(self, ticket: int, answer: Answer | RigError) -> None:
        if isinstance(answer, Answer):
            self.answer, self.answered, self.is_settled = answer, ticket, ticket == self.asked and answer.is_full
        elif ticket == self.asked:
            self._error = answer
