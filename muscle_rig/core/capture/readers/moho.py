"""Moho's switch data, as Rhubarb and Papagayo write it: a frame, counted from 1, and a mouth shape on each line."""

from collections.abc import Sequence

from ..take import Take
from ..timing import unstated_rate
from .cues import cues_in, lip_sync

SIGNATURE = "mohoswitch"
_USUAL_RATE = 24  # of both programs


def read(file_name: str, lines: Sequence[str], fps: float, rate: float) -> Take:
    rate, doubts = (fps, []) if fps == _USUAL_RATE and not rate else unstated_rate(fps, rate)
    cues, latest = [], 1.0
    for cue in cues_in(lines):
        # Papagayo-NG writes an extra rest a frame early, which may be before the line above.
        latest = latest if 0 <= latest - cue.start <= 1 else cue.start
        cues.append(cue._replace(start=(latest - 1) / rate))
    return lip_sync(file_name, cues, fps, doubts)
