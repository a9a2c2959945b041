"""Feature points as a JSON file; docs/formats.md describes it."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import RigError
from ..face.feature_points import NAMES
from ..files import written_whole
from ..formats import DAMAGE, Format, json_damage

FORMAT = Format("feature points")
_MOST_BYTES = 1_000_000
_REMEDY = "Choose a file that Save Feature Points wrote."


def write_points(path: Path, points: Mapping[str, Floats]) -> None:
    content = {"format_version": FORMAT.version, "feature_points": {name: points[name].tolist() for name in NAMES}}
    with written_whole(path, "w", encoding="utf-8") as file:
        json.dump(content, file, indent=1)


def read_points(path: Path) -> Floats:
    """(28, 3)."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError
        content = json.loads(path.read_bytes())
        FORMAT.migrate(content, content["format_version"], path.name)
        if missing := [name for name in NAMES if name not in content["feature_points"]]:
            raise RigError(f'These feature points are missing from "{path.name}": {", ".join(missing)}. {_REMEDY}')
        points = np.array([content["feature_points"][name] for name in NAMES], float)
        if points.shape != (len(NAMES), 3) or not (np.abs(points) < np.finfo(np.float32).max).all():
            raise ValueError
    except OSError as error:
        raise RigError(f'"{path}" cannot be read ({error.strerror}). {_REMEDY}') from None
    except DAMAGE as error:
        raise RigError(f'"{path.name}" is damaged, or of another kind. {json_damage(error)} {_REMEDY}') from None
    return points
