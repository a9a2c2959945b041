"""Blender installs an extension's wheels whatever macOS they were built for."""

import platform

from ...core.errors import RigError

_OLDEST = (12, 3)  # on Apple silicon, which SciPy needs; Blender 4 also runs on 11.2


def check(package: str) -> None:
    version, _, processor = platform.mac_ver()
    if not package.startswith("bl_ext.") or processor != "arm64":
        return
    if (11,) <= tuple(map(int, version.split("."))) < _OLDEST:  # some programs are told 10.16, whatever the system
        raise RigError(f"On Apple silicon Muscle Rig needs macOS 12.3 or later, and this is {version}. Update it.")
