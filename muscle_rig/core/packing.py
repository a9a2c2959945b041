"""Values to named arrays and back, led by type hints or records alone: a file never chooses which class is made."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import IO, Any, Optional, Union, get_args, get_origin, get_type_hints

import numpy as np
from scipy.sparse import csr_array

_OUTLINE = "outline"  # the array that holds, as JSON, the nesting and all that is no array

Arrays = dict[str, np.ndarray]


class Record:
    """Stands for a class in a hint, and names the fields that are packed. Any others keep their defaults."""

    def __init__(self, kind: type, /, **hints: Any) -> None:
        self.kind, self.hints = kind, hints

    def __or__(self, other: None) -> Any:
        return Optional[self]  # noqa: UP045

    def hints_for(self, value: Any) -> dict[str, Any]:
        return self.hints


class OpenRecord(Record):
    """For fingerprints: a field that it does not name counts once it is off its default, and no sooner."""

    def hints_for(self, value: Any) -> dict[str, Any]:
        later = (field for field in fields(self.kind) if field.name not in self.hints)
        defaults: dict[str, Any] = {
            f.name: f.default if f.default_factory is MISSING else f.default_factory() for f in later
        }
        changed = (name for name, default in defaults.items() if not np.array_equal(getattr(value, name), default))
        return self.hints | {name: _record(self.kind).hints[name] for name in changed}


def save(file: IO[bytes], value: Any, hint: Any) -> None:
    """Write an npz file."""
    np.savez(file, **pack(value, hint))  # type: ignore[arg-type]


def load(file: IO[bytes], hint: Any) -> Any:
    with np.load(file, allow_pickle=False) as arrays:
        return unpack(arrays, hint)


def fingerprint(value: Any, hint: Any) -> str:
    digest = hashlib.sha256()
    for array in pack(value, hint).values():
        digest.update(repr(array.shape).encode() + array.tobytes())
    return digest.hexdigest()


def pack(value: Any, hint: Any) -> Arrays:
    arrays: Arrays = {}
    outline = json.dumps(_outline(value, hint, arrays))
    return arrays | {_OUTLINE: np.frombuffer(outline.encode(), np.uint8)}


def unpack(arrays: Mapping[str, np.ndarray], hint: Any) -> Any:
    """Raises KeyError, TypeError or ValueError where the arrays do not fit the hint."""
    return from_outline(outline_of(arrays), hint, arrays)


def outline_of(arrays: Mapping[str, np.ndarray]) -> Any:
    """Records are dicts, dicts are lists of pairs, and an array is its name among the arrays."""
    return json.loads(arrays[_OUTLINE].tobytes())


def _outline(value: Any, hint: Any, arrays: Arrays) -> Any:
    if value is None:
        return None
    kind, arguments = _split(hint)
    if kind is np.ndarray:
        name = f"array_{len(arrays)}"
        arrays[name] = np.asarray(value)
        if arrays[name].dtype.hasobject:
            raise TypeError("An array of Python objects cannot be packed")
        return name
    if kind is bytes:
        return _outline(np.frombuffer(value, np.uint8), np.ndarray, arrays)
    if kind is csr_array:
        matrix = csr_array(value)
        names = [_outline(part, np.ndarray, arrays) for part in (matrix.data, matrix.indices, matrix.indptr)]
        return {"arrays": names, "shape": [int(size) for size in matrix.shape]}
    if _is_record(kind):
        hints = _record(kind).hints_for(value)
        return {name: _outline(getattr(value, name), inner, arrays) for name, inner in hints.items()}
    if kind in (tuple, list):
        return [_outline(item, inner, arrays) for item, inner in _hinted(value, kind, arguments)]
    if kind is dict:
        return [[_scalar(key, arguments[0]), _outline(item, arguments[1], arrays)] for key, item in value.items()]
    return _scalar(value, kind)


def from_outline(outline: Any, hint: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    if outline is None and NoneType in get_args(hint):
        return None
    kind, arguments = _split(hint)
    if kind is np.ndarray:
        return arrays[outline]
    if kind is bytes:
        return arrays[outline].tobytes()
    if kind is csr_array:
        matrix = csr_array(tuple(arrays[name] for name in outline["arrays"]), shape=tuple(outline["shape"]))
        matrix.check_format()
        return matrix
    if _is_record(kind):
        record = _record(kind)
        return record.kind(**{name: from_outline(outline[name], inner, arrays) for name, inner in record.hints.items()})
    if kind in (tuple, list):
        return kind(from_outline(item, inner, arrays) for item, inner in _hinted(outline, kind, arguments))
    if kind is dict:
        return {_scalar(key, arguments[0]): from_outline(item, arguments[1], arrays) for key, item in outline}
    return _scalar(outline, kind)


@cache
def _split(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    """A hint's class and its arguments; those of X for `X | None`."""
    if get_origin(hint) in (Union, UnionType):
        [hint] = [option for option in get_args(hint) if option is not NoneType]
    return get_origin(hint) or hint, get_args(hint)


@cache
def _is_record(kind: Any) -> bool:
    return isinstance(kind, Record) or is_dataclass(kind) or hasattr(kind, "_fields")


@cache
def _record(kind: Any) -> Record:
    """A dataclass or a named tuple stands for all of its fields."""
    if isinstance(kind, Record):
        return kind
    hints = get_type_hints(kind)
    return Record(kind, **({f.name: hints[f.name] for f in fields(kind) if f.init} if is_dataclass(kind) else hints))


def _hinted(items: Any, kind: type, arguments: tuple[Any, ...]) -> Iterator[tuple[Any, Any]]:
    alike = kind is list or arguments[-1] is Ellipsis
    return zip(items, [arguments[0]] * len(items) if alike else arguments, strict=True)


def _scalar(value: Any, kind: Any) -> Any:
    if not issubclass(kind, int | float | str):
        raise TypeError(f"A {kind} cannot be packed")
    return kind(value)
