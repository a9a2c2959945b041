"""The names of an export's files, and the parts of NAME.engine.json. docs/engines.md describes both."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..bake.rules import Rule
from ..skin.regions import LAYERS
from .masks import Masks
from .pictures import CHANNELS
from .unwrapping import Sheet

FORMAT, VERSION = "muscle_rig_engine", 1
_PLAYER = Path(__file__).with_name("player")

Json = dict[str, Any]


def manifest_path(model: Path) -> Path:
    return model.with_suffix(".engine.json")


def copy_player(model: Path) -> None:
    """The page finds the manifest by its own name, so no text of the artist's gets into it."""
    shutil.copyfile(_PLAYER / "muscle_rig_player.js", model.with_name("muscle_rig_player.js"))
    shutil.copyfile(_PLAYER / "player.html", model.with_suffix(".player.html"))


def corrective_entry(name: str, rule: Rule) -> Json:
    return {"key": name, "factors": [*map(_sum, rule.offsets, rule.weights)]}


def mask_entries(masks: Masks, regions: Ints, region_names: list[str]) -> list[Json]:
    """regions: (V, L), or -1."""
    entries = []
    for number, layer in enumerate(masks.layers.tolist()):
        picture, channel = divmod(number, CHANNELS)
        region = np.bincount(regions[:, layer] + 1, masks.values[:, number] ** 2)[1:].argmax()
        place = {"region": region_names[region], "layer": layer, "picture": picture, "channel": channel}
        rule = _sum(masks.offsets[number], masks.coefficients[:, number])
        entries.append(place | {"strength": float(masks.strengths[number])} | rule)
    return entries


def tile_entries(prefix: str, sheet: Sheet, masks: Masks) -> list[Json]:
    def names(kind: str, count: int, udim: int | None) -> list[str]:
        return [f"{prefix}{kind}_{number}{f'.{udim}' if udim else ''}.png" for number in range(count)]

    pictures = -(-len(masks.layers) // CHANNELS)
    return [
        {"udim": udim, "normal_maps": names("wrinkles", LAYERS, udim), "masks": names("masks", pictures, udim)}
        for udim in sheet.tiles
    ]


def _sum(offset: float, weights: Floats) -> Json:
    return {"offset": float(offset), "terms": [[int(i), float(weights[i])] for i in np.flatnonzero(weights)]}
