"""The two networks of MediaPipe's Face Landmarker, run by LiteRT: one finds faces, one marks the points of a face."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from scipy.special import expit

from ..arrays import Floats
from ..errors import RigError

POINT_COUNT = 478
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
        remedy = "Choose MediaPipe's face_landmarker.task; the manual says where to get it."
        if not path.is_file():
            raise RigError(f'There is no landmark model at "{path}". {remedy}')
        try:
            with ZipFile(path) as bundle:
                self._finder = _Network(bundle, "face_detector.tflite")
                self._marker = _Network(bundle, "face_landmarks_detector.tflite")
            self._boxes = self._finder.output((1, len(_ANCHORS), 16))
            self._scores = self._finder.output((1, len(_ANCHORS), 1))
            self._points = self._marker.output((1, 1, 1, 3 * POINT_COUNT))
            self._presence = self._marker.output((1, 1, 1, 1))
        except (OSError, BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError):
            raise RigError(f'"{path.name}" is not a face landmark model, or is damaged. {remedy}') from None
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
        points, presence = self._marker.run(square, self._points, self._presence)
        return points.reshape(-1, 3)[:, :2] / self.marker_size if presence[0] > least_odds else None


class _Network:
    def __init__(self, bundle: ZipFile, name: str) -> None:
        if bundle.getinfo(name).file_size > _MOST_BYTES:
            raise ValueError(name)
        self._interpreter = _interpreter_class()(model_content=bundle.read(name))
        self._interpreter.allocate_tensors()
        [self._input] = self._interpreter.get_input_details()
        _, self.size, width, channels = self._input["shape"].tolist()
        if (width, channels, self._input["dtype"]) != (self.size, 3, np.float32):
            raise ValueError(name)

    def output(self, shape: tuple[int, ...]) -> int:
        """Releases of the model name their outputs differently."""
        return {tuple(out["shape"]): out["index"] for out in self._interpreter.get_output_details()[::-1]}[shape]

    def run(self, square: Floats, *outputs: int) -> list[Floats]:
        self._interpreter.set_tensor(self._input["index"], square[None].astype(np.float32))
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output).ravel() for output in outputs]


def _interpreter_class() -> Any:
    """Imported late: all else works where LiteRT does not."""
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError as error:
        raise RigError(f"LiteRT, which runs the model, did not load ({error}). Draw or import the curves.") from None
    return Interpreter
