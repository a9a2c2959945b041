"""Read the roto curve file of docs/formats.md."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import RigError
from ..files import why_unreadable
from ..formats import Format, json_damage
from .curves import NAMES, Curve, Roto

FORMAT = Format("roto curves")
MOST_BYTES = 100_000_000
MOST_POINTS = 1000
_MOST_PIXELS = 100_000
_EXAMPLE = '{"width": 720, "height": 540, "frames": {"1": {"lips_outer": [[x, y], ...]}}}'


def read_curves(path: Path) -> Roto:
    try:
        return _roto(_parsed(path))
    except RigError as error:
        raise RigError(f'The curve file "{path.name}" cannot be used. {error}') from None


def _parsed(path: Path) -> Any:
    try:
        if not path.is_file():
            raise RigError("There is no such file. Choose a .json file of roto curves.")
        if path.stat().st_size > MOST_BYTES:
            raise RigError(f"It is larger than {MOST_BYTES // 10**6} MB. Export fewer frames.")
        return json.loads(path.read_bytes(), object_pairs_hook=_unique, parse_int=float)
    except OSError as error:
        raise RigError(f"It {why_unreadable(error)}") from None
    except json.JSONDecodeError as error:
        raise RigError(f"{json_damage(error)} Export it again.") from None
    except (ValueError, RecursionError):
        raise RigError("It is not JSON text. Export it again, as UTF-8.") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    if len(entries) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise RigError(f'It gives "{name:.40}" twice. Remove one.')
    return entries


def _roto(data: Any) -> Roto:
    if not isinstance(data, dict) or not isinstance(data.get("frames"), dict):
        raise RigError(f"It must look like {_EXAMPLE}.")
    if (version := data.get("version", 1)) not in range(1, 10_000):
        raise RigError(f'Its "version" is not a whole number. Leave it out, or write {FORMAT.version}.')
    FORMAT.migrate(data, version)
    width, height = (_length(data, name) for name in ("width", "height"))
    tracks: dict[str, dict[int, Curve]] = {name: {} for name in NAMES}
    for label, curves in data["frames"].items():
        if not re.fullmatch(r"-?[0-9]{1,7}", label):
            raise RigError(f'"{label:.40}" is not a frame. Number the frames with whole numbers.')
        frame = int(label)
        if not isinstance(curves, dict | None):
            raise RigError(f"Frame {frame} must hold curves by name, as in {_EXAMPLE}.")
        for name, points in (curves or {}).items():
            if name not in NAMES:
                raise RigError(f'Frame {frame} has a curve "{name:.40}". Use only {", ".join(NAMES)}.')
            if frame in tracks[name]:
                raise RigError(f"It gives frame {frame} twice. Remove one.")
            if points not in (None, []):
                tracks[name][frame] = _curve(points, f"{name} of frame {frame}", width, height)
    if not any(tracks.values()):
        raise RigError("It holds no curves. Export it again.")
    for name, track in tracks.items():
        _check_alike(name, track)
    return Roto(width, height, tracks)


def _length(data: dict[str, Any], name: str) -> int:
    value = data.get(name)
    if not isinstance(value, float) or not value.is_integer() or not 0 < value <= _MOST_PIXELS:
        raise RigError(f'Give "{name}" as a whole number: that of the plate, in pixels.')
    return int(value)


def _curve(points: Any, label: str, width: int, height: int) -> Curve:
    if not isinstance(points, list) or not all(map(_is_point, points)):
        raise RigError(f"Give {label} as a list of points, each a pair of numbers [x, y].")
    if not 4 <= len(points) <= MOST_POINTS:
        raise RigError(f"Give {label} from 4 to {MOST_POINTS} points; it has {len(points)}.")
    array = np.array(points)
    if not (np.abs(array / (width, height) - 0.5) <= 1.5).all():
        raise RigError(
            f"A point in {label} is far outside the plate, or is no number. Mend it, or leave the curve out."
        )
    if np.ptp(array, axis=0).max() < 1:
        raise RigError(f"All of {label} lies within one pixel. Give pixels, not fractions; leave out a lost curve.")
    return Curve(array)


def _is_point(point: Any) -> bool:
    return isinstance(point, list) and len(point) == 2 and all(isinstance(value, float) for value in point)


def _check_alike(name: str, track: dict[int, Curve]) -> None:
    frames = sorted(track)
    for frame in frames:
        count, first = len(track[frame].points), len(track[frames[0]].points)
        if count != first:
            raise RigError(
                f"{name} has {first} points in frame {frames[0]}, but {count} in frame {frame}. "
                "Give it the same points in every frame."
            )
