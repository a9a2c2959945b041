"""Lip sync: mouth shapes that start at given times, as weights that ease from one to the next."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...errors import RigError
from ..mouth_shapes import CLOSED, MOUTH_SHAPES, SHAPES, alphabets
from ..take import Take, frame_times
from ..timing import number_in

# Seconds about a frame whose shapes it blends. Lips move before the sound does.
_BEFORE, _AFTER = 0.03, 0.07
_TAPS = 20
_CLOSING = 0.075  # seconds
_HAIR = 1e-6  # of a frame
_LINE = re.compile(r'[\s"]*(-?[\d.,]*\d)"?[\s,;|]+"?([A-Za-z]+\d?)[\s",;|]*')


class Cue(NamedTuple):
    start: float  # seconds
    label: str
    place: str  # for messages


def is_cue_line(line: str) -> bool:
    return bool(_LINE.fullmatch(line[:200]))


def cues_in(lines: Sequence[str]) -> list[Cue]:
    """A number and a shape on each line. Titles, comments and empty lines are passed over."""
    cues = []
    for number, line in enumerate(lines, 1):
        text = line.strip(' \t\xa0",;|')
        if match := _LINE.fullmatch(text[:200].replace("\xa0", " ")):
            cues.append(Cue(number_in(match[1]), match[2], f"Line {number}"))
        elif text and not text.startswith("#") and (cues or re.match(r"[\d.,:]+\s*[\t,;|]", text)):
            raise RigError(f'Line {number} has "{text[:30]}", not a time and a mouth shape. Correct or delete it.')
    return cues


def lip_sync(file_name: str, cues: Sequence[Cue], fps: float, doubts: Sequence[str] = ()) -> Take:
    """The last cue ends the take."""
    if not cues:
        raise RigError("It has no mouth shapes. Export it again.")
    starts, shapes = _starts(cues), _shapes(cues)
    times = frame_times(starts[-1], fps)
    is_closed = shapes == SHAPES.index(CLOSED)
    ends = np.r_[starts[1:], starts[-1]]
    closure = _closure(starts[is_closed], ends[is_closed], len(times), fps)
    # Beneath a closure the mouth goes from the shape before it to the shape after.
    begins = np.where(np.r_[False, is_closed[:-1]], (np.r_[0, starts[:-1]] + starts) / 2, starts)
    weights = _blended(begins[~is_closed], shapes[~is_closed], times) * (1 - closure[:, None])
    weights[:, SHAPES.index(CLOSED)] = closure
    return Take(file_name, list(SHAPES), times, weights, float(times[-1]), {}, list(doubts), MOUTH_SHAPES)


def _starts(cues: Sequence[Cue]) -> Floats:
    starts = np.array([cue.start for cue in cues])
    for wrong in np.flatnonzero(~np.isfinite(starts) | (starts < 0))[:1]:
        raise RigError(f"{cues[wrong].place} has no time, or one before 0. Correct or delete it.")
    for wrong in np.flatnonzero(np.diff(starts) < 0)[:1]:
        raise RigError(f"{cues[wrong + 1].place} is earlier than the one before. Sort them, or give each take a file.")
    return starts


def _shapes(cues: Sequence[Cue]) -> Ints:
    """By the alphabet that the file uses, since "E" is rounded in Rhubarb's and spread in Preston Blair's."""
    labels = [cue.label.strip().lower().rstrip("012") for cue in cues]  # CMU's digits mark stress
    alphabet = max(alphabets(), key=lambda known: len(known.keys() & set(labels)))
    for cue, label in zip(cues, labels):
        if label not in alphabet:
            known = ", ".join(alphabet).upper()
            raise RigError(f'{cue.place} has the mouth shape "{cue.label[:30]}". Change it to one of {known}.')
    return np.array([SHAPES.index(alphabet[label]) for label in labels])


def _blended(starts: Floats, shapes: Ints, times: Floats) -> Floats:
    """Each frame's share of each shape, (F, S). Before the first, the mouth is at rest."""
    weights, shapes = np.zeros((len(times), len(SHAPES))), np.r_[0, shapes]
    along = (np.arange(_TAPS) + 0.5) / _TAPS
    for offset, share in zip(along * (_BEFORE + _AFTER) - _BEFORE, np.sin(np.pi * along) ** 2 * 2 / _TAPS):
        weights[np.arange(len(times)), shapes[np.searchsorted(starts, (times + offset).clip(0), "right")]] += share
    return weights.round(9)


def _closure(starts: Floats, ends: Floats, count: int, fps: float) -> Floats:
    """(F,): 1 on the frames of each closure, or on the nearest if it falls between two."""
    firsts, lasts = np.ceil(starts * fps - _HAIR), np.ceil(ends * fps - _HAIR) - 1
    nearest = np.rint((starts + ends) / 2 * fps)
    firsts, lasts = (np.where(firsts > lasts, nearest, own).clip(0, count - 1) for own in (firsts, lasts))
    frames = np.arange(count)
    following = np.searchsorted(firsts, frames, "right")
    away = np.minimum(frames - np.r_[-np.inf, lasts][following], np.r_[firsts, np.inf][following] - frames)
    return (1 + np.cos(np.pi * (away / fps / _CLOSING).clip(0, 1))) / 2
