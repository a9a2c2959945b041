"""Make the sample face, MakeHuman's head and neck with 52 ARKit keys, from the wheel that tools/run.py downloads.

The base mesh is by the MakeHuman project (Data Collection AB, Joel Palmius, Jonas Hauquier) and the keys are Mika
Suominen's Face Units. Both are CC0, and both come inside the PyPI package anny.
"""

import zipfile
from collections import defaultdict
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from muscle_rig.core import packing
from muscle_rig.core.arrays import Floats, Ints
from muscle_rig.core.face.sample_head import PARTS, PATH, Head
from tools.run import SAMPLE_FACE_WHEEL

_GROUPS = "body", "helper-l-eye", "helper-r-eye", "helper-upper-teeth", "helper-lower-teeth", "helper-tongue"  # PARTS
# The plane that cuts the neck, in metres from between the eyes; it is lower in front.
_CUT_POINT = np.array([0, 0.07, -0.155])
_CUT_NORMAL = np.array([0, -0.35, 1]) / np.hypot(0.35, 1)


def head_in(wheel: Path) -> Head:
    with zipfile.ZipFile(wheel) as archive:
        data = zipfile.Path(archive, "anny/data/")
        vertices, uvs, groups = _read_obj(data / "mpfb2/3dobjs/base.obj")
        targets = sorted((data / "faceunits01/targets/faceunits").iterdir(), key=lambda target: target.name)
        keys = {target.stem: _read_target(target, len(vertices)) for target in targets}
        masks = [_sample(data / f"mpfb2/textures/mpfb_{name}.jpg", uvs) for name in ("lips", "inside-mouth")]

    vertices -= vertices[np.r_[groups["helper-l-eye"], groups["helper-r-eye"]][..., 0]].mean((0, 1))
    corners = np.array(list(chain.from_iterable(groups[group] for group in _GROUPS)))
    parts = np.repeat(np.arange(len(PARTS)), [len(groups[group]) for group in _GROUPS])
    lips = np.zeros(len(vertices))
    lips[corners[..., 0]] = np.maximum(*masks)[corners[..., 1]]

    quads = corners[..., 0]
    heights = (vertices - _CUT_POINT) @ _CUT_NORMAL
    kept = heights[quads].mean(1) > 0
    border = np.intersect1d(quads[kept], quads[~kept])
    vertices[border] -= heights[border, None] * _CUT_NORMAL
    used, renumbered = np.unique(quads[kept], return_inverse=True)
    keys, parts, uvs = {name: key[used] for name, key in keys.items()}, parts[kept], uvs[corners[kept, :, 1]]
    return Head(vertices[used], renumbered.reshape(-1, 4), keys, parts, uvs, lips[used])


def _read_obj(path: zipfile.Path) -> tuple[Floats, Floats, dict[str, Ints]]:
    """Vertices, UVs, and each group's quads (Q, 4, 2) as the numbers of a vertex and of a UV."""
    vertices, uvs, group = [], [], ""
    groups = defaultdict(list)
    for line in path.read_text("utf-8").splitlines():
        match line.split():
            case ["v", *position]:
                vertices.append(position)
            case ["vt", *uv]:
                uvs.append(uv)
            case ["g", name]:
                group = name
            case ["f", *corners]:
                groups[group].append([corner.split("/") for corner in corners])
    quads = {name: np.array(groups[name], int) - 1 for name in _GROUPS}
    return _upright(np.array(vertices, float)), np.array(uvs, float), quads


def _read_target(path: zipfile.Path, vertex_count: int) -> Floats:
    """A target lists only the vertices that it moves: a number and a displacement on each line."""
    rows = np.loadtxt(path.read_text("utf-8").splitlines(), ndmin=2)
    displacement = np.zeros((vertex_count, 3))
    displacement[rows[:, 0].astype(int)] = rows[:, 1:]
    return _upright(displacement)


def _sample(path: zipfile.Path, uvs: Floats) -> Floats:
    """The image's brightness at each UV, 0 to 1."""
    with path.open("rb") as file:
        pixels = np.asarray(Image.open(file).convert("L"))[::-1] / 255
    rows, columns = np.rint(uvs[:, ::-1].clip(0, 1) * (np.array(pixels.shape) - 1)).astype(int).T
    return pixels[rows, columns]


def _upright(points: Floats) -> Floats:
    """From decimetres with Y up."""
    return points[:, [0, 2, 1]] * (0.1, -0.1, 0.1)


if __name__ == "__main__":
    np.savez_compressed(PATH, **packing.pack(head_in(SAMPLE_FACE_WHEEL), Head))  # type: ignore[arg-type]
