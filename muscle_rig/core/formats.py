"""What every stored thing has: a name, a version, and a migration from each version to the next."""

from collections.abc import Callable
from dataclasses import dataclass
from json import JSONDecodeError
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np

from . import packing
from .errors import RigError

RELEASE = "0.2.0"
# What reading a file that is cut short, changed or of another kind may raise.
DAMAGE = (OSError, EOFError, LookupError, TypeError, ValueError, OverflowError, RuntimeError, BadZipFile)

# Changes in place a JSON file's content, or a packed value's outline and arrays. It knows none of today's classes.
Migration = Callable[[Any, packing.Arrays], None]


def json_damage(error: Exception) -> str:
    """What one of DAMAGE says of a JSON file, as a sentence."""
    if isinstance(error, JSONDecodeError):
        return f"It is not JSON at line {error.lineno}, column {error.colno}."
    if isinstance(error, KeyError):
        return f"{error!s:.40} is missing or unknown."
    return "A value has the wrong kind or size."


class NewerFormatError(RigError):
    pass


@dataclass(frozen=True)
class Format:
    name: str  # as a message names it
    layout: Any = None  # of a packed value: a hint made of `packing.Record`s
    migrations: tuple[Migration, ...] = ()  # the first leads from version 1 to 2

    @property
    def version(self) -> int:
        return 1 + len(self.migrations)

    def check(self, version: int, owner: str = "", release: str = "") -> None:
        """owner: the object or file that holds it. release: the one that wrote it, if that is known."""
        if version > self.version:
            where, writer = f' in "{owner}"' * bool(owner), f" ({release:.20})" * bool(release)
            raise NewerFormatError(
                f"A newer Muscle Rig{writer} saved the {self.name}{where}, in format {version}. "
                f"This is {RELEASE}, which reads up to format {self.version}. Update the add-on."
            )

    def migrate(self, content: Any, version: int, owner: str = "", arrays: packing.Arrays | None = None) -> None:
        self.check(version, owner)
        if version < 1:
            raise ValueError(version)
        for migration in self.migrations[int(version) - 1 :]:
            migration(content, {} if arrays is None else arrays)

    def save(self, file: IO[bytes], value: Any) -> None:
        packing.save(file, value, self.layout)

    def load(self, file: IO[bytes], version: int | None = None, owner: str = "") -> Any:
        """version: if the value has no field `format_version`. May raise any of DAMAGE."""
        with np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        outline = packing.outline_of(arrays)
        self.migrate(outline, outline["format_version"] if version is None else version, owner, arrays)
        return packing.from_outline(outline, self.layout, arrays)
