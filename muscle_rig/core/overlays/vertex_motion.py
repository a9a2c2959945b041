"""A few of a face's vertices in any pose, at no cost for the others."""

from dataclasses import replace

from ..arrays import Floats, Ints
from ..face.model import Face
from ..face.pose import Pose


class VertexMotion:
    def __init__(self, face: Face, vertices: Ints) -> None:
        self.rest = face.neutral[vertices]
        self._part = replace(
            face, neutral=self.rest, keys=face.keys_of(vertices), skin_weights=face.skin_weights[vertices]
        )

    def positions(self, pose: Pose) -> Floats:
        return self._part.positions(pose.weights, pose.bones)
