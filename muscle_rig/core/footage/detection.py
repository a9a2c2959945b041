"""Detect the curves of many frames. A frame that gives none is left out, and the work goes on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from ..arrays import Floats
from ..progress import Progress, Steps
from .curves import NAMES, Curve, Roto
from .landmark_model import LandmarkModel
from .picture import Framing
from .tracking import Tracked, Tracker


@dataclass(frozen=True)
class Search:
    model_path: str
    framing: Framing
    frames: list[int]  # consecutive
    drawn: Roto  # the artist's curves, which say whose face is meant
    needs_worker: ClassVar[bool] = True


@dataclass
class Detection:
    frames: dict[int, Tracked] = field(default_factory=dict)

    def tracks(self) -> dict[str, dict[int, Curve]]:
        return {name: {f: t.curves[name] for f, t in self.frames.items() if name in t.curves} for name in NAMES}

    def where(self, condition: Callable[[Tracked], object]) -> list[int]:
        return [frame for frame, tracked in self.frames.items() if condition(tracked)]


def detect(search: Search, colours: Callable[[int], Floats | None]) -> Steps[Detection]:
    """colours: None for a frame that cannot be read."""
    tracker, found = Tracker(LandmarkModel(Path(search.model_path)), search.framing), Detection()
    for done, frame in enumerate(search.frames):
        progress = Progress(done / len(search.frames), f"Finding the face in frame {frame}")
        yield progress
        if (footage := colours(frame)) is None:
            continue
        hint = next((curve.points.mean(0) for curve in search.drawn.at(frame).values()), None)
        found.frames[frame] = tracker.track(footage, found.frames.get(frame - 1), hint)
        # A face can be followed where it cannot be found, as in profile or beside another. So go back for it.
        while found.frames[frame].curves and frame - 1 in found.frames and not found.frames[frame - 1].curves:
            yield Progress(progress.fraction, f"Following the face back to frame {frame - 1}")
            if (footage := colours(frame - 1)) is None:
                break
            found.frames[frame - 1] = tracker.track(footage, found.frames[frame], None)
            frame -= 1
    return found
