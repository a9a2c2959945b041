"""From the video's frames, which come at any times and may lack a face, to the scene's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Bools, Floats
from ..geometry.ramps import smoothstep
from .character import Character
from .heads import ANGLES
from .regions import BOTH_EYES, MOUTH

_SHUT = 1.0, 0.2  # the lips' gap in mm, and the lids' as a share
_RELAXES = 0.2, 0.6  # seconds: an unseen expression is held for the first, and has gone by the second


class Track(NamedTuple):
    """A row for each frame with a face."""

    seconds: Floats
    weights: Floats  # (R, S)
    angles: Floats  # (R, 3), of the head
    gaze: Floats  # (R, 2)
    openings: Floats  # (R, 2): of the lips and the lids
    is_seen: Bools  # (R, 3), by region

    @staticmethod
    def joined(tracks: list["Track"]) -> "Track":
        return Track(*map(np.concatenate, zip(*tracks)))


@dataclass(frozen=True)
class Performance:
    """A row for each of the scene's frames."""

    key_names: tuple[str, ...]
    weights: Floats  # (F, K)
    head: Floats  # (F, 3): a rotation vector, canonical
    gaze: Floats  # (F, 3): likewise, in the head
    is_guessed: Bools  # (F,)
    restful: float  # the time of the actor's most neutral frame
    doubts: tuple[str, ...]


def retimed(
    track: Track,
    times: Floats,
    character: Character,
    is_upper: Bools,
    fps: float,
    restful: float,
    doubts: tuple[str, ...],
) -> Performance:
    """times: of all the video's frames. is_upper: the shapes of the eyes and brows."""
    frames = np.arange(round(times[-1] * fps) + 1) / fps
    weights, is_guessed = np.zeros((len(frames), len(is_upper)), np.float32), np.zeros(len(frames), bool)
    seen = track.is_seen[:, MOUTH], track.is_seen[:, BOTH_EYES].any(1)
    for is_own, is_seen, openings, shut in zip((~is_upper, is_upper), seen, track.openings.T, _SHUT):
        seconds = track.seconds[is_seen]
        unseen = np.interp(frames, times, ~np.isin(times, seconds)) >= 0.5
        is_guessed |= unseen
        if len(seconds):
            moments = _snapped(frames, fps, seconds, openings[is_seen], shut)
            kept = np.where(unseen, smoothstep(_distances(frames, seconds), *_RELAXES[::-1]), 1)
            weights[:, is_own] = kept[:, None] * _sampled(moments, seconds, track.weights[is_seen][:, is_own])
    # A phone is held above the face or below it, so the usual nod counts as level.
    angles = np.unwrap(track.angles, axis=0)
    angles[:, 0] -= np.median(angles[:, 0])
    head = Rotation.from_euler(ANGLES, _sampled(frames, track.seconds, angles)).as_rotvec()
    left, up = _sampled(frames, track.seconds, track.gaze * seen[1][:, None]).T
    gaze = np.c_[-up, 0 * up, left]
    return Performance(character.key_names, weights @ character.to_keys, head, gaze, is_guessed, restful, doubts)


def _snapped(frames: Floats, fps: float, seconds: Floats, openings: Floats, shut: float) -> Floats:
    """The time that each frame shows. A closure between two frames is moved to the nearer, or it would be lost."""
    moments, rows = frames.copy(), np.flatnonzero(openings < shut)
    rows = rows[np.argsort(-openings[rows])]  # so that the tightest is written last
    nearest = np.rint(seconds[rows] * fps).astype(int).clip(max=len(frames) - 1)
    is_missed = np.interp(frames, seconds, openings)[nearest] > openings[rows] + shut / 4
    for frame, row in zip(nearest[is_missed], rows[is_missed]):
        moments[frame] = seconds[row]
    return moments


def _sampled(moments: Floats, seconds: Floats, rows: Floats) -> Floats:
    return np.reshape([np.interp(moments, seconds, column) for column in rows.T], (-1, len(moments))).T


def _distances(frames: Floats, seconds: Floats) -> Floats:
    after = np.searchsorted(seconds, frames)
    return np.minimum(*(np.abs(frames - seconds[row.clip(0, len(seconds) - 1)]) for row in (after - 1, after)))
