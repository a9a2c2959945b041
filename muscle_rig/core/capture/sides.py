"""A take with its left and right exchanged."""

import re
from collections.abc import Collection
from dataclasses import replace
from unicodedata import normalize

import numpy as np

from .matching import spelling
from .mouth_shapes import MOUTH_SHAPES
from .take import Take

_SIDE = re.compile(r"(?i:left|(?<!\b[bf])right)|^[LlRr](?=[._ -])|(?<=[._ -])[LlRr]$|(?<=[a-z])[LR]$|[左右]")
_OTHER = {"left": "right", "l": "r", "左": "右"}
_OTHER |= {other: side for side, other in _OTHER.items()}
_WINK = re.compile("(ウィンク2?)(右?)")  # MMD names only the right one's side
_SIDEWAYS = re.compile(r"(head|eye)(yaw|roll)[lr]?")  # as spelled


def mirrored(take: Take) -> Take:
    if take.vocabulary == MOUTH_SHAPES:  # their L and R are sounds
        return take
    signs = [-1 if _SIDEWAYS.fullmatch(spelling(name)) else 1 for name in take.names]
    return exchanged(replace(take, values=take.values * signs), take.names)


def exchanged(take: Take, names: Collection[str]) -> Take:
    """Each of these columns has the values of its opposite. One that has none takes the opposite's name."""
    columns = {spelling(name): column for column, name in enumerate(take.names)}
    renamed, sources = list(take.names), np.arange(len(take.names))
    for column, name in enumerate(take.names):
        if name in names and (other := _opposite(name)) != name:
            if spelling(other) in columns:
                sources[column] = columns[spelling(other)]
            else:
                renamed[column] = other
    flaws = {column: take.flaws[source] for column, source in enumerate(sources.tolist()) if source in take.flaws}
    return replace(take, names=renamed, values=take.values[:, sources], flaws=flaws)


def _opposite(name: str) -> str:
    def other(side: re.Match[str]) -> str:
        word = _OTHER[side[0].lower()]
        return word.upper() if side[0].isupper() else word.title() if side[0].istitle() else word

    if wink := _WINK.fullmatch(normalize("NFKC", name)):
        return wink[1] + ("" if wink[2] else "右")
    return _SIDE.sub(other, name)
