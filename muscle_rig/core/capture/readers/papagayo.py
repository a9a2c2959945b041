"""Papagayo's project: voices of phrases of words of phonemes, each list after its length. Frames count from 0."""

from collections.abc import Iterator, Sequence

from ...errors import RigError
from ..mouth_shapes import REST
from ..take import Take
from .cues import Cue, lip_sync

SIGNATURE = "lipsync version"
_PAUSE = 0.1  # seconds between words, within which the mouth does not go back to rest


class _Lines:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines, self.number = lines, 0

    def text(self) -> str:
        if self.number == len(self._lines):
            raise RigError(f"It ends early, at line {self.number}. Save it again from Papagayo.")
        self.number += 1
        return self._lines[self.number - 1].strip()

    def fields(self) -> list[str]:
        """Of the next line that is not empty."""
        while not (fields := self.text().split()):
            pass
        return fields

    def whole(self) -> int:
        [field] = self.fields()
        return int(field)


def read(file_name: str, text: Sequence[str], fps: float) -> Take:
    lines = _Lines(text)
    try:
        lines.fields(), lines.text()  # the signature and the sound
        if (rate := lines.whole()) <= 0:
            raise ValueError
        end = lines.whole() / rate
        voices = [_voice(lines, rate) for _ in range(lines.whole())]
    except (ValueError, OverflowError) as error:
        found = text[lines.number - 1].strip()[:30]
        raise RigError(f'Line {lines.number} has "{found}", which does not belong there. Save it again.') from error
    if not (voices := [(name, cues) for name, cues in voices if cues]):
        raise RigError("It has no phonemes. Break the text down in Papagayo, and save it again.")
    (name, cues), *others = voices
    doubt = f'Of {len(voices)} voices, "{name}" was imported. For another, export it from Papagayo as a .dat file.'
    return lip_sync(file_name, [*cues, Cue(max(end, cues[-1].start), REST, "")], fps, [doubt] if others else [])


def _voice(lines: _Lines, rate: int) -> tuple[str, list[Cue]]:
    name, _ = lines.text(), lines.text()
    words = sorted(word for _ in range(lines.whole()) for word in _phrase(lines, rate))
    cues = []
    for (*phonemes, rest), following in zip(words, [*words[1:], None]):
        cues += phonemes + [rest] * (following is None or following[0].start - rest.start > _PAUSE)
    return name, sorted(cues, key=lambda cue: cue.start)


def _phrase(lines: _Lines, rate: int) -> Iterator[list[Cue]]:
    """Each word's phonemes, and the rest after its last frame."""
    lines.text(), lines.whole(), lines.whole()  # its text, start and end
    for _ in range(lines.whole()):
        _start, end, count = map(int, lines.fields()[-3:])
        if phonemes := [_phoneme(lines, rate) for _ in range(count)]:
            yield [*phonemes, Cue(max((end + 1) / rate, phonemes[-1].start + 1 / rate), REST, "")]


def _phoneme(lines: _Lines, rate: int) -> Cue:
    frame, label = lines.fields()
    return Cue(int(frame) / rate, label, f"Line {lines.number}")
