"""A CSV file of numbers by time, as capture apps write it and as spreadsheets save it again."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import RigError
from ..files import why_unreadable, written_whole
from ..progress import Progress, Steps
from .timing import number_in, time_column

MAX_BYTES = 2**30  # six hours of Live Link Face at 60 rows a second
MAX_CELLS = 100_000_000
COUNT = "blendshapecount"  # Live Link Face's second column: 61, or 0 where it lost the face
_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_BLOCK_CELLS = 200_000
_COMMENT = re.compile(r"#(\s|$)")  # but not a spreadsheet's #DIV/0!
_FORMULA = r"[=+\-@\t\r']"  # a spreadsheet runs a cell that begins so; an apostrophe makes it text


@dataclass(frozen=True)
class Table:
    time_name: str
    times: list[str]  # (R,), as written
    lines: Ints  # (R,): where each row is in the file
    tracked: Bools  # (R,): false where the face was lost
    names: list[str]  # (C,)
    values: Floats  # (R, C)
    flaws: dict[int, str]  # by column: its first cell that is no number. It matters only if the column is used
    is_live_link: bool


def read_table(path: Path) -> Steps[Table]:
    try:
        size = path.stat().st_size
        if size > MAX_BYTES:
            raise RigError(f"It is larger than {MAX_BYTES // 2**30} GB, which is the limit. Split the take.")
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, time, rows = _split(file)
            blocks: list[Table] = []
            while block := list(islice(rows, 1 + _BLOCK_CELLS // len(header))):
                if block[-1][0] * len(header) > MAX_CELLS:
                    raise RigError(f"It has more than {MAX_CELLS:,} cells, which is the limit. Split the take.")
                blocks.append(_parsed(header, time, block))
                yield Progress(file.buffer.tell() / size, "Reading the take")  # type: ignore[attr-defined]
    except OSError as error:
        raise RigError(f"It {why_unreadable(error, 'Choose a CSV file.')}") from error
    except (UnicodeError, csv.Error) as error:
        raise RigError("It is not a table in UTF-8 text. Save it as CSV UTF-8.") from error
    if not any(block.tracked.any() for block in blocks):
        raise RigError("It has no row in which a face was tracked. Choose another take.")
    return Table(
        header[time],
        [text for block in blocks for text in block.times],
        np.concatenate([block.lines for block in blocks]),
        np.concatenate([block.tracked for block in blocks]),
        blocks[0].names,
        np.concatenate([block.values for block in blocks]),
        {column: flaw for block in reversed(blocks) for column, flaw in block.flaws.items()},
        blocks[0].is_live_link,
    )


def write_table(path: Path, frames: Sequence[int], fps: float, names: Sequence[str], values: Floats) -> None:
    """values: (F, C). `read_table` gives the same names back."""
    with written_whole(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["frame", "time (s)", *(re.sub(f"^(?={_FORMULA})", "'", name) for name in names)])
        for frame, row in zip(frames, values, strict=True):
            writer.writerow([frame, *(f"{number:.6f}" for number in ((frame - frames[0]) / fps, *row))])


def _split(file: Iterator[str]) -> tuple[list[str], int, Iterator[tuple[int, list[str]]]]:
    """The header, its time column, and the rows below it with their line numbers."""
    top = list(islice(file, _TITLE_LINES))
    headers = []
    for number, line in enumerate(top, 1):
        for separator in _SEPARATORS:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
            named = sum(bool(re.search(r"[^\W\d]", cell)) for cell in cells)
            if named > 1 and (time := time_column(cells)) is not None:
                headers.append((named, number, separator, cells, time))
    if not headers:
        raise RigError(
            "It has no header with a column named Timecode, Time or Frame and a column for each key. "
            "Add one, and separate the columns by commas, semicolons or tabs."
        )
    # A title may also speak of time, but has fewer columns.
    _, start, separator, header, time = max(headers, key=lambda found: found[0])
    reader = csv.reader(chain(top[start:], file), delimiter=separator, skipinitialspace=True)
    filled = (row for row in reader if any(map(str.strip, row)) and not _COMMENT.match(row[0]))
    rows = ((start + reader.line_num, row) for row in filled)
    return [re.sub(f"^'(?={_FORMULA})", "", name) for name in header], time, rows


def _parsed(header: list[str], time: int, block: list[tuple[int, list[str]]]) -> Table:
    width, lines = len(header), np.array([line for line, _ in block])
    count = [column for column, name in enumerate(header) if re.sub(r"[\s_-]", "", name.lower()) == COUNT]
    columns = [column for column, name in enumerate(header) if name and column not in (time, *count)]
    nameless = [column for column, name in enumerate(header) if not name and column > time]
    for line, row in block:
        if "".join([*row[width:], *(row[column] for column in nameless if column < len(row))]).strip():
            raise RigError(f"Line {line} has more cells than the header has names. Correct one or the other.")
    cells = np.array([row[:width] + [""] * (width - len(row)) for _, row in block], object)
    tracked = np.array([not _is_lost(row, time, count, width) for _, row in block])
    values, flaws = np.zeros((len(block), len(columns))), {}
    for number, column in enumerate(columns):
        values[tracked, number] = _numbers(cells[tracked, column])
        for row in np.flatnonzero(~np.isfinite(values[:, number]))[:1]:
            text = cells[row, column].strip()[:30]
            what = f'"{text}", which is not a number,' if text else "nothing"
            flaws[number] = f'Line {lines[row]} has {what} under "{header[column]}". Correct or delete that line.'
    times = [text.strip() for text in cells[:, time]]
    return Table(header[time], times, lines, tracked, [header[c] for c in columns], values, flaws, bool(count))


def _is_lost(row: list[str], time: int, count: list[int], width: int) -> bool:
    if count and count[0] < len(row):
        return number_in(row[count[0]]) == 0
    if len(row) == width and row[-1] and time != width - 1:
        return False
    rest = "".join(row[:time] + row[time + 1 :]).strip()
    return not rest or (rest == "0" and len(row) == 2 < width)


def _numbers(cells: np.ndarray) -> Floats:
    with suppress(ValueError):
        return cells.astype(float)
    return np.array([number_in(cell) for cell in cells])
