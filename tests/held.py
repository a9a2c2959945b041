"""Files that the system really refuses: open in another program on Windows, and forbidden elsewhere."""

import ctypes
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

ODD = "Zoë's 顔 (100%)"  # a name with spaces, and letters that no one code page holds
_OPEN_ALONE = (
    "import sys, _winapi as w; w.CreateFile(sys.argv[1], w.GENERIC_READ, 0, 0, w.OPEN_EXISTING, 0, 0)\n"
    "print(flush=True); sys.stdin.read()"
)
_CAPABILITIES_VERSION, _PASS_PERMISSIONS, _SET_SECUREBITS = 0x20080522, 0b110, 28  # Linux's


@contextmanager
def held(path):
    """It can be neither read nor, on Windows, replaced."""
    with ExitStack() as stack:
        if sys.platform == "win32":
            command = [sys.executable, "-c", _OPEN_ALONE, path]
            holder = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            holder.stdout.readline()
        else:
            stack.enter_context(_with_modes({path: 0}))
        with pytest.raises(PermissionError):
            path.read_bytes()
        yield


@contextmanager
def read_only(folder):
    """With all that is in it. Windows marks only files so; a folder takes an access list, which Wine lacks."""
    with _with_modes(dict.fromkeys((folder, *folder.rglob("*")), 365)):
        if sys.platform != "win32":
            with pytest.raises(PermissionError):
                (folder / "new").touch()
        yield


def irreplaceable(path):
    return held(path) if sys.platform == "win32" else read_only(path.parent)


@contextmanager
def _with_modes(modes):
    with ExitStack() as stack:
        for path, mode in modes.items():
            stack.callback(path.chmod, path.stat().st_mode)
            path.chmod(mode)
        if sys.platform == "linux" and not os.geteuid():
            stack.enter_context(_as_any_user())
        yield


@contextmanager
def _as_any_user():
    """Root heeds permissions meanwhile, and so do the programs that it starts."""
    libc, header, sets = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION), (ctypes.c_uint32 * 6)()
    libc.capget(header, sets)
    effective, sets[0] = sets[0], sets[0] & ~_PASS_PERMISSIONS
    libc.capset(header, sets)
    libc.prctl(_SET_SECUREBITS, 1, 0, 0, 0)
    try:
        yield
    finally:
        libc.prctl(_SET_SECUREBITS, 0, 0, 0, 0)
        sets[0] = effective
        libc.capset(header, sets)
