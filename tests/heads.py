"""Faces to test with, in metres, Z up, -Y front. They are cached, so never write to their arrays."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

from muscle_rig.core.face.model import Face
from procedural.keys import jaw_opening, skin_keys
from procedural.loose_parts import eyeballs, lower_teeth, upper_teeth
from procedural.skin import skin

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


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
    return _face(neutral / 1000, triangles, np.array(list(keys.values())) / 1000, keys)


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
    if seed == 0:
        return _packed_face("ict", 0.01)
    modes = _upright(_packed("ict")["identity_deltas"]) * 0.01
    amounts = np.random.default_rng(seed).normal(size=len(modes)).clip(-1.5, 1.5)
    return replace(ict(0), neutral=ict(0).neutral + np.tensordot(amounts, modes, 1))


@cache
def makehuman():
    """MakeHuman's whole body, with 52 ARKit keys and 15 visemes."""
    return _packed_face("makehuman", 1.0)


def add_object(face, name="Face"):
    """Link the face into the scene as the active and only selected object, with all keys at 0."""
    # Imported here so that the core's tests run without Blender.
    from sample_scenes.objects import add_keyed_object

    keys = {key_name: face.key(index) for index, key_name in enumerate(face.key_names)}
    return add_keyed_object(name, face.neutral, face.triangles.tolist(), keys)


def _packed(name):
    path = DATA / name / f"{name}.npz"
    if not path.exists():
        pytest.skip(f"The {name} face is not part of this repository, and {path} is absent")
    return np.load(path)


def _packed_face(name, metres_per_unit):
    packed = _packed(name)
    polygons = np.split(packed["face_vertices"], np.cumsum(packed["face_sizes"])[:-1])
    triangles = np.array([(p[0], p[i], p[i + 1]) for p in polygons for i in range(1, len(p) - 1)])
    neutral, keys = (_upright(packed[array]) * metres_per_unit for array in ("vertices", "shape_deltas"))
    return _face(neutral, triangles, keys, packed["shape_names"])


def _upright(points):
    return points[..., [0, 2, 1]].astype(np.float64) * (1, -1, 1)


def _face(neutral, triangles, keys, key_names):
    return Face(
        neutral=neutral,
        triangles=triangles.astype(np.int64),
        keys=csr_array(keys.reshape(len(keys), -1).astype(np.float32)),
        key_names=tuple(map(str, key_names)),
        skin_weights=csr_array((len(neutral), 0)),
        bone_names=(),
    )
