"""JSON that people edit: keys may be in any case, and a refusal names its line."""

import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from .errors import RigError
from .files import why_unreadable
from .formats import Format, json_damage

Result = TypeVar("Result")
Place = tuple[str | int, ...]  # the keys and indices that lead to a value
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[][{},:]|[^][{},:"\s]+')


class Flaw(Exception):
    def __init__(self, place: Place, text: str) -> None:
        """text: the cause and the remedy."""
        self.place, self.text = place, text


class _Twice(Exception):
    pass


def file_bytes(path: Path, most: int, remedy: str) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise RigError(f'"{path}" {why_unreadable(error, remedy)}') from None
    if len(data) > most:
        raise RigError(f'"{path.name}" is larger than {most // 10**6} MB, and so of another kind. {remedy}')
    return data


def read(data: str | bytes, convert: Callable[[Any], Result], what: str, remedy: str) -> Result:
    """convert: gets keys in lower case and numbers as floats, and may raise a `Flaw`. what: begins a message."""
    other = remedy[0].lower() + remedy[1:]
    try:
        text = data if isinstance(data, str) else data.decode(json.detect_encoding(data))
        text = re.sub(r"\r\n?", "\n", text)
        return convert(json.loads(text, object_pairs_hook=_entries, parse_int=float))
    except UnicodeDecodeError as error:
        line = len((error.object[: error.start] + b".").splitlines())
        cause = f"It is not UTF-8 text at line {line}. Save it as UTF-8, or {other}"
    except json.JSONDecodeError as error:
        cause = f"{json_damage(error)} Correct that, or {other}"
    except RecursionError:
        cause = f"It is damaged, or of another kind. {remedy}"
    except _Twice:
        lines: dict[Place, int] = {}
        for place, line in _places(text):
            if place in lines:
                break
            lines[place] = line
        cause = f'At line {line}: "{place[-1]:.40}" is given twice, first at line {lines[place]}. Remove one.'
    except Flaw as flaw:
        cause = f"At line {next(line for place, line in _places(text) if place == flaw.place)}: {flaw.text}"
    raise RigError(f"{what} cannot be used. {cause}")


def body(content: Any, kind: Format, key: str, owner: str, remedy: str) -> Any:
    """What a file with a `format_version` has under the key, in today's format."""
    if not isinstance(content, dict) or key not in content:
        raise Flaw((), f'It has no "{key}", so it is damaged, or of another kind. {remedy}')
    if "format_version" not in content:
        raise Flaw((), f'Add "format_version": {kind.version}.')
    if (version := number(content["format_version"])) not in range(1, 10_000):
        raise Flaw(("format_version",), f'"format_version" is not a whole number from 1 up. Write {kind.version}.')
    kind.migrate(content, int(version), owner)
    return content[key]


def number(value: Any) -> float:
    """NaN if it is none."""
    if isinstance(value, float | str):
        with suppress(ValueError):
            return float(value)
    return math.nan


def point(value: Any, place: Place, label: str) -> list[float]:
    if not isinstance(value, list) or len(value) != 3:
        raise Flaw(place, f"Give {label} as three numbers, [x, y, z], with a point before the decimals.")
    for axis, coordinate in enumerate(value):
        if not abs(number(coordinate)) < 1e38:  # the most that Blender holds
            text = json.dumps(coordinate, ensure_ascii=False)
            raise Flaw((*place, axis), f"The {'xyz'[axis]} of {label} is {text:.30}. Write a number, such as -1.5.")
    return list(map(number, value))


def _entries(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := {key.strip().lower(): value for key, value in pairs}) < len(pairs):
        raise _Twice
    return entries


def _places(text: str) -> Iterator[tuple[Place, int]]:
    """Each value's place and line. The text is JSON, at least as far as the caller goes."""
    trail: list[Any] = []  # None where an object awaits a key
    line, position = 1, 0
    for match in _TOKEN.finditer(text):
        token, line, position = match[0], line + text.count("\n", position, match.start()), match.start()
        if token in ("]", "}"):
            trail.pop()
        elif token == ",":
            trail[-1] = trail[-1] + 1 if isinstance(trail[-1], int) else None
        elif trail and trail[-1] is None:
            trail[-1] = json.loads(token).strip().lower()
        elif token != ":":
            yield tuple(trail), line
            if token in ("[", "{"):
                trail.append(0 if token == "[" else None)
