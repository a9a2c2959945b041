"""A set of muscles as JSON; docs/formats.md describes it."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import RigError
from ..formats import DAMAGE, Format, json_damage
from .template import Holder, MuscleTemplate

FORMAT = Format("muscle template")
MOST_MUSCLES, MOST_POINTS = 300, 100
MOST_BYTES = 5_000_000
RANGES = {"depth": (0, 1), "width": (1, 80), "thickness": (0.5, 30), "shortening": (0.01, 0.9), "sink": (0, 60)}
_FURTHEST = 500  # mm from between the eyes


def to_text(muscles: Sequence[MuscleTemplate]) -> str:
    rows = [
        {"name": m.name, "path": m.path.tolist(), "on_skin": m.on_skin, "ends": [end.name.lower() for end in m.ends]}
        | {field: float(getattr(m, field)) for field in RANGES}
        for m in muscles
    ]
    lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    return f'{{"format_version": {FORMAT.version}, "muscles": [\n{lines}\n]}}\n'


def from_text(text: str | bytes, owner: str = "") -> tuple[MuscleTemplate, ...]:
    try:
        content = json.loads(text)
        FORMAT.migrate(content, content["format_version"], owner)
        muscles = tuple(map(_muscle, content["muscles"]))
    except DAMAGE as error:
        cause = json_damage(error)
        raise RigError(f"The muscle template is damaged. {cause} Use one that Save Template wrote.") from None
    check(muscles)
    return muscles


def check(muscles: Sequence[MuscleTemplate]) -> None:
    if not 1 <= len(muscles) <= MOST_MUSCLES:
        raise RigError(f"A face has from 1 to {MOST_MUSCLES} muscles, not {len(muscles)}. Add or delete some.")
    [(name, count)] = Counter(muscle.name for muscle in muscles).most_common(1)
    if count > 1:
        raise RigError(f'There are two muscles "{name}". Give one another name.')
    for muscle in muscles:
        name, path = muscle.name, muscle.path
        if not 0 < len(name.encode()) < 64:
            raise RigError(f'"{name:.70}" cannot name a muscle. Use from 1 to 63 letters.')
        if path.shape[1:] != (3,) or not 2 <= len(path) <= MOST_POINTS or not (np.abs(path) < _FURTHEST).all():
            raise RigError(f'Give the centre line of "{name}" from 2 to {MOST_POINTS} points, all within the head.')
        for field, (low, high) in RANGES.items():
            if not low - 1e-6 <= getattr(muscle, field) <= high + 1e-6:
                raise RigError(f'Give "{name}" a {field} from {low} to {high}.')


def _muscle(row: Any) -> MuscleTemplate:
    origin, insertion = (Holder[str(end).upper()] for end in row["ends"])
    if not (isinstance(row["name"], str) and isinstance(row["on_skin"], bool)):
        raise TypeError
    numbers = {field: float(row[field]) for field in RANGES}
    return MuscleTemplate(
        row["name"], np.array(row["path"], float), (origin, insertion), **numbers, on_skin=row["on_skin"]
    )
