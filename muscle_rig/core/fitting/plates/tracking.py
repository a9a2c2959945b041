"""Fitting frame after frame: first the curves, then the shading."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...derivatives.models import FaceModel, PosedFace
from ...errors import RigError
from ..puppet import Puppet
from .calibration import PIXEL_SIZE, Calibration, Frame
from .curve_term import CurveTerm
from .estimate import LinearSkin, State, Term, refined
from .priors import Few, Near
from .shading_term import ShadingTerm, compare
from .view import View
from .window import cut_window

_CURVE_SPREAD = 0.5  # mm
_HEAD_SPREADS = np.array([0.3, 0.3, 1, 5, 0.5, 5])  # from one frame to the next; curves hardly show depth or nodding
_STALE = 4.0  # mm: when a vertex has moved this far from where the Jacobian was taken, it is taken anew
_SURPRISE = 0.3  # mm: if the face is further than this from its linear model, the fit goes on
_MOST_ROUNDS = 3
_LEAST_IN_PICTURE = 0.5


@dataclass(frozen=True)
class Options:
    solve_head: bool
    shading: bool


@dataclass(frozen=True)
class Fitted:
    values: Floats  # (C,), of the controls
    head: Floats  # (4, 4), as in `View`
    curve_error: float  # mm rms, of the curve that is worst met; NaN without curves
    shading_error: float  # the median difference, as a share of the face's brightness


class Tracker:
    """Each frame starts from the one before, and the model's Jacobian serves for as long as the pose stays near."""

    def __init__(self, model: FaceModel, calibration: Calibration, options: Options) -> None:
        self._model, self._calibration, self._options = model, calibration, options
        self._last: State | None = None
        self._slopes_taken_at = np.zeros(0)

    def fit(self, frame: Frame, puppet: Puppet) -> Fitted:
        """The head is that of the frame's view, unless it is to be solved."""
        calibration, options, controls = self._calibration, self._options, puppet.controls
        head = self._last.view.head if self._last else calibration.head
        view = replace(frame.view, head=head) if options.solve_head else frame.view
        if self._last:
            state = State(self._last.skin, self._last.amounts, view)
        else:
            state = self._anchored(puppet, np.zeros(len(controls.spans)), view, None)

        curves = {name: curve for name, curve in frame.curves.items() if name in calibration.marks}
        curve_term = CurveTerm(calibration.marks, curves, _CURVE_SPREAD)
        terms: list[Term] = [Few(), curve_term] if curves else [Few()]
        if curves:
            state = refined(state, [*terms, Near(state.amounts, view.head, 0.2, _HEAD_SPREADS)], options.solve_head, 12)
        self._check_in_picture(state, frame)

        terms.append(Near(state.amounts, state.view.head, 0.5, 3 * _HEAD_SPREADS))
        if options.shading:
            state = refined(state, [*terms, self._shading(state, frame, 2)], options.solve_head, 8)
        for number in range(_MOST_ROUNDS):
            foreseen, state = state.positions, self._anchored(puppet, state.amounts, state.view, state.skin)
            if number and np.abs(state.positions - foreseen).max() < _SURPRISE:
                break
            fine = [self._shading(state, frame, 1)] if options.shading else []
            state = refined(state, [*terms, *fine], options.solve_head, 4)

        self._last = state
        return Fitted(
            controls.rest + state.amounts * controls.spans,
            state.view.head,
            max(curve_term.distances(state.positions, state.view).values(), default=np.nan),
            self._mismatch(state, frame),
        )

    def _anchored(self, puppet: Puppet, amounts: Floats, view: View, old: LinearSkin | None) -> State:
        """The state whose linear skin is exact at these amounts."""
        controls, vertices = puppet.controls, self._calibration.patch.vertices
        values = controls.rest + amounts * controls.spans
        posed: PosedFace = self._model.at(puppet.pose(values))
        positions = posed.positions[vertices] + self._calibration.likeness
        if old is None or np.abs(positions - self._slopes_taken_at).max() > _STALE:
            slopes = np.moveaxis(posed.jacobian(puppet.slopes(values))[:, vertices], 0, 2).astype(np.float32, "C")
            self._slopes_taken_at = positions
        else:
            slopes = old.slopes
        limits = controls.amounts(controls.minimum), controls.amounts(controls.maximum)
        return State(LinearSkin(amounts, positions, slopes, *limits), amounts, view)

    def _shading(self, state: State, frame: Frame, coarseness: float) -> ShadingTerm:
        appearance = self._calibration.appearance
        skin = state.positions[appearance.trust > 0]
        window = cut_window(frame.picture, frame.curves, state.view, skin, coarseness * PIXEL_SIZE)
        return ShadingTerm(self._calibration.patch.triangles, appearance, window)

    def _mismatch(self, state: State, frame: Frame) -> float:
        term = self._shading(state, frame, 2)
        seen = compare(term.window.render(state.positions, term.triangles, state.view), term.appearance, term.window)
        return seen.mismatch if seen else np.inf

    def _check_in_picture(self, state: State, frame: Frame) -> None:
        pixels, depths = state.view.project(state.positions[self._calibration.appearance.trust > 0])
        inside = ((pixels >= 0) & (pixels < frame.picture.covered.shape[::-1])).all(1) & (depths > 0)
        if inside.mean() < _LEAST_IN_PICTURE or depths.min() <= 0:
            raise RigError(
                f"The face leaves the picture at frame {frame.number}. Fit the frames around it on their own."
            )
