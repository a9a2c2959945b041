"""The mouth shapes of speech: what files call them, and which of a face's own keys make them."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

MOUTH_SHAPES = "mouth_shapes"  # the vocabulary of a take that has a column for each
REST, CLOSED = "rest", "MBP"
SHAPES = (REST, CLOSED, "FV", "TH", "D", "K", "CH", "S", "L", "R", "AA", "E", "I", "O", "U", "W")
_NEEDED, _FEWEST = {"AA", "E", "O"}, 5  # fewer keys are no set of visemes
_PREFIXED = re.compile(
    r"(.*(?:mouth|mth|lips?|lipsync|visemes?|vis|phoneme|rhubarb|\bv(?=_)|[.:]))?[\s._-]*([^\s._-]+)"
)


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("mouth_shapes.toml").read_text("utf-8"))


def alphabets() -> list[dict[str, str]]:
    """For each that a file may use, the shape of each label, in lower case."""
    return [
        {label: shape for shape, labels in alphabet.items() for label in labels.lower().split()}
        for alphabet in _data()["files"].values()
    ]


def arkit_recipes() -> dict[str, dict[str, float]]:
    return _data()["arkit"]


def viseme_recipes(keys: Sequence[str]) -> dict[str, dict[str, float]]:
    """For each shape, the weights of keys from the fullest set of visemes among these. Empty if there is none."""
    by_prefix: dict[str | None, dict[str, str]] = defaultdict(dict)
    for key in keys:
        if match := _PREFIXED.fullmatch(normalize("NFKC", key).lower().strip()):
            by_prefix[match[1]].setdefault(match[2], key)
    sets = [
        {shape: named[label] for shape, labels in known.items() for label in labels.lower().split() if label in named}
        for known in _data()["faces"].values()
        for named in by_prefix.values()
    ]
    own = max((found for found in sets if len(found) >= _FEWEST and found.keys() >= _NEEDED), key=len, default=None)
    return {shape: _nearest(shape, own) for shape in SHAPES} if own else {}


def _nearest(shape: str, own: dict[str, str]) -> dict[str, float]:
    choices = {shape: 1} | _data()["stand_ins"].get(shape, {})
    return next(({own[other]: weight} for other, weight in choices.items() if other in own), {})
