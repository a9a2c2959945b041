"""The faces and takes in ../shared/data, which are not part of this repository. Metres, Z up, -Y front."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from muscle_rig.core.arrays import Floats, Ints
from muscle_rig.core.capture.matching import match_keys
from muscle_rig.core.capture.take import read_take
from muscle_rig.core.capture.timing import LIVE_LINK_RATE
from muscle_rig.core.face.model import Face
from muscle_rig.core.progress import finish

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TAKES = {"range of motion": "alex_rom_3.csv", "speech": "MySlate_3_Jason_Millers_iPhone.csv"}


def ict(seed: int = 0) -> Face:
    """The mean ICT face for seed 0; another person with the same keys for any other seed."""
    face = _packed_face("ict", 0.01)
    modes = _upright(np.load(DATA / "ict" / "ict.npz")["identity_deltas"]) * 0.01
    amounts = np.random.default_rng(seed).normal(size=len(modes)).clip(-1.5, 1.5) * bool(seed)
    return replace(face, neutral=face.neutral + np.tensordot(amounts, modes, 1))


def makehuman() -> Face:
    """MakeHuman's whole body, with 52 ARKit keys and 15 visemes."""
    return _packed_face("makehuman", 1.0)


def take(name: str, key_names: tuple[str, ...]) -> Floats:
    """The weights in each row where the face was tracked, (F, K)."""
    rows = finish(read_take(DATA / "livelink_csv" / TAKES[name], LIVE_LINK_RATE))
    matches, still = match_keys(rows.names, key_names), np.zeros(len(rows.seconds))
    return np.transpose([rows.channel(matches[key]) if key in matches else still for key in key_names])


def keyed_face(neutral: Floats, triangles: Ints, keys: Floats, key_names: Iterable[str]) -> Face:
    """keys: (K, V, 3)."""
    return Face(
        neutral=neutral,
        triangles=triangles.astype(np.int64),
        keys=csr_array(keys.reshape(len(keys), -1).astype(np.float32)),
        key_names=tuple(map(str, key_names)),
        skin_weights=csr_array((len(neutral), 0)),
        bone_names=(),
    )


def polygons(name: str) -> list[list[int]]:
    packed = np.load(DATA / name / f"{name}.npz")
    return [corners.tolist() for corners in np.split(packed["face_vertices"], np.cumsum(packed["face_sizes"])[:-1])]


def _packed_face(name: str, metres_per_unit: float) -> Face:
    packed = np.load(DATA / name / f"{name}.npz")
    triangles = np.array([(p[0], p[i], p[i + 1]) for p in polygons(name) for i in range(1, len(p) - 1)])
    neutral, keys = (_upright(packed[array]) * metres_per_unit for array in ("vertices", "shape_deltas"))
    return keyed_face(neutral, triangles, keys, packed["shape_names"])


def _upright(points: Floats) -> Floats:
    return points[..., [0, 2, 1]].astype(np.float64) * (1, -1, 1)
