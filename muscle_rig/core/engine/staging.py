"""Several files that arrive in a folder together, or not at all."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from shutil import rmtree
from uuid import uuid4

from ..errors import RigError
from ..files import patiently, unwritable


@contextmanager
def staged_files(folder: Path) -> Iterator[Path]:
    """Gives a hidden folder to write to. It is made at once, so that a bad place is known before any long work."""
    try:
        with ExitStack() as undo:
            for missing in reversed([own for own in (folder, *folder.parents) if not own.exists()]):
                missing.mkdir()
                undo.callback(_remove_if_empty, missing)
            # Not by tempfile. On Windows it tries for ever in a read-only folder, and its files stay private.
            (scratch := folder / f".{uuid4().hex[:8]}.partial").mkdir()
            undo.callback(rmtree, scratch, ignore_errors=True)
            (new := scratch / "new").mkdir()
            yield new
            _move_in(sorted(new.iterdir()), folder, scratch)
    except OSError as error:
        raise unwritable(folder, error) from error


def _move_in(files: list[Path], folder: Path, aside: Path) -> None:
    with ExitStack() as undo:
        for number, file in enumerate(files):
            target = folder / file.name
            if target.is_dir():
                raise RigError(f'"{target}" is a folder. Choose another name.')
            try:
                if target.exists():
                    undo.callback(patiently(target.replace, aside / str(number)).replace, target)
                undo.callback(patiently(file.replace, target).unlink)
            except OSError as error:
                raise unwritable(target, error) from error
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
