"""A library override plays the rig of its library, unless keys were edited there and not precomputed.

It then keeps a rig of its own for those keys, for as long as the library's stays the same.
"""

from bpy.types import Object

from ...core.anatomy.morphs import Morphs
from ..blender import storage
from .rigged import Rigged, content_ids, load_rigged, properties, save_rig

_STORES = "stored_rig", "stored_morphs"
_MADE_FROM = "library_content"


def keep_precomputed(rigged: Rigged, morphs: Morphs | None) -> None:
    face = rigged.face
    if rigged.built.keys_hash != load_rigged(face).built.keys_hash:
        make_editable(face)
        save_rig(face, rigged.built, morphs)
        properties(face).stored_rig[_MADE_FROM] = _library_content(face)


def follow_library(face: Object) -> None:
    """Drop the override's own rig, once the library has another."""
    data, override = properties(face), face.override_library
    if not override or data.stored_rig.library or data.stored_rig.get(_MADE_FROM) == _library_content(face):
        return
    for name in _STORES:
        own = getattr(data, name)
        setattr(data, name, getattr(properties(override.reference), name))
        storage.release(own)
        for change in [change for change in override.properties if change.rna_path == f"muscle_rig.{name}"]:
            override.properties.remove(change)


def make_editable(obj: Object) -> None:
    """Or the file would not keep what is changed on an override."""
    if obj.override_library:
        obj.override_library.is_system_override = False


def _library_content(face: Object) -> str:
    return " ".join(content_ids(face.override_library.reference))  # type: ignore[union-attr]
