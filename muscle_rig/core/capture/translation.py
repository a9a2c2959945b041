"""A take in another program's words, such as mouth shapes or action units, as weights of the keys that a face has."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import RigError
from .matching import match_keys, spelling
from .mouth_shapes import MOUTH_SHAPES, arkit_recipes, viseme_recipes
from .take import Take

_SIDES = ("Left", "Right")
_SIDED = re.compile(r"^(.*?)(Left|Right)?$")


def translated(take: Take, keys: Sequence[str]) -> Take:
    """A channel moves the key of its own name or, failing that, the keys of its recipe. It never moves both."""
    if not take.vocabulary:
        return take
    shapes = viseme_recipes(keys) or {shape: _on_keys(recipe, keys) for shape, recipe in arkit_recipes().items()}
    if take.vocabulary == MOUTH_SHAPES:
        if not any(shapes.values()):
            raise RigError(
                f'"{take.file_name}" is lip sync, but no keys are named as visemes (viseme_aa, or A, I, U, E and O) '
                "or as ARKit's (jawOpen). Rename the mouth's keys, or Transfer some."
            )
        return _mixed(take, [shapes[name] for name in take.names])
    known = {spelling(name): recipe for name, recipe in (_data()["shared"] | _data()[take.vocabulary]).items()}
    recipes = _namesakes(take.names, keys)
    for column, name in enumerate(take.names):
        if not recipes[column] and (recipe := known.get(spelling(name))):
            recipes[column] = shapes[recipe] if isinstance(recipe, str) else _on_keys(recipe, keys)
    return _mixed(take, recipes)


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("vocabularies.toml").read_text("utf-8"))


def _namesakes(names: Sequence[str], keys: Sequence[str]) -> list[dict[str, float]]:
    recipes: list[dict[str, float]] = [{} for _ in names]
    for key, columns in match_keys(names, keys).items():
        for column in columns:
            recipes[column][key] = 1 / len(columns)
    return recipes


def _on_keys(recipe: Mapping[str, float], keys: Sequence[str]) -> dict[str, float]:
    """From ARKit's names to the face's."""
    weights: dict[str, float] = {}
    for name, weight in recipe.items():
        stem, side = _SIDED.findall(name)[0]
        for other in (stem, *_data()["other_names"].get(stem, ())):
            if found := match_keys([other + each for each in _SIDES], keys):
                shares = np.array([side in ("", each) for each in _SIDES])
                for key, columns in found.items():
                    weights[key] = weights.get(key, 0) + weight * shares[columns].mean()
                break
    return weights


def _mixed(take: Take, recipes: Sequence[Mapping[str, float]]) -> Take:
    """A column for each key. A channel that moves but has no key stays, to be reported or used as an angle."""
    names = list(dict.fromkeys(key for recipe in recipes for key in recipe))
    matrix = np.array([[recipe.get(key, 0) for key in names] for recipe in recipes])
    peaks = np.abs(take.values).max(axis=0)
    # Two ways of shutting an eye do not shut it twice, but a file may overshoot by itself.
    values = np.minimum(take.values @ matrix, np.max(peaks[:, None] * (matrix > 0), axis=0, initial=1))
    is_speech = take.vocabulary == MOUTH_SHAPES
    kept = [column for column, recipe in enumerate(recipes) if peaks[column] and not recipe and not is_speech]
    return replace(take, names=names + [take.names[c] for c in kept], values=np.c_[values, take.values[:, kept]])
