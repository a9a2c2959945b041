"""The simulated face as a differentiable function of its controls, without Blender. See docs/derivatives.md."""

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.spatial.transform import Rotation

from .core.anatomy import rig as rigs
from .core.arrays import Floats
from .core.errors import RigError
from .core.face.model import Face
from .core.face.pose import Pose
from .core.face.validation import NoFaceError
from .core.geometry.alignment import similarity, transformed
from .core.physics.derivatives.models import PoseDerivatives
from .core.physics.derivatives.simulated import SimulatedFace
from .core.physics.settings import PRESETS
from .core.progress import finish
from .core.registration.confidence import SURE
from .core.registration.surveying import survey_face
from .core.worker import jobs

__all__ = ["DifferentiableFace", "Equilibrium", "RigError"]


class DifferentiableFace:
    """Builds a rig. Its controls are the K keys' weights, then six for the jaw if `jaw_weights` are given."""

    def __init__(
        self,
        neutral: ArrayLike,
        triangles: ArrayLike,
        keys: ArrayLike,
        *,
        jaw_weights: ArrayLike | None = None,
        jaw_pivot: ArrayLike = (0, 0, 0),
        quality: str = "NORMAL",
        preset: str = "DEFAULT",
        contact: bool = True,
        tolerance: float = 1e-3,
    ) -> None:
        """neutral: (V, 3), in any unit and frame. triangles: (T, 3). keys: displacements, (K, V, 3).

        jaw_weights: skin weights, (V,). tolerance: mm on a life-size head.
        """
        for name, choice, choices in ("quality", quality, rigs.TET_COUNTS), ("preset", preset, PRESETS):
            if choice not in choices:
                raise RigError(f"There is no {name} {choice!r}. Choose one of {', '.join(choices)}.")
        if not tolerance > 0:
            raise RigError("The tolerance must be more than 0.")
        face = _face(neutral, triangles, keys, jaw_weights)
        self._pivot = _checked("jaw_pivot", jaw_pivot, (3,))
        if (survey := survey_face(face)).confidence < SURE:
            raise NoFaceError("its eyes and mouth could not be told for sure")
        self._rig = finish(rigs.build(survey, quality))
        settings = replace(PRESETS[preset], contact=contact, tolerance=tolerance)
        self._model = SimulatedFace(self._rig, finish(jobs.precompute(self._rig, None, None, False))[1], settings)
        self.control_count = len(face.key_names) + 6 * len(face.bone_names)
        self.muscle_names = tuple(self._rig.muscles.names)
        self.doubts = self._rig.survey.doubts

    def at(self, controls: ArrayLike) -> "Equilibrium":
        """The jaw's controls are a rotation vector about its pivot, in radians, and then a shift."""
        checked, count = _checked("controls", controls, (self.control_count,)), len(self._rig.survey.face.key_names)
        pose = Pose(checked[:count], self._bones(checked[count:]), np.zeros(len(self.muscle_names)))
        derivatives = PoseDerivatives(np.eye(len(checked), count), np.zeros((len(checked), *pose.bones.shape)))
        for row, step in enumerate(1e-5 * np.eye(len(checked) - count), count):
            derivatives.bones[row] = (self._bones(checked[count:] + step) - self._bones(checked[count:] - step)) / 2e-5
        return Equilibrium(self._model, pose, derivatives)

    def _bones(self, jaw: Floats) -> Floats:
        if not len(jaw):
            return np.zeros((0, 3, 4))
        frame = self._rig.survey.to_canonical
        motion = similarity(Rotation.from_rotvec(jaw[:3]).as_matrix(), self._pivot, self._pivot + jaw[3:])
        return (frame @ motion @ np.linalg.inv(frame))[None, :3]


class Equilibrium:
    """What `DifferentiableFace.at` returns. All its derivatives share one matrix, made when first needed."""

    def __init__(self, model: SimulatedFace, pose: Pose, derivatives: PoseDerivatives) -> None:
        self._posed, self._derivatives, self._welded = model.at(pose), derivatives, model.rig.survey.welded
        self._frame = np.linalg.inv(model.rig.survey.to_canonical)
        self.positions = transformed(self._frame, self._posed.positions[self._welded])
        self.activations = self._posed.solution.activations
        self.converged = self._posed.solution.converged

    @property
    def derivatives_converged(self) -> bool:
        """Whether the last `jacobian` or `vjp` was solved for to its tolerance. If not, it gave a RuntimeWarning."""
        return self._posed.derivatives_converged

    def jacobian(self) -> Floats:
        """The derivatives of the positions by the controls, (D, V, 3)."""
        return self._warned(self._posed.jacobian(self._derivatives))[:, self._welded] @ self._frame[:3, :3].T

    def vjp(self, by_positions: ArrayLike) -> Floats:
        """A loss's derivatives by the controls, (D,), from those by the positions, (V, 3), with one solve."""
        checked, summed = _checked("by_positions", by_positions, self.positions.shape), 0 * self._posed.positions
        np.add.at(summed, self._welded, checked @ self._frame[:3, :3])
        return self._warned(self._posed.gradient(summed, self._derivatives))

    def _warned(self, derivatives: Floats) -> Floats:
        if not self.derivatives_converged:
            message = "The derivatives did not converge in this pose, and may be wrong. Try a less extreme one."
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        return derivatives


def _face(neutral: ArrayLike, triangles: ArrayLike, keys: ArrayLike, jaw_weights: ArrayLike | None) -> Face:
    points = _checked("neutral", neutral, (*np.shape(neutral)[:1], 3))
    corners = _checked("triangles", triangles, (*np.shape(triangles)[:1], 3)).astype(np.int64)
    if ((corners < 0) | (corners >= len(points))).any():
        raise RigError(f"triangles must number the vertices from 0 to {len(points) - 1}.")
    displacements = _checked("keys", keys, (*np.shape(keys)[:1], *points.shape)).reshape(-1, points.size)
    bones = {} if jaw_weights is None else {"jaw": _checked("jaw_weights", jaw_weights, (len(points),))}
    return Face(
        neutral=points,
        triangles=corners,
        keys=csr_array(displacements.astype(np.float32)),
        key_names=tuple(map(str, range(len(displacements)))),
        skin_weights=csr_array(np.reshape([*bones.values()], (-1, len(points))).T),
        bone_names=tuple(bones),
    )


def _checked(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    array = np.array(values, float)
    if array.shape != shape or not np.isfinite(array).all():
        raise RigError(f"{name} must be finite numbers of shape {shape}; its shape is {array.shape}.")
    return array
