"""Values kept in the .blend, each in a mesh that is in no scene. A store is never changed, so objects can share it."""

import hashlib
import io
from collections import OrderedDict
from typing import Any
from zipfile import BadZipFile

import bpy
import numpy as np
from bpy.types import ID, Mesh, NodeTree, Object

from ..core import packing
from ..core.errors import RigError
from .meshes import gather

FORMAT_VERSION = 1
_COLUMNS = 32  # integer attributes; with many, the unused positions cost little
_MOST_REMEMBERED = 16

_remembered: OrderedDict[str, Any] = OrderedDict()  # by content id, so no undo or reload can make it wrong


class DamagedError(RigError):
    def __init__(self) -> None:
        super().__init__("The stored rig is damaged, or the library that holds it is missing. Build again.")


def store(name: str, value: Any, hint: Any) -> Mesh:
    file = io.BytesIO()
    packing.save(file, value, hint)
    size = file.tell()
    file.write(bytes(-size % (4 * _COLUMNS)))
    columns = np.frombuffer(file.getbuffer(), "<i4").reshape(_COLUMNS, -1)
    mesh = bpy.data.meshes.new(f".Muscle Rig {name}")
    mesh.vertices.add(columns.shape[1])
    for number, column in enumerate(columns):
        add_integers(mesh, f"bytes_{number}", column)
    mesh["format_version"] = FORMAT_VERSION
    mesh["size"] = str(size)  # an integer property ends at 2 GB
    mesh["content_id"] = hashlib.sha256(file.getbuffer()[:size]).hexdigest()
    return mesh


def load(mesh: Mesh, hint: Any) -> Any:
    check_version(mesh)
    key = content_id(mesh)
    if key not in _remembered:
        _remembered[key] = _read(mesh, hint)
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.popitem(last=False)
    _remembered.move_to_end(key)
    return _remembered[key]


def holds(mesh: Mesh, value: Any) -> bool:
    """Whether the value is the very one that `load` gave for this store."""
    return _remembered.get(content_id(mesh)) is value


def content_id(mesh: Mesh) -> str:
    return str(mesh.get("content_id"))


def check_version(data: ID | None) -> None:
    if data is not None and data.get("format_version", 0) > FORMAT_VERSION:
        raise RigError("This rig was saved by a newer Muscle Rig. Update the add-on to work with it.")


def add_integers(mesh: Mesh, name: str, values: np.ndarray) -> None:
    """A point attribute, padded with zeros."""
    padded = np.zeros(len(mesh.vertices), np.int32)
    padded[: len(values)] = values
    attribute: Any = mesh.attributes.new(name, "INT", "POINT")
    attribute.data.foreach_set("value", padded)


def release(data: ID | None) -> None:
    """Delete our data, and what it holds, unless another object still uses it."""
    if data is None or data.users or data.library:
        return
    held = [value for value in data.values() if isinstance(value, ID)]
    if isinstance(data, NodeTree):
        held += [node.inputs["Object"].default_value for node in data.nodes if node.type == "OBJECT_INFO"]  # type: ignore[attr-defined]
    elif isinstance(data, Object):
        held.append(data.data)
    elif isinstance(data, Mesh):
        held += data.materials
    bpy.data.batch_remove([data])
    for item in set(held):
        release(item)


def forget() -> None:
    _remembered.clear()


def _read(mesh: Mesh, hint: Any) -> Any:
    try:
        attributes: Any = mesh.attributes
        columns = [gather(attributes[f"bytes_{number}"].data, "value", np.int32) for number in range(_COLUMNS)]
        content = np.concatenate(columns).view(np.uint8)[: int(mesh["size"])]
        return packing.load(io.BytesIO(content.data), hint)
    except (KeyError, TypeError, ValueError, EOFError, BadZipFile) as error:
        raise DamagedError from error
