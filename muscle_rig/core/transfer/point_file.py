"""Feature points as a JSON file; docs/formats.md describes it."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import json_file
from ..arrays import Floats
from ..face.feature_points import NAMES
from ..files import written_whole
from ..formats import Format
from ..json_file import Flaw

FORMAT = Format("feature points")
_KEY = "feature_points"
_MOST_BYTES = 1_000_000
_REMEDY = "Choose a file that Save Feature Points wrote."


def write_points(path: Path, points: Mapping[str, Floats]) -> None:
    content = {"format_version": FORMAT.version, _KEY: {name: points[name].tolist() for name in NAMES}}
    with written_whole(path, "w", encoding="utf-8") as file:
        json.dump(content, file, indent=1)


def read_points(path: Path) -> Floats:
    """(28, 3)."""
    data = json_file.file_bytes(path, _MOST_BYTES, _REMEDY)
    return json_file.read(data, partial(_points, path.name), f'The feature point file "{path.name}"', _REMEDY)


def _points(owner: str, content: Any) -> Floats:
    given = json_file.body(content, FORMAT, _KEY, owner, _REMEDY)
    if not isinstance(given, dict):
        raise Flaw((_KEY,), 'Give the points by name, as in {"nose_tip": [x, y, z], ...}.')
    keys = {name.lower(): name for name in NAMES}
    if missing := ", ".join(name for key, name in keys.items() if key not in given):
        for unknown in (key for key in given if key not in keys):
            raise Flaw((_KEY, unknown), f'"{unknown:.40}" is no feature point. These are missing: {missing}.')
        raise Flaw((_KEY,), f'These points are missing from "{_KEY}": {missing}. Add them.')
    return np.array([json_file.point(given[key], (_KEY, key), name) for key, name in keys.items()])
