"""A set of muscles as JSON; docs/formats.md describes it."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import json_file
from ..errors import RigError
from ..formats import Format
from ..json_file import Flaw, Place
from .template import Holder, MuscleTemplate

FORMAT = Format("muscle template")
MOST_MUSCLES, MOST_POINTS = 300, 100
RANGES = {"depth": (0, 1), "width": (1, 80), "thickness": (0.5, 30), "shortening": (0.01, 0.9), "sink": (0, 60)}
_KEY = "muscles"
_MOST_BYTES = 5_000_000
_REMEDY = "Choose a file that Save Template wrote."
_FURTHEST = 500  # mm from between the eyes


def to_text(muscles: Sequence[MuscleTemplate]) -> str:
    rows = [
        {"name": m.name, "path": m.path.tolist(), "on_skin": m.on_skin, "ends": [end.name.lower() for end in m.ends]}
        | {field: float(getattr(m, field)) for field in RANGES}
        for m in muscles
    ]
    lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    return f'{{"format_version": {FORMAT.version}, "muscles": [\n{lines}\n]}}\n'


def from_file(path: Path) -> tuple[MuscleTemplate, ...]:
    return from_text(json_file.file_bytes(path, _MOST_BYTES, _REMEDY), path.name)


def from_text(text: str | bytes, owner: str = "") -> tuple[MuscleTemplate, ...]:
    what = "The muscle template" + f' in "{owner}"' * bool(owner)
    return json_file.read(text, partial(_muscles, owner), what, _REMEDY)


def check(muscles: Sequence[MuscleTemplate]) -> None:
    for flaw in _flaws(muscles):
        raise RigError(flaw.text)


def _flaws(muscles: Sequence[MuscleTemplate]) -> Iterator[Flaw]:
    if not 1 <= len(muscles) <= MOST_MUSCLES:
        yield Flaw((_KEY,), f"A face has from 1 to {MOST_MUSCLES} muscles, not {len(muscles)}. Add or delete some.")
    names = [muscle.name for muscle in muscles]
    for index, muscle in enumerate(muscles):
        name, path, place = muscle.name, muscle.path, (_KEY, index)
        if re.search(r"[\0\ud800-\udfff]", name):
            yield Flaw((*place, "name"), "A muscle's name holds a character that is not text. Type it again.")
        elif not 0 < len(name.encode()) < 64:
            yield Flaw((*place, "name"), f'"{name:.70}" cannot name a muscle. Use from 1 to 63 letters.')
        if name in names[:index]:
            yield Flaw((*place, "name"), f'There are two muscles "{name}". Give one another name.')
        if path.shape[1:] != (3,) or not 2 <= len(path) <= MOST_POINTS or not (np.abs(path) < _FURTHEST).all():
            text = f'Give the centre line of "{name}" from 2 to {MOST_POINTS} points, all within the head.'
            yield Flaw((*place, "path"), text)
        for field, (low, high) in RANGES.items():
            if not low - 1e-6 <= getattr(muscle, field) <= high + 1e-6:
                yield Flaw((*place, field), f'Give "{name}" a {field} from {low} to {high}.')


def _muscles(owner: str, content: Any) -> tuple[MuscleTemplate, ...]:
    if not isinstance(rows := json_file.body(content, FORMAT, _KEY, owner, _REMEDY), list):
        raise Flaw((_KEY,), 'Give the muscles as a list, as in [{"name": ...}, ...].')
    muscles = tuple(_muscle(row, (_KEY, index)) for index, row in enumerate(rows))
    for flaw in _flaws(muscles):
        raise flaw
    return muscles


def _muscle(row: Any, place: Place) -> MuscleTemplate:
    if not isinstance(row, dict) or not isinstance(name := row.get("name"), str):
        raise Flaw(place, 'Give each muscle a name, as in {"name": "risorius.L", ...}.')
    label = json.dumps(name[:70], ensure_ascii=False).encode(errors="replace").decode()
    if missing := [f'"{field}"' for field in ("path", "on_skin", "ends", *RANGES) if field not in row]:
        raise Flaw(place, f"{label} has no {', '.join(missing)}. Add what is missing, or correct its spelling.")
    if not isinstance(row["path"], list):
        raise Flaw((*place, "path"), f"Give the path of {label} as a list of points, [[x, y, z], ...].")
    path = [json_file.point(own, (*place, "path", n), f"point {n + 1} of {label}") for n, own in enumerate(row["path"])]
    if not isinstance(row["on_skin"], bool):
        raise Flaw((*place, "on_skin"), f'Give "on_skin" of {label} as true or false, without quotes.')
    ends = [str(end).strip().upper() for end in row["ends"]] if isinstance(row["ends"], list) else []
    if len(ends) != 2 or not all(end in Holder.__members__ for end in ends):
        given = json.dumps(row["ends"])
        raise Flaw((*place, "ends"), f'The ends of {label} are {given:.50}. Give two, each "cranium", "jaw" or "skin".')
    numbers = {field: json_file.number(row[field]) for field in RANGES}
    return MuscleTemplate(name, np.array(path), (Holder[ends[0]], Holder[ends[1]]), **numbers, on_skin=row["on_skin"])
