"""A performance: named channels by time, and their values at a scene's frames."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Floats, Ints
from ..errors import RigError
from ..progress import Steps
from .table import Table, read_table
from .timing import is_about_time, read_seconds

MAX_FRAMES = 1_000_000
_GAP = 0.25  # seconds without a tracked row, beyond which a blink could go missing


@dataclass(frozen=True)
class Take:
    file_name: str
    names: list[str]  # (C,)
    seconds: Floats  # (R,), ascending: of the rows where the face was tracked, since the file's first row
    values: Floats  # (R, C)
    duration: float  # from the file's first row to its last, tracked or not
    flaws: dict[int, str]  # why a column cannot be used
    doubts: list[str]
    vocabulary: str = ""  # whose words the names are, if they need `translation`. Its weights run from 0 to 1

    def frame_count(self, fps: float) -> int:
        return round(self.duration * fps) + 1

    def channel(self, columns: Sequence[int]) -> Floats:
        """The mean of these columns, (R,)."""
        for column in set(columns) & set(self.flaws):
            with blaming(self.file_name):
                raise RigError(self.flaws[column])
        return self.values[:, columns].mean(axis=1)

    def resampled(self, columns: Sequence[int], fps: float) -> Floats:
        """The channel at each frame, (F,). Gaps are bridged by a straight line, and the ends are held."""
        return np.interp(np.arange(self.frame_count(fps)) / fps, self.seconds, self.channel(columns))

    def unseen_frames(self, fps: float) -> Ints:
        """Those in the long gaps between tracked rows, counted from 0."""
        edges = np.r_[0, self.seconds, self.duration]
        usual = np.median(np.diff(self.seconds)) if len(self.seconds) > 1 else 0
        times = np.arange(self.frame_count(fps)) / fps
        after = np.searchsorted(edges, times, "right").clip(1, len(edges) - 1)
        in_gap = edges[after] - edges[after - 1] > max(_GAP, 4 * usual)
        return np.flatnonzero(in_gap & ~np.isin(np.rint(times * fps), np.rint(self.seconds * fps)))


def read_take(path: Path, fps: float, rate: float = 0) -> Steps[Take]:
    """A table, under the names in its header."""
    with blaming(path.name):
        return take_of(path.name, (yield from read_table(path)), fps, rate)


def take_of(file_name: str, table: Table, fps: float, rate: float) -> Take:
    """fps: the scene's. rate: the frames a second that the file counts; 0 to find out."""
    seconds, doubts = read_seconds(table.time_name, table.times, table.lines, rate, fps, table.is_live_link)
    rows = np.flatnonzero(table.tracked)
    rows = rows[np.diff(seconds[rows], append=np.inf) > 0]  # of rows with the same time, the last
    columns = [column for column, name in enumerate(table.names) if not is_about_time(name)]
    flaws = {number: table.flaws[column] for number, column in enumerate(columns) if column in table.flaws}
    names = [table.names[column] for column in columns]
    return Take(file_name, names, seconds[rows], table.values[rows][:, columns], float(seconds[-1]), flaws, doubts)


def check_length(duration: float, fps: float) -> None:
    if duration > MAX_FRAMES / fps:
        raise RigError(
            f"It lasts {duration / 3600:.3g} hours; the limit is {MAX_FRAMES:,} frames. Check its times, or split it."
        )


def frame_times(duration: float, fps: float) -> Floats:
    """Of the scene's frames, up to the first that is not before the end."""
    check_length(duration, fps)
    return np.arange(np.ceil(round(duration * fps, 6)) + 1) / fps


@contextmanager
def blaming(file_name: str) -> Iterator[None]:
    try:
        yield
    except RigError as error:
        raise RigError(f'"{file_name}" was not imported. {error}') from error
