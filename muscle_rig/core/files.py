"""Files that are whole or absent, even if the process is killed or the disk fills; and why one cannot be used."""

import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar
from uuid import uuid4

from .errors import RigError

Result = TypeVar("Result")
_PAUSES = 0.02, 0.05, 0.1, 0.3  # seconds


@contextmanager
def written_whole(path: Path, mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    """The file takes its name once it is on the disk. Several machines may write it at once."""
    partial = path.parent / f".{uuid4().hex}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open(mode, **options) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        patiently(partial.replace, path)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def patiently(action: Callable[..., Result], *arguments: Any) -> Result:
    """On Windows a file that is open elsewhere is refused, and a virus scanner or a farm's other machine opens many."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return action(*arguments)
        time.sleep(pause)
    return action(*arguments)


def unwritable(path: Path, error: OSError) -> RigError:
    remedy = "Make room, or choose another place."
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        remedy = "Close it if another program has it open, or choose a place that is not read-only."
    elif error.errno in (errno.EINVAL, errno.ENAMETOOLONG, errno.ENOENT):
        remedy = "Choose another place, or a shorter and plainer name."
    return RigError(f'"{path}" cannot be written: {error.strerror}. {remedy}')


def why_unreadable(error: OSError, remedy: str = "Choose another file.") -> str:
    """What follows the file's name in a message. remedy: unless it was forbidden."""
    if isinstance(error, PermissionError):
        remedy = "Close it if another program has it open, and check that it is a file that you may read."
    return f"cannot be read: {error.strerror}. {remedy}"


def check_readable(path: Path) -> None:
    """Before a library opens it that would call it damaged."""
    try:
        patiently(path.open, "rb").close()
    except OSError as error:
        raise RigError(f'"{path}" {why_unreadable(error)}') from error
