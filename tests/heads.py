"""Faces to test with, in metres, Z up, -Y front. They are cached, so never write to their arrays."""

from functools import cache

import numpy as np
import pytest

from muscle_rig.core.registration.average_head import skin
from procedural.keys import jaw_opening, skin_keys
from procedural.loose_parts import eyeballs, lower_teeth, upper_teeth
from tools import shared_data
from tools.benchmarks.common import add_face

DATA = shared_data.DATA
add_object = add_face


@cache
def procedural_head():
    """An exactly symmetric head with a mouth bag, sockets, eyeballs, teeth and twelve ARKit-named keys.

    Times 1000, it lies in the canonical frame.
    """
    parts = _procedural_parts()
    where = procedural_part_vertices()
    neutral = np.vstack([points for points, _ in parts.values()])
    triangles = np.vstack([triangles + where[name][0] for name, (_, triangles) in parts.items()])
    keys = {}
    for name, displacement in skin_keys(neutral[where["skin"]]).items():
        keys[name] = np.zeros_like(neutral)
        keys[name][where["skin"]] = displacement
    keys["jawOpen"][where["lower_teeth"]] = jaw_opening(neutral[where["lower_teeth"]])
    return shared_data.keyed_face(neutral / 1000, triangles, np.array(list(keys.values())) / 1000, keys)


def procedural_part_vertices():
    """The vertex numbers of the procedural head's "skin", "eyes", "upper_teeth" and "lower_teeth"."""
    parts = _procedural_parts()
    ends = np.cumsum([len(points) for points, _ in parts.values()])
    return dict(zip(parts, np.split(np.arange(ends[-1]), ends[:-1])))


@cache
def _procedural_parts():
    return {"skin": skin(), "eyes": eyeballs(), "upper_teeth": upper_teeth(), "lower_teeth": lower_teeth()}


@cache
def ict(seed=0):
    """The mean ICT face for seed 0; another person with the same keys for any other seed."""
    _need("ict")
    return shared_data.ict(seed)


@cache
def makehuman():
    """MakeHuman's whole body, with 52 ARKit keys and 15 visemes."""
    _need("makehuman")
    return shared_data.makehuman()


def _need(name):
    if not (DATA / name).exists():
        pytest.skip(f"The {name} face is not part of this repository, and {DATA / name} is absent")
