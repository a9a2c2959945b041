"""Files that are either whole or absent, even if the process is killed or the disk fills."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from .errors import RigError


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
        partial.replace(path)
    except OSError as error:
        raise RigError(f'"{path}" cannot be written: {error.strerror}. Make room, or choose another place.') from error
    finally:
        with suppress(OSError):
            partial.unlink()
