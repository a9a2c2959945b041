"""Rhubarb Lip Sync's TSV, JSON and XML."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from xml.etree import ElementTree

from ...errors import RigError
from ..mouth_shapes import REST
from ..take import Take
from ..timing import number_in
from .cues import Cue, cues_in, is_cue_line, lip_sync

_TOUCHING = 0.005  # seconds: half of Rhubarb's step


def is_tsv(opening: Sequence[str]) -> bool:
    rows = [line for line in opening if line.lstrip(' "')[:1].isdigit()]
    return 2 * sum(map(is_cue_line, rows)) > len(rows)


def read_tsv(file_name: str, lines: Sequence[str], fps: float) -> Take:
    cues = cues_in(lines)
    if len(cues) > 3 and all(cue.start.is_integer() for cue in cues):
        raise RigError('Its times are whole numbers. Give them in seconds, or put "MohoSwitch1" above frame numbers.')
    return lip_sync(file_name, cues, fps)


def read_json(file_name: str, document: Mapping[str, Any], fps: float) -> Take:
    cues = document["mouthCues"]
    if not isinstance(cues, list) or not all(isinstance(cue, dict) for cue in cues):
        raise RigError('Its "mouthCues" are not a list of cues. Export it again.')
    return _spans(file_name, cues, fps)


def read_xml(file_name: str, data: bytes, fps: float) -> Take:
    try:
        root = ElementTree.fromstring(data, ElementTree.XMLParser(target=_WithoutEntities()))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise RigError(f"It is not valid XML: {error}. Correct it, or export it again.") from error
    if root.find("{*}mouthCues") is None:
        raise RigError('It has no "mouthCues". Choose an XML file from Rhubarb Lip Sync.')
    cues = root.iterfind("{*}mouthCues/{*}mouthCue")
    return _spans(file_name, (cue.attrib | {"value": cue.text or ""} for cue in cues), fps)


class _WithoutEntities(ElementTree.TreeBuilder):
    def doctype(self, *_declared: str | None) -> None:
        raise RigError("It has a DOCTYPE, which can expand without limit and which Rhubarb never writes. Delete that.")


def _spans(file_name: str, spans: Iterable[Mapping[str, Any]], fps: float) -> Take:
    cues: list[Cue] = []
    for number, span in enumerate(spans, 1):
        start, end = (number_in(str(span.get(edge))) for edge in ("start", "end"))
        if not start <= end:
            raise RigError(f"Cue {number} needs a start and a later end, in seconds. Correct or delete it.")
        if cues and start < cues[-1].start + _TOUCHING:
            cues.pop()  # there is no pause
        cues += [Cue(start, str(span.get("value", "")), f"Cue {number}"), Cue(end, REST, f"Cue {number}")]
    return lip_sync(file_name, cues, fps)
