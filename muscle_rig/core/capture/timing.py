"""When each row of a take was recorded."""

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..errors import RigError

LIVE_LINK_RATE = 60
_TIMECODE_RATES = (24, 25, 30, 48, 50, 60, 100, 120)
# The names of a time column without their punctuation, the best first.
_TIME = "(?:time(?:code|stamp)?(?:in)?|t)"
_KINDS = {
    "timecode": "timecode|tc|smpte",
    "seconds": f"{_TIME}?(?:sec|secs|seconds)|{_TIME}s",
    "milliseconds": f"{_TIME}?(?:ms|msec|millis|milliseconds)",
    "time": "time|timestamp",
    "frames": "frames?(?:number|num|no|nr|index|idx|id)?",
    "t": "t",
}
_TIMECODE = re.compile(r"(\d\d?)[:;]([0-5]\d)[:;]([0-5]\d)[:;](\d{1,3}(?:[.,]\d+)?)", re.ASCII)
_CLOCK = re.compile(r"(?:(\d+):)?([0-5]?\d):([0-5]\d(?:[.,]\d+)?)", re.ASCII)
_DROP_FRAME = "The timecodes skip the first numbers of a minute, so they were read as drop-frame."
_SHORTEST_STEP, _LONGEST_STEP = 1 / 2000, 5  # seconds between rows, beyond which the unit must be another


def time_column(names: Sequence[str]) -> int | None:
    kinds = [_kind(name) for name in names]
    return next((kinds.index(kind) for kind in _KINDS if kind in kinds), None)


def is_about_time(name: str) -> bool:
    return _kind(name) is not None


def number_in(text: str) -> float:
    """With a decimal point or comma; NaN if it is no number."""
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan


def unstated_rate(fps: float, rate: float) -> tuple[float, list[str]]:
    """The frames a second of a file that does not state them, and the doubt if they are taken from the scene."""
    doubt = f"The file does not state its frame rate, so it was read at the scene's, {fps:.4g}. If not, set Rate."
    return (rate, []) if rate else (fps, [doubt])


def read_seconds(
    name: str, texts: Sequence[str], lines: Ints, rate: float, fps: float, is_live_link: bool
) -> tuple[Floats, list[str]]:
    """Each row's time since the first, and what had to be guessed.

    rate: the frames a second that timecodes or frame numbers count; 0 if not known. fps: the scene's.
    """
    kind, doubts = _kind(name), list[str]()
    if _TIMECODE.fullmatch(texts[0]):
        fields, is_marked = _fields(_TIMECODE, texts, lines, "timecode"), ";" in texts[0]
        seconds, drops_frames = _timecodes(fields, is_marked, lines, rate, is_live_link)
        doubts = [_DROP_FRAME] * (drops_frames and not is_marked)
    elif _CLOCK.fullmatch(texts[0]):
        seconds = _past_midnight(_fields(_CLOCK, texts, lines, "time")) @ (3600, 60, 1)
    else:
        numbers = np.array([number_in(text) for text in texts])
        _refuse(~np.isfinite(numbers), lines, texts, "which is neither a timecode nor a number. Correct or delete it")
        if kind == "frames":
            _refuse(numbers % 1 != 0, lines, texts, "which is not a whole frame. Write it in digits alone")
        seconds = numbers / {"frames": rate or fps, "milliseconds": 1000}.get(kind or "", 1)
    steps = np.diff(seconds, prepend=seconds[0])
    _refuse(steps < 0, lines, texts, "which is earlier than the row above. Sort the rows, or give each take a file")
    if np.mean(steps[1:] == 0 if len(steps) > 1 else 0) > 0.25:
        _refuse(np.r_[False, steps[1:] == 0], lines, texts, "as the row above has. Save the times with more digits")
    usual = np.median(steps[1:]) if len(steps) > 1 else 1
    if usual < _SHORTEST_STEP or (usual > _LONGEST_STEP and kind in ("timecode", "time", "t") and ":" not in texts[0]):
        raise RigError(
            f'Its rows would be {usual:g} seconds apart. Name the column "{name}" after what it holds: '
            '"Time (s)", "Time (ms)" or "Frame".'
        )
    return seconds - seconds[0], doubts


def _kind(name: str) -> str | None:
    letters = re.sub(r"[\W_]", "", name.lower())
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, letters)), None)


def _refuse(is_wrong: np.ndarray, lines: Ints, texts: Sequence[str], why: str) -> None:
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise RigError(f'Line {lines[row]} has the time "{texts[row][:30]}", {why}.')


def _fields(pattern: re.Pattern[str], texts: Sequence[str], lines: Ints, what: str) -> Floats:
    matches = [pattern.fullmatch(text) for text in texts]
    _refuse(np.equal(np.array(matches), None), lines, texts, f"which is not a {what}. Correct or delete it")  # type: ignore[call-overload]
    return np.array([[number_in(field) for field in match.groups("0")] for match in matches if match])


def _past_midnight(fields: Floats) -> Floats:
    """The hours, which come first, go on from 23 to 24."""
    fields[:, 0] += 24 * np.cumsum(np.diff(fields[:, 0], prepend=0) == -23)
    return fields


def _timecodes(fields: Floats, is_marked: bool, lines: Ints, rate: float, is_live_link: bool) -> tuple[Floats, bool]:
    """In seconds, and whether they are drop-frame. fields: hours, minutes, seconds and frames, (R, 4)."""
    whole, frames = _past_midnight(fields)[:, :3] @ (3600, 60, 1), fields[:, 3]
    counted = round(rate) or _counted_rate(whole, frames, is_live_link)
    if frames.max() >= counted:
        raise RigError(
            f"Line {lines[frames.argmax()]} has frame {frames.max():.0f} of a second, so its timecode counts more than "
            f"{counted} a second. Set Rate to what it counts."
        )
    count, minutes, skipped = whole * counted + frames, whole // 60, counted // 15
    if counted % 30 == 0 and (is_marked or _skips_numbers(count, minutes, counted, skipped)):
        return (count - skipped * (minutes - minutes // 10)) * 1.001 / counted, True
    return count / (rate or counted), False


def _skips_numbers(count: Floats, minutes: Floats, counted: int, skipped: int) -> bool:
    """Drop-frame timecode lacks the first numbers of every minute but each tenth, so the step there is longer."""
    steps, is_short = np.diff(count), minutes % 10 != 0
    into_short = steps[(np.diff(minutes) == 1) & is_short[1:]]
    if not len(into_short) or (is_short & (count - 60 * counted * minutes < skipped)).any():
        return False
    # More than that, in a lone step, is as likely to be a gap in the recording.
    excess = into_short - np.median(steps)
    return bool((excess > skipped / 2).all() and excess.min() < 2 * skipped)


def _counted_rate(whole: Floats, frames: Floats, is_live_link: bool) -> int:
    """The rate at which the step into a new second is as long as the other steps."""
    ticks, steps = np.diff(whole), np.diff(frames)
    if (ticks == 0).any() and np.sum(ticks == 1) >= (3 if is_live_link else 1):
        # A dropped row makes a second seem shorter, never longer.
        found = np.quantile(np.median(steps[ticks == 0]) - steps[ticks == 1], 0.75, method="higher")
        if round(found) in _TIMECODE_RATES:
            return round(found)
    if is_live_link or not frames.any():
        return LIVE_LINK_RATE
    raise RigError("Its timecodes do not show how many frames they count in a second. Set Rate to that number.")
