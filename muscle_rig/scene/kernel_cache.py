"""Where Numba keeps what it has compiled. An extension may not write to its own folder, which is Numba's choice."""

import hashlib
import os
import sys
from pathlib import Path

import bpy

_PACKAGE = __name__.removesuffix(".scene.kernel_cache")


def place() -> None:
    """Must come before the core is imported. A worker inherits it, and a folder that the user has set is kept."""
    if not _PACKAGE.startswith("bl_ext.") or "NUMBA_CACHE_DIR" in os.environ:
        return
    # Numba itself notices a change to a kernel's own file only, not to those that it calls.
    digest = hashlib.sha256()
    for source in sorted((Path(__file__).parents[1] / "core").rglob("*.py")):
        digest.update(source.read_bytes())
    folder = f"numba/{digest.hexdigest()[:16]}"
    os.environ["NUMBA_CACHE_DIR"] = _unlimited(bpy.utils.extension_path_user(_PACKAGE, path=folder))
    from numba.core import config

    config.reload_config()


def restore() -> None:
    if _PACKAGE.startswith("bl_ext."):
        ours = _unlimited(bpy.utils.extension_path_user(_PACKAGE))
        if os.environ.get("NUMBA_CACHE_DIR", "").startswith(ours):
            del os.environ["NUMBA_CACHE_DIR"]


def _unlimited(folder: str) -> str:
    """Windows allows 260 characters unless a path is spelt so. Numba adds 130 to ours, which has about as many."""
    if sys.platform != "win32":
        return folder
    path = os.path.normpath(folder)
    return rf"\\?\UNC{path[1:]}" if path.startswith(r"\\") else rf"\\?\{path}"
