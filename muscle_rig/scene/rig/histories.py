"""The scene's frames as the core's `Recall` needs them."""

from math import inf
from time import monotonic

from bpy.types import Object, Scene

from ...core.face.pose import History
from ...core.history.recalling import Gauges, Recall, Timing
from ..blender.timeline import needs_own_scene, stand_in
from ..face.lightening import unfollowed
from ..session import session
from .rigged import Rigged, evaluated_for
from .settings import unpainted_settings

_KNOWN = "recall"


def new_recall(rigged: Rigged, scene: Scene, span: tuple[int, int]) -> Recall:
    """span: the shot's first and last frame."""
    built = rigged.built
    gauges = session.of(rigged.face).remember("gauges", lambda: Gauges(built.rig), (built.build_id, built.keys_hash))
    timing = Timing(scene.render.fps_base / scene.render.fps, *span)
    return Recall(gauges, unpainted_settings(rigged), timing, bool(rigged.colliders()))


def forget(face: Object) -> None:
    """Any frame may have changed."""
    session.of(face).forget(_KNOWN)
    session.of(face).moved.clear()


class Lookback:
    """Histories for checking frames, from other frames that are read in a stand-in and kept until the next edit."""

    def __init__(self, rigged: Rigged, scene: Scene, span: tuple[int, int]) -> None:
        self._rigged, self._scene = rigged, scene
        made_from = span, scene.render.fps, scene.render.fps_base, repr(unpainted_settings(rigged))
        self._recall = session.of(rigged.face).remember(_KNOWN, lambda: new_recall(rigged, scene, span), made_from)
        self.behind = self._recall.behind

    def known(self, frame: int) -> History | None:
        """None if it would take reading."""
        recall = self._recall
        return History() if not recall.is_needed else None if recall.missing(frame) else recall.history(frame)

    def read(self, frame: int, also_until: int) -> History | None:
        """For a frame that is not `known`. None if only the scene itself can evaluate the face.

        also_until: the last frame that is likely to be next.
        """
        return self._recall.history(frame) if self._note(frame, also_until, inf) else None

    def prepare(self, frame: int, seconds: float) -> bool:
        """Read toward the frame's history for about so long. Returns whether it needs no more of that."""
        return self.known(frame) is not None or not self._note(frame, frame, seconds) or not self._recall.missing(frame)

    def _note(self, frame: int, also_until: int, seconds: float) -> bool:
        """Returns whether a stand-in can do it."""
        recall, rigged = self._recall, self._rigged
        recall.forget_before(frame)
        with stand_in(evaluated_for(rigged.face, recall.needs_props), self._scene, unfollowed(rigged.parts)) as at:
            if needs_own_scene(at(recall.shown(recall.missing(frame)[0]))):
                return False
            end = monotonic() + seconds
            for own in range(frame, also_until + 1):
                while missing := recall.missing(own):
                    for other in missing:
                        depsgraph = at(recall.shown(other))
                        recall.note(other, *rigged.placed_pose(depsgraph, recall.needs_props))
                        if monotonic() > end:
                            return True
        return True
