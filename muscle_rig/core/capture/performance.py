"""A take as the artist wants it played: at the scene's rate, from the actor's neutral, and with gains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Floats
from ..errors import RigError
from .matching import find_column, spelling
from .sides import mirrored
from .take import Take

HEAD, LEFT_EYE, RIGHT_EYE = "Head", "LeftEye", "RightEye"
ANGLES = {part: [part + angle for angle in ("Pitch", "Yaw", "Roll")] for part in (HEAD, LEFT_EYE, RIGHT_EYE)}
_LARGEST_WEIGHT = 10  # Blender's own limit
_LEAST_TRAVEL = 0.2  # so that a channel which rests near 1 is not all noise


@dataclass(frozen=True)
class Performance:
    take: Take
    fps: float
    neutral: int | None  # the frame, counted from 0, at which the actor's face is at rest
    gain: float  # of every weight
    gains: Mapping[str, float]  # by the `spelling` of a column or a key
    percent: bool
    mirror: bool = False

    @cached_property
    def played(self) -> Take:
        """The take with the character's sides. Its columns are in the same order."""
        return mirrored(self.take) if self.mirror else self.take

    def weights(self, key: str, columns: Sequence[int]) -> Floats:
        """The key's value at each frame, (F,)."""
        return self.gain * np.mean([self._gain(key, column) * self._weights(column) for column in columns], axis=0)

    def angle_columns(self, part: str) -> list[int | None]:
        return [find_column(self.played.names, name) for name in ANGLES[part]]

    def rotations(self, part: str) -> Floats | None:
        """Of the head or an eye, in the canonical frame, (F, 3, 3). None if the take does not turn it."""
        angles = np.zeros((self.played.frame_count(self.fps), 3))
        for axis, column in enumerate(self.angle_columns(part)):
            if column is not None:
                values = self.played.resampled([column], self.fps)
                self._check(column, values, np.pi, "Angles must be in radians")
                rest = 0 if self.neutral is None else values[self.neutral]
                angles[:, axis] = (values - rest) * self._gain("", column)
        # Yaw and roll are toward the actor's right. Pitch is down for the eyes, but up for the head.
        signs = (-1 if part == HEAD else 1, -1, -1)
        return Rotation.from_euler("XZY", angles * signs).as_matrix() if angles.any() else None

    def _weights(self, column: int) -> Floats:
        values = self.played.resampled([column], self.fps) / (100 if self.percent and not self.take.vocabulary else 1)
        remedy = "Correct the file" if self.take.vocabulary else "If its weights run from 0 to 100, turn on Percent"
        self._check(column, values, _LARGEST_WEIGHT, remedy)
        if self.neutral is None:
            return values
        # 1 stays 1, so that a blink still closes the eye.
        return (values - values[self.neutral]) / max(1 - values[self.neutral], _LEAST_TRAVEL)

    def _gain(self, key: str, column: int) -> float:
        return float(
            np.prod([self.gains.get(word, 1) for word in {spelling(key), spelling(self.played.names[column])}])
        )

    def _check(self, column: int, values: Floats, limit: float, remedy: str) -> None:
        if (largest := np.abs(values).max()) > limit:
            raise RigError(
                f'"{self.played.names[column]}" reaches {largest:.4g} in "{self.played.file_name}". {remedy}.'
            )
