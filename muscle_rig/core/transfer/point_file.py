"""Feature points as a JSON file; docs/formats.md describes it."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import RigError
from ..face.feature_points import NAMES

VERSION = 1
_MOST_BYTES = 1_000_000
_REMEDY = "Choose a file that Save Feature Points wrote."


def write_points(path: Path, points: Mapping[str, Floats]) -> None:
    content = {"format_version": VERSION, "feature_points": {name: points[name].tolist() for name in NAMES}}
    try:
        path.write_text(json.dumps(content, indent=1), "utf-8")
    except OSError as error:
        raise RigError(f'"{path}" cannot be written ({error.strerror}). Choose another place.') from None


def read_points(path: Path) -> Floats:
    """(28, 3)."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError
        content = json.loads(path.read_bytes())
        if content["format_version"] > VERSION:
            raise RigError(f'"{path.name}" is from a newer Muscle Rig. Update the add-on.')
        if missing := [name for name in NAMES if name not in content["feature_points"]]:
            raise RigError(f'These feature points are missing from "{path.name}": {", ".join(missing)}. {_REMEDY}')
        points = np.array([content["feature_points"][name] for name in NAMES], float)
        if points.shape != (len(NAMES), 3) or not (np.abs(points) < np.finfo(np.float32).max).all():
            raise ValueError
    except OSError as error:
        raise RigError(f'"{path}" cannot be read ({error.strerror}). {_REMEDY}') from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise RigError(f'"{path.name}" does not hold feature points, or is damaged. {_REMEDY}') from None
    return points
