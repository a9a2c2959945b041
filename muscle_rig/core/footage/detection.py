"""Detect the curves of many frames. A frame that gives none is noted, and the work goes on."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..arrays import Floats
from ..errors import RigError
from ..progress import Progress, Steps
from .curves import NAMES, Curve, Roto
from .tracking import Tracked, Tracker


@dataclass
class Detection:
    frames: dict[int, Tracked] = field(default_factory=dict)
    unreadable: dict[int, str] = field(default_factory=dict)  # why

    def tracks(self) -> dict[str, dict[int, Curve]]:
        return {name: {f: t.curves[name] for f, t in self.frames.items() if name in t.curves} for name in NAMES}

    def where(self, condition: Callable[[Tracked], object]) -> list[int]:
        return [frame for frame, tracked in self.frames.items() if condition(tracked)]


def detect(tracker: Tracker, colours: Callable[[int], Floats], frames: range, drawn: Roto) -> Steps[Detection]:
    """drawn: the artist's curves, which say whose face is meant."""
    found = Detection()
    for done, frame in enumerate(frames):
        progress = Progress(done / len(frames), f"Finding the face in frame {frame}")
        yield progress
        try:
            footage = colours(frame)
        except RigError as error:
            found.unreadable[frame] = str(error)
            continue
        hint = next((curve.points.mean(0) for curve in drawn.at(frame).values()), None)
        found.frames[frame] = tracker.track(footage, found.frames.get(frame - 1), hint)
        # A face can be followed where it cannot be found, as in profile or beside another. So go back for it.
        while found.frames[frame].curves and frame - 1 in found.frames and not found.frames[frame - 1].curves:
            yield Progress(progress.fraction, f"Following the face back to frame {frame - 1}")
            found.frames[frame - 1] = tracker.track(colours(frame - 1), found.frames[frame], None)
            frame -= 1
    return found
