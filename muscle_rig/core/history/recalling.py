"""Keeps a note of each frame of a shot, and gives any frame its history from the notes around it."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import NamedTuple, TypeVar

import numpy as np

from ..anatomy.lip_line import LipLine
from ..anatomy.rig import Rig
from ..arrays import Bools, Floats, Ints
from ..errors import RigError
from ..face.pose import History, Pose
from ..frame_ranges import Intervals
from ..physics import oscillators
from ..physics.settings import Settings
from . import rubbing, sticking, sway

_MOST_FRAMES_A_SECOND = 1_000
_MOST_NOTES = 20_000
_STILL = 1e-3  # the share of a step beside it that a step may be, and be no motion

Frames = TypeVar("Frames", int, Ints)


class Timing(NamedTuple):
    seconds_apart: float
    first: int  # of the shot's frames. Those before it are its pre-roll, unless it loops
    last: int


@dataclass(frozen=True)
class Note:
    head: Floats  # (3, 4): from the canonical frame to the world; 0 while it is scaled to nothing
    jaw: Floats  # (3, 4), in the head's frame
    lip_gaps: Floats | None
    touch: rubbing.Touch | None


class Gauges:
    """What a rig's frames are measured with. Each is made when first needed."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig

    @cached_property
    def lips(self) -> LipLine:
        return LipLine(self.rig)

    @cached_property
    def markers(self) -> rubbing.Markers:
        return rubbing.Markers(self.rig)


class Recall:
    """Its frames run on past the shot's ends. `shown` says which of the scene's frames each one is."""

    def __init__(self, gauges: Gauges, settings: Settings, timing: Timing, has_props: bool) -> None:
        self._gauges, self._settings, self._timing = gauges, settings, timing
        self.needs_props = bool(settings.friction and settings.contact and has_props)
        self.is_needed = bool(settings.inertia or settings.sticky_lips or self.needs_props)
        self._is_looped = settings.loop and self.is_needed
        if self.is_needed and timing.seconds_apart < 1 / _MOST_FRAMES_A_SECOND:
            raise RigError(
                f"Inertia, Sticky Lips and Friction work at up to {_MOST_FRAMES_A_SECOND:,} frames a second. "
                "Lower the frame rate, or set them to 0."
            )
        # How many frames each looks back.
        self._swaying = oscillators.responses(timing.seconds_apart).shape[1] + sway.AHEAD if settings.inertia else 0
        self._sticking = ceil(sticking.MEMORY / timing.seconds_apart) if settings.sticky_lips else 0
        self._rubbing = ceil(rubbing.MEMORY / timing.seconds_apart) if self.needs_props else 0
        self.behind, self.ahead = max(self._swaying, self._sticking, self._rubbing), sway.AHEAD * bool(settings.inertia)
        self._notes: dict[int, Note] = {}
        self._histories: dict[int, History] = {}
        self.jolted: set[int] = set()  # the frames at which no head could move so

    def shown(self, frame: Frames) -> Frames:
        _, first, last = self._timing
        return first + (frame - first) % (last + 1 - first) if self._is_looped else frame

    def __contains__(self, frame: int) -> bool:
        return frame in self._notes

    def note(self, frame: int, pose: Pose, to_world: Floats) -> None:
        self._notes[frame] = Note(
            to_world[:3],
            self._gauges.rig.survey.jaw.motion(pose.weights, pose.bones),
            self._gauges.lips.gaps(pose) if self._settings.sticky_lips else None,
            self._gauges.markers.touch(pose) if self.needs_props else None,
        )

    def has_moved(self, frame: int, to_world: Floats) -> bool:
        """Whether the head was noted elsewhere."""
        return frame in self._notes and not np.array_equal(self._notes[frame].head, to_world[:3])

    def reached(self, frames: Ints, changed: Intervals) -> Bools:
        """Which frames have a pose or a history that depends on those of the scene's frames."""
        if not self._is_looped:
            return changed.widened(self.ahead, self.behind).holds(frames)
        return changed.holds(self.shown(frames[:, None] + np.arange(-self.behind, self.ahead + 1))).any(axis=1)

    def forget(self, changed: Intervals) -> None:
        """All that depends on those of the scene's frames."""
        noted, recalled = (np.fromiter(known, int) for known in (self._notes, self._histories))
        for frame in noted[changed.holds(self.shown(noted))].tolist():
            del self._notes[frame]
        for frame in recalled[self.reached(recalled, changed)].tolist():
            del self._histories[frame]
            self.jolted.discard(frame)

    def keep_near(self, frame: int) -> None:
        """Drop all but what the frame's history needs."""
        near = range(frame - self.behind, frame + self.ahead + 1)
        self._notes, self._histories = {own: self._notes[own] for own in near if own in self._notes}, {}

    @property
    def is_full(self) -> bool:
        """A touch takes a hundred times the room of the rest."""
        most = _MOST_NOTES // (20 if self.needs_props else 1)
        return max(len(self._notes), len(self._histories)) > most + 2 * self.behind

    def missing(self, frame: int) -> list[int]:
        """Frames that its history needs a note of. Once those are made, there may be more."""
        near = range(frame - max(self._swaying, self._sticking), frame + self.ahead + 1)
        if missing := [own for own in near if own not in self._notes]:
            return missing
        before_touch = frame - len(self._touches(frame))
        return [before_touch] if before_touch not in self._notes and frame - before_touch <= self._rubbing else []

    def history(self, frame: int) -> History:
        if (history := self._histories.get(frame)) is None:
            history = self._histories[frame] = self._recalled(frame)
        return history

    def _recalled(self, frame: int) -> History:
        settings, seconds_apart, held, grips = self._settings, self._timing.seconds_apart, None, None
        if settings.sticky_lips:
            gaps = np.array([self._notes[own].lip_gaps for own in range(frame - self._sticking, frame + 1)])
            held = sticking.held_gaps(gaps, seconds_apart, settings.sticky_lips)
        if touches := self._touches(frame):
            grips = self._gauges.markers.grips(touches, seconds_apart, settings.friction)
        return History(self._sway(frame) if settings.inertia else None, held, grips)

    def _touches(self, frame: int) -> list[rubbing.Touch]:
        """For as long as something has touched without a break, the latest first."""
        touches = []
        for own in range(frame, frame - self._rubbing - 1, -1):
            if own not in self._notes or (touch := self._notes[own].touch) is None:
                break
            touches.append(touch)
        return touches

    def _sway(self, frame: int) -> Floats | None:
        frames, seconds_apart = range(frame - self._swaying, frame + self.ahead + 1), self._timing.seconds_apart
        head, jaw = np.array([(self._notes[own].head, self._notes[own].jaw) for own in frames]).swapaxes(0, 1)
        found = [sway.accelerations(own, seconds_apart, self._breaks(own, frames[:-1])) for own in (head, jaw)]
        accelerations = np.stack(found, axis=1)[:-1]  # the last lacks the step that would tell a cut after it
        if sway.is_absurd(accelerations[-2], head[-self.ahead - 3 : -self.ahead], seconds_apart):
            self.jolted.add(frame)
        return sway.felt(accelerations, seconds_apart, self._settings)

    def _breaks(self, motions: Floats, starts: range) -> Bools:
        """Which steps, each from one of these frames to the next, are no motion."""
        _, first, last = self._timing
        lengths, shown = sway.step_lengths(motions), np.array([self.shown(frame) for frame in starts])
        before, after = np.r_[0, lengths[:-1]], np.r_[lengths[1:], 0]
        if self._settings.loop:  # the last frame may repeat the first, or a head that has travelled may jump back
            beside = np.maximum(before, after)
            at_ends = (shown == last) & ((lengths < _STILL * beside) | (lengths > 2 * beside))
        else:  # the animation may simply begin or end with the shot, at full speed
            at_ends = lengths < _STILL * (after * (shown == first - 1) + before * (shown == last))
        is_there = motions.any(axis=(1, 2))
        return at_ends | ~(is_there[:-1] & is_there[1:])
