"""Frame stores of formats 1 to 3, whose offsets are the vertices of meshes, slot after slot."""

from itertools import chain, count, takewhile

from bpy.types import Mesh, NodeTree

from ...core.cache.rounding import Unrounded
from ..blender import storage
from ..blender.meshes import vertices

_LAST_VERSION = 3


def is_earlier(player: NodeTree) -> bool:
    return storage.version(player) <= _LAST_VERSION


def is_whole(player: NodeTree) -> bool:
    return None not in _held(player)


def load_offsets(player: NodeTree) -> list[Unrounded]:
    chunks = filter(None, _held(player)[1:] if is_whole(player) else ())
    return [Unrounded(offsets) for chunk in chunks for offsets in vertices(chunk).reshape(-1, player["rows"], 3)]


def _held(player: NodeTree) -> list[Mesh | None]:
    """The table, and then the chunks. A player of format 1 has them through their objects alone."""
    names = takewhile(player.nodes.__contains__, chain(["Table"], (f"Chunk {number}" for number in count())))
    holders = {name: player.nodes[name].inputs["Object"].default_value for name in names}
    return [player.get(name) or (holder and holder.data) for name, holder in holders.items()]
