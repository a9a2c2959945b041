"""Several files that arrive in a folder together, or not at all."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import RigError


@contextmanager
def staged_files(folder: Path) -> Iterator[Path]:
    """Gives a hidden folder to write to. It is made at once, so that a bad place is known before any long work."""
    try:
        with ExitStack() as undo:
            for missing in reversed([own for own in (folder, *folder.parents) if not own.exists()]):
                missing.mkdir()
                undo.callback(_remove_if_empty, missing)
            with TemporaryDirectory(".partial", ".", folder) as scratch:
                (new := Path(scratch, "new")).mkdir()
                yield new
                _move_in(sorted(new.iterdir()), folder, Path(scratch))
    except OSError as error:
        raise RigError(
            f'"{folder}" cannot be written: {error.strerror}. Make room, or choose another place.'
        ) from error


def _move_in(files: list[Path], folder: Path, aside: Path) -> None:
    with ExitStack() as undo:
        for number, file in enumerate(files):
            target = folder / file.name
            if target.is_dir():
                raise RigError(f'"{target}" is a folder. Choose another name.')
            if target.exists():
                undo.callback(target.replace(aside / str(number)).replace, target)
            undo.callback(file.replace(target).unlink)
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
