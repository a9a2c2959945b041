"""The anatomy of an average adult, read from template.toml, which explains its fields."""

import tomllib
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats
from ..face.feature_points import NAMES, REFERENCE

SIDES = {".R": np.array([-1.0, 1, 1]), ".L": np.ones(3)}


class Holder(IntEnum):
    """What an end of a muscle moves with. The numbers are part of the stored format."""

    SKIN = 0
    CRANIUM = 1
    JAW = 2


@dataclass(frozen=True)
class MuscleTemplate:
    name: str
    path: Floats  # (P, 3)
    ends: tuple[Holder, ...]
    depth: float
    width: float
    thickness: float
    shortening: float
    sink: float
    on_skin: bool = True  # the centre line lies at `depth` under the path; otherwise it is the path


@dataclass(frozen=True)
class Attachment:
    site: Floats  # (3,), on the skin
    radius: float
    holder: Holder


@dataclass(frozen=True)
class Template:
    """Both halves, in the canonical frame."""

    muscles: tuple[MuscleTemplate, ...]
    attachments: tuple[Attachment, ...]
    depth_sites: Floats  # (D, 3)
    depths: Floats  # (D,)
    cranium_rings: Floats  # (rings, points, 4)
    hollows: Floats  # (H, 5)
    jaw_rings: Floats  # (rings, points, 4)


@cache
def read_toml(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


def load_sites() -> dict[str, Floats]:
    """The named spots on the skin of the left half."""
    sites = {name.removesuffix(".L"): point for name, point in zip(NAMES, REFERENCE, strict=True)}
    named = read_toml("template.toml")["sites"]
    return sites | {name: sites[feature] + offset for name, (feature, *offset) in named.items()}


def load_template() -> Template:
    data, sites = read_toml("template.toml"), load_sites()
    muscles = tuple(
        MuscleTemplate(
            name + side,
            np.array([sites[site] for site in muscle["path"]]) * mirror,
            tuple(Holder[end.upper()] for end in muscle["ends"]),
            muscle["depth"],
            muscle["size"][0],
            muscle["size"][1],
            muscle["shortening"],
            muscle.get("sink", 0.0),
        )
        for name, muscle in data["muscles"].items()
        for side, mirror in SIDES.items()
    )
    attachments = tuple(
        Attachment(sites[site] * mirror, radius, Holder[bone.upper()])
        for bone, radii in data["attachments"].items()
        for site, radius in radii.items()
        for mirror in SIDES.values()
    )
    flip = np.array([-1.0, 1, 1, 1])
    cranium, jaw = np.array(data["cranium"]["rings"], float), np.array(data["jaw"]["rings"], float)
    return Template(
        muscles,
        attachments,
        np.array([sites[site] * mirror for mirror in SIDES.values() for site in data["depths"]]),
        np.tile(np.array([*data["depths"].values()], float), 2),
        np.concatenate([cranium, cranium[:, -2:0:-1] * flip], axis=1),
        np.array(data["cranium"]["hollows"], float),
        np.concatenate([jaw[:0:-1] * flip, jaw]),
    )
