"""Roto curves: loops around the eyes and lips, frame by frame."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from ..arrays import Floats

NAMES = ("lips_outer", "lips_inner", "eye.L", "eye.R")


@dataclass(frozen=True)
class Curve:
    """A closed loop that starts at its corner on the character's right, and runs along the upper edge first."""

    points: Floats  # (P, 2), pixels from the top left corner
    drawn: bool = False  # then it slides over the skin; its other corner is point P // 2


@dataclass(frozen=True)
class Roto:
    """The curves of a whole plate, in the pixels of the footage."""

    width: int
    height: int
    tracks: dict[str, dict[int, Curve]]  # by name, then by frame

    def at(self, frame: int) -> dict[str, Curve]:
        """The curves that a frame has, and those that lie between two drawn ones."""
        return {name: curve for name, track in self.tracks.items() if (curve := _at(track, frame))}

    def frames(self) -> list[int]:
        return sorted({frame for track in self.tracks.values() for frame in track})

    def updated(self, other: "Roto") -> "Roto":
        return replace(self, tracks={name: self.tracks.get(name, {}) | other.tracks.get(name, {}) for name in NAMES})

    def without(self, frames: range, names: Collection[str] = NAMES) -> "Roto":
        tracks = {
            name: {f: c for f, c in track.items() if f not in frames or name not in names}
            for name, track in self.tracks.items()
        }
        return replace(self, tracks=tracks)

    def only_drawn(self) -> "Roto":
        tracks = {name: {f: c for f, c in track.items() if c.drawn} for name, track in self.tracks.items()}
        return replace(self, tracks=tracks)

    def delayed(self, frames: int) -> "Roto":
        tracks = {name: {f + frames: c for f, c in track.items()} for name, track in self.tracks.items()}
        return replace(self, tracks=tracks)


def _at(track: dict[int, Curve], frame: int) -> Curve | None:
    if frame in track:
        return track[frame]
    before = max((other for other in track if other < frame), default=None)
    after = min((other for other in track if other > frame), default=None)
    if before is None or after is None or not (track[before].drawn and track[after].drawn):
        return None
    share = (frame - before) / (after - before)
    return Curve((1 - share) * track[before].points + share * track[after].points, drawn=True)
