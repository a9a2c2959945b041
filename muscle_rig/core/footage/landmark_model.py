"""MediaPipe's Face Landmarker, run by LiteRT: one network finds faces, one marks their points, one scores these."""

import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from scipy.special import expit

from ..arrays import Floats
from ..errors import RigError
from ..files import check_readable
from .landmarks import FEATURES, MESH_COUNT, POINT_COUNT, SCORE_NAMES, SCORED

_REMEDY = "Press Get Landmark Model, or choose MediaPipe's face_landmarker.task."
# In the protocol buffer of the average face: x, y, z, u and v of each vertex, each a tag and a float.
_VERTEX_BUFFER = re.compile(rb"(?:\x1d.{4}){%d}" % (5 * MESH_COUNT), re.DOTALL)
_MOST_BYTES = 50_000_000
_ANCHORS = np.concatenate(
    [
        np.repeat((np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) / cells, each, axis=0)
        for cells, each in ((16, 2), (8, 6))
    ]
)


@dataclass(frozen=True)
class Sighting:
    """In shares of the square that was searched."""

    score: float
    centre: Floats  # (2,)
    side: float
    across: Floats  # (2,), from the character's right eye to the left


class LandmarkModel:
    """Squares are sRGB, from 0 to 1, top row first."""

    def __init__(self, path: Path) -> None:
        with _opened(path, "a face landmark model") as bundle:
            self._finder = _Network(bundle, "face_detector.tflite")
            self._marker = _Network(bundle, "face_landmarks_detector.tflite")
            self._boxes = self._finder.output((1, len(_ANCHORS), 16))
            self._scores = self._finder.output((1, len(_ANCHORS), 1))
            self._points = self._marker.output((1, 1, 1, 3 * POINT_COUNT))
            self._presence = self._marker.output((1, 1, 1, 1))
        self.finder_size, self.marker_size = self._finder.size, self._marker.size

    def find(self, square: Floats) -> list[Sighting]:
        """Several for each face."""
        boxes, scores = self._finder.run(2 * square - 1, self._boxes, self._scores)
        boxes, scores = boxes.reshape(-1, 8, 2) / self.finder_size, expit(scores)
        return [
            Sighting(scores[i], _ANCHORS[i] + boxes[i, 0], boxes[i, 1].max(), boxes[i, 3] - boxes[i, 2])
            for i in np.flatnonzero(scores > 0.5)
        ]

    def mark(self, square: Floats, least_odds: float) -> Floats | None:
        """The points, (478, 2), in shares of a square that an upright face fills by two thirds.

        None unless the log odds of a face being there exceed the least.
        """
        points, odds = self.mark_in_depth(square)
        return points[:, :2] if odds > least_odds else None

    def mark_in_depth(self, square: Floats) -> tuple[Floats, float]:
        """Likewise, (478, 3), with their depths away from the camera; and the log odds."""
        points, presence = self._marker.run(square, self._points, self._presence)
        return points.reshape(-1, 3) / self.marker_size, float(presence[0])


class ExpressionModel:
    """What the same file knows of faces in general."""

    def __init__(self, path: Path) -> None:
        with _opened(path, "a face landmark model with blendshapes") as bundle:
            self._scorer = _Network(bundle, "face_blendshapes.tflite")
            self._scores = self._scorer.output((1 + len(SCORE_NAMES),))
            [buffer] = _VERTEX_BUFFER.findall(_read(bundle, "geometry_pipeline_metadata_landmarks.binarypb"))
        x, up, front = 10 * np.frombuffer(buffer, "u1, <f4")["f1"].reshape(-1, 5).T[:3].astype(float)
        corners = np.c_[x, -front, up][[FEATURES["eye_outer.R"], FEATURES["eye_outer.L"]]]
        self.average_face = np.c_[x, -front, up] - corners.mean(0)  # (468, 3), canonical

    def scores(self, pixels: Floats) -> Floats:
        """One for each of `SCORE_NAMES`, from the points, (478, 2)."""
        return self._scorer.run(pixels[SCORED], self._scores)[0][1:]


@contextmanager
def _opened(path: Path, what: str) -> Iterator[ZipFile]:
    if not path.is_file():
        raise RigError(f'There is no landmark model at "{path}". {_REMEDY}')
    check_readable(path)
    try:
        with ZipFile(path) as bundle:
            yield bundle
    except (OSError, BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError):
        raise RigError(f'"{path.name}" is not {what}, or is damaged. {_REMEDY}') from None


def _read(bundle: ZipFile, name: str) -> bytes:
    if bundle.getinfo(name).file_size > _MOST_BYTES:
        raise ValueError(name)
    return bundle.read(name)


class _Network:
    def __init__(self, bundle: ZipFile, name: str) -> None:
        self._interpreter = _interpreter_class()(model_content=_read(bundle, name))
        self._interpreter.allocate_tensors()
        [self._input] = self._interpreter.get_input_details()
        _, self.size, *rest = self._input["shape"].tolist()
        if rest not in ([self.size, 3], [2]) or self._input["dtype"] != np.float32:
            raise ValueError(name)

    def output(self, shape: tuple[int, ...]) -> int:
        """Releases of the model name their outputs differently."""
        return {tuple(out["shape"]): out["index"] for out in self._interpreter.get_output_details()[::-1]}[shape]

    def run(self, square: Floats, *outputs: int) -> list[Floats]:
        self._interpreter.set_tensor(self._input["index"], square[None].astype(np.float32))
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output).ravel() for output in outputs]


def _interpreter_class() -> Any:
    """Imported late, and so only in a worker: in the old C++ runtime of Blender on Windows, it crashes."""
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError as error:
        if sys.platform == "darwin":
            raise RigError(
                f"LiteRT, which runs the model, did not load ({error}). It needs Apple silicon and macOS 15.2. "
                "Do this step on another computer."
            ) from None
        lacking = "Microsoft's latest Visual C++ Redistributable" if sys.platform == "win32" else "the add-on again"
        raise RigError(f"LiteRT, which runs the model, did not load ({error}). Install {lacking}.") from None
    return Interpreter
