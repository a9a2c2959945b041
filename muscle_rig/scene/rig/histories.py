"""The scene's frames as the core's `Recall` needs them."""

from collections.abc import Callable
from math import inf
from time import monotonic

from bpy.types import Depsgraph, Object, Scene

from ...core.face.pose import History
from ...core.history.recalling import Gauges, Recall, Timing
from ..blender.timeline import needs_own_scene
from ..session import session
from .rigged import Rigged, stand_in_for
from .settings import unpainted_settings

_KNOWN = "recall"


def new_recall(rigged: Rigged, scene: Scene, span: tuple[int, int]) -> Recall:
    """span: the shot's first and last frame."""
    built = rigged.built
    gauges = session.of(rigged.face).remember("gauges", lambda: Gauges(built.rig), (built.build_id, built.keys_hash))
    timing = Timing(scene.render.fps_base / scene.render.fps, *span)
    return Recall(gauges, unpainted_settings(rigged), timing, bool(rigged.colliders() or rigged.limb_objects()))


def forget(face: Object) -> None:
    """Any frame may have changed."""
    session.of(face).forget(_KNOWN)
    session.of(face).moved.clear()


class Lookback:
    """Histories for checking frames, from other frames that are read in a stand-in and kept until an edit of them."""

    def __init__(self, rigged: Rigged, scene: Scene, span: tuple[int, int]) -> None:
        self._rigged, self._scene = rigged, scene
        made_from = span, scene.render.fps, scene.render.fps_base, repr(unpainted_settings(rigged))
        self.recall = session.of(rigged.face).remember(_KNOWN, lambda: new_recall(rigged, scene, span), made_from)
        self.behind = self.recall.behind

    def known(self, frame: int) -> History | None:
        """None if it would take reading."""
        recall = self.recall
        return History() if not recall.is_needed else None if recall.missing(frame) else recall.history(frame)

    def read(self, frame: int, also_until: int) -> History | None:
        """For a frame that is not `known`. None if only the scene itself can evaluate the face.

        also_until: the last frame that is likely to be next.
        """
        with stand_in_for(self._rigged.face, self._scene, self.recall.needs_props) as at:
            if needs_own_scene(at(self.recall.shown(frame))):
                return None
            self.prepare(frame, at)
            history = self.known(frame)
            for later in range(frame + 1, also_until + 1):
                self.prepare(later, at)
        return history

    def prepare(self, frame: int, at: Callable[[float], Depsgraph], deadline: float = inf) -> bool:
        """Read in a stand-in what the frame's history lacks, and at least one frame. Returns whether it is `known`."""
        recall = self.recall
        if recall.is_full:
            recall.keep_near(frame)
        while recall.is_needed and (missing := recall.missing(frame)):
            for other in missing:
                recall.note(other, *self._rigged.placed_pose(at(recall.shown(other)), recall.needs_props))
                if monotonic() > deadline:
                    return False
        return True
