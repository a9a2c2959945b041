"""Values kept in the .blend, each in a mesh that is in no scene. A store is never changed, so objects can share it."""

import hashlib
import io
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Image, Mesh, NodeTree, Object

from ...core.errors import RigError
from ...core.formats import DAMAGE, RELEASE, Format
from ..session import session
from .meshes import gather, set_vertices

PREFIX = ".Muscle Rig"  # of the names of our datablocks
_COLUMNS = 32  # integer attributes; with many, the unused positions cost little
_MOST_REMEMBERED = 16
_KINDS: dict[str, Any] = {"i": ("INT", np.int32), "f": ("FLOAT", np.float32), "b": ("BOOLEAN", bool)}


class DamagedError(RigError):
    def __init__(self) -> None:
        super().__init__("The stored rig is damaged, or the library that holds it is missing. Build again.")


def store(value: Any, format: Format) -> Mesh:
    format.save(file := io.BytesIO(), value)
    size = file.tell()
    file.write(bytes(-size % (4 * _COLUMNS)))
    columns = np.frombuffer(file.getbuffer(), "<i4").reshape(_COLUMNS, -1)
    mesh = bpy.data.meshes.new(f"{PREFIX} {format.name}")
    mesh.vertices.add(columns.shape[1])
    for number, column in enumerate(columns):
        add_attribute(mesh, f"bytes_{number}", column)
    stamp(mesh, format)
    mesh["size"] = str(size)  # an integer property ends at 2 GB
    mesh["content_id"] = hashlib.sha256(file.getbuffer()[:size]).hexdigest()
    return mesh


def load(mesh: Mesh, format: Format) -> Any:
    check_version(mesh, format)
    key = content_id(mesh)  # so that no undo or reload can make it wrong
    if key not in session.loaded:
        session.loaded[key] = _read(mesh, format)
        if len(session.loaded) > _MOST_REMEMBERED:
            session.loaded.popitem(last=False)
    session.loaded.move_to_end(key)
    return session.loaded[key]


def loaded(mesh: Mesh | None) -> Any:
    """What `load` gave for this store, if that is still at hand."""
    return session.loaded.get(content_id(mesh)) if mesh else None


def replace(holder: Any, name: str, value: Any, format: Format) -> None:
    """Point a property to a new store, or to none."""
    old = getattr(holder, name)
    setattr(holder, name, None if value is None else store(value, format))
    release(old)


def content_id(mesh: Mesh) -> str:
    return str(mesh.get("content_id"))


def stamp(data: ID, format: Format) -> None:
    data["format_version"], data["release"] = format.version, RELEASE


def version(data: ID) -> int:
    return data.get("format_version", 0)


def check_version(data: ID | None, format: Format, owner: str = "") -> None:
    if data is not None:
        format.check(version(data), owner, str(data.get("release", "")))


def add_attribute(mesh: Mesh, name: str, values: np.ndarray, domain: Any = "POINT") -> None:
    """values: (N,) of any kind, or vectors, (N, 3)."""
    kind, dtype = ("FLOAT_VECTOR", np.float32) if values.ndim == 2 else _KINDS[values.dtype.kind]
    data = mesh.attributes.new(name, kind, domain).data
    data.foreach_set("vector" if values.ndim == 2 else "value", np.asarray(values, dtype).ravel())


def cloud(name: str, points: np.ndarray) -> Mesh:
    mesh = bpy.data.meshes.new(f"{PREFIX} {name}")
    mesh.vertices.add(len(points))
    set_vertices(mesh, points)
    return mesh


def packed_picture(png: bytes, name: str) -> Image:
    image: Any = bpy.data.images.new(f"{PREFIX} {name}", 1, 1, is_data=True)
    image.filepath_raw = f"//muscle_rig_{name}.png"  # where Unpack puts it
    image.pack(data=png, data_len=len(png))
    image.source, image.colorspace_settings.is_data = "FILE", True
    image.use_half_precision = False  # EEVEE would show the steps
    return image


def mark_pictures_as_data() -> None:
    """A colour configuration that has another name for data opens them as colours."""
    for image in bpy.data.images:
        if image.name.startswith(PREFIX) and "notes" in image and not image.colorspace_settings.is_data:
            image.colorspace_settings.is_data = True


def holder(mesh: Mesh) -> Object:
    """Nodes can read a mesh only through an object."""
    return bpy.data.objects.new(mesh.name, mesh)


def restore_holders(tree: Any) -> bool:
    """The objects can be deleted, but a tree keeps their meshes too, by the node's name. Returns whether any was."""
    sockets = {node.name: node.inputs["Object"] for node in tree.nodes if node.type == "OBJECT_INFO"}
    lost = {name: socket for name, socket in sockets.items() if socket.default_value is None and tree.get(name)}
    for name, socket in lost.items():
        socket.default_value = holder(tree[name])
    inner = {node.node_tree for node in tree.nodes if node.type == "GROUP" and node.node_tree}
    return any([bool(lost), *(restore_holders(group) for group in inner if not group.library)])


def put_away(objects: Iterable[Object]) -> None:
    """Append puts all that it brings into the scene, with a new object for each mesh that has none."""
    for obj in [obj for obj in objects if obj.name.startswith(PREFIX) and obj.type == "MESH" and not obj.library]:
        homes = [home for home in obj.users_collection if not (home.library or home.override_library)]
        for home in homes:
            home.objects.unlink(obj)
        if homes:
            release(obj)


def release(data: ID | None) -> None:
    """Delete our data, and what it holds, unless another object still uses it."""
    candidates = {data}
    while unused := {item for item in candidates if item is not None and not (item.users or item.library)}:
        candidates = candidates.union(*map(_held, unused)) - unused
        bpy.data.batch_remove(unused)


def _held(data: Any) -> list[ID | None]:
    held = [value for value in data.values() if isinstance(value, ID)]
    if isinstance(data, NodeTree):
        return held + [item for node in data.nodes for item in _held_by_node(node)]
    if isinstance(data, Object):
        return [*held, data.data, *(getattr(modifier, "node_group", None) for modifier in data.modifiers)]
    return [*held, *getattr(data, "materials", ())]


def _held_by_node(node: Any) -> list[ID | None]:
    if node.type in ("OBJECT_INFO", "INDEX_SWITCH"):
        return [socket.default_value for socket in node.inputs if socket.type in ("OBJECT", "IMAGE")]
    return [node.image] if node.type == "TEX_IMAGE" else [node.node_tree] if node.type == "GROUP" else []


def _read(mesh: Mesh, format: Format) -> Any:
    try:
        attributes: Any = mesh.attributes
        columns = [gather(attributes[f"bytes_{number}"].data, "value", np.int32) for number in range(_COLUMNS)]
        content = np.concatenate(columns).view(np.uint8)[: int(mesh["size"])]
        return format.load(io.BytesIO(content.data), version(mesh))
    except DAMAGE as error:
        raise DamagedError from error
