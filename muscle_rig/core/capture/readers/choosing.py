"""Which reader a file needs. What it holds decides, because Rhubarb writes any format under any name."""

import json
import re
from pathlib import Path

from ...errors import RigError
from ...files import why_unreadable
from ...progress import Steps
from ..table import read_table
from ..take import Take, blaming, take_of
from . import audio2face, live_link, moho, openface, papagayo, rhubarb, vmd

MAX_JSON_BYTES = 200_000_000  # twenty minutes of Audio2Face at 60 frames a second
MAX_LIP_SYNC_BYTES = 10_000_000
_OPENING_BYTES = 4096


def read_capture(path: Path, fps: float, rate: float = 0) -> Steps[Take]:
    """fps: the scene's. rate: the frames a second of a file that does not state them; 0 to find out."""
    with blaming(path.name):
        try:
            if take := _document(path, fps, rate):
                return take
        except OSError as error:
            raise RigError(f"It {why_unreadable(error, 'Choose a capture file.')}") from error
        table = yield from read_table(path)
        if openface.wrote(table):
            return openface.read(path.name, table, fps, rate)
        take = take_of(path.name, table, fps, rate)
        return live_link.with_actors_sides(take) if table.is_live_link else take


def _document(path: Path, fps: float, rate: float) -> Take | None:
    """None for a table."""
    with path.open("rb") as file:
        opening = _text(file.read(_OPENING_BYTES)).lstrip()
    if not path.stat().st_size:
        raise RigError("It is empty. Export it again.")
    if opening.startswith(vmd.SIGNATURE):
        return vmd.read(path, fps)
    if opening.lower().startswith(papagayo.SIGNATURE):
        return papagayo.read(path.name, _lines(_bytes(path)), fps)
    if opening.lower().startswith(moho.SIGNATURE):
        return moho.read(path.name, _lines(_bytes(path)), fps, rate)
    if rhubarb.is_tsv(opening.splitlines()):
        return rhubarb.read_tsv(path.name, _lines(_bytes(path)), fps)
    if re.match(r"<(\?xml|!|rhubarb)", opening) or path.suffix.lower() == ".xml":
        return rhubarb.read_xml(path.name, _bytes(path), fps)
    if re.match(r'\{\s*"', opening) or path.suffix.lower() == ".json":
        return _json(path, fps, rate)
    if path.suffix.lower() in (".vmd", ".pgo"):
        raise RigError(f"It does not begin as a {path.suffix} file does. Save it again, in UTF-8 if it is text.")
    return None


def _json(path: Path, fps: float, rate: float) -> Take:
    try:
        document = json.loads(_bytes(path, MAX_JSON_BYTES), parse_int=float)
    except json.JSONDecodeError as error:
        raise RigError(f"Line {error.lineno} is not valid JSON. Correct it, or export the file again.") from error
    except (UnicodeError, RecursionError) as error:
        raise RigError("It is not JSON in UTF-8 text. Export it again.") from error
    if isinstance(document, dict) and "mouthCues" in document:
        return rhubarb.read_json(path.name, document, fps)
    if isinstance(document, dict) and "weightMat" in document:
        return audio2face.read(path.name, document, fps, rate)
    raise RigError('It has neither Audio2Face\'s "weightMat" nor Rhubarb\'s "mouthCues". Choose a file from either.')


def _bytes(path: Path, limit: int = MAX_LIP_SYNC_BYTES) -> bytes:
    if path.stat().st_size > limit:
        raise RigError(f"It is larger than {limit // 10**6} MB, which is the limit. Split the take.")
    return path.read_bytes()


def _text(data: bytes) -> str:
    """All that is read of it is ASCII; the spoken words beside that may be in any encoding."""
    return data.decode("utf-8-sig", "replace")


def _lines(data: bytes) -> list[str]:
    return [_text(line) for line in data.splitlines()]
