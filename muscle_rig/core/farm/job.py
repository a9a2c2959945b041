"""What a farm is asked to do, and the folder that holds it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..files import unwritable, written_whole

Files = dict[str, str]  # each one's text, by its name


@dataclass(frozen=True)
class Job:
    blend: Path
    face: str  # empty for all characters
    frames: range
    chunk_size: int
    cache: Path
    program: tuple[str, str]  # and its switch for running the add-on
    inputs: tuple[str, ...]  # the other files that the shot is evaluated from
    number: int = 1  # among the shot's jobs in this cache folder

    @property
    def name(self) -> str:
        return f"{self.blend.stem}_{self.number}"

    @property
    def frame_text(self) -> str:
        return f"{self.frames[0]}-{self.frames[-1]}"

    @property
    def output(self) -> Path:
        return self.blend.with_stem(f"{self.blend.stem}_simulated" + f"_{self.number}" * (self.number > 1))


def write_job(job: Job, files_of: Callable[[Job], Files]) -> Path:
    """Into a folder of its own, which is returned. The same job finds its folder again; another never takes it."""
    while True:
        folder, files = job.cache / "jobs" / job.name, files_of(job)
        try:
            folder.mkdir(parents=True)
        except FileExistsError as error:
            if not folder.parent.is_dir():
                raise unwritable(folder, error) from error
            if _holds(folder, files):
                return folder
            job = replace(job, number=job.number + 1)
        except OSError as error:
            raise unwritable(folder, error) from error
        else:
            write_files(folder, files)
            return folder


def write_files(folder: Path, files: Files) -> None:
    for name, text in files.items():
        with written_whole(folder / name, "w", encoding="utf-8") as file:
            file.write(text)


def as_json(content: Any) -> str:
    return json.dumps(content, indent=2) + "\n"


def _holds(folder: Path, files: Files) -> bool:
    try:
        return all((folder / name).read_text("utf-8") == text for name, text in files.items())
    except (OSError, UnicodeError):
        return False
