"""Fitting frame after frame: first the curves, then the shading."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...errors import RigError
from ...physics.derivatives.models import FaceModel, PosedFace
from ..controls import ControlMap
from .calibration import PIXEL_SIZE, Calibration, with_head_fitted
from .curve_term import CurveTerm
from .estimate import LinearSkin, State, Term, refined
from .frame import Frame
from .openings import Openings, Wanted
from .priors import Few, Near
from .shading_term import ShadingTerm, compare, resemblance
from .view import PIVOT, View
from .window import cut_window

_CURVE_SPREAD, _CURVE_PIXELS = 0.5, 0.5  # how exact a curve is: in mm, and in pixels on top of that
_PARALLAX = 4.0  # for each mm of unlikeness and each radian of turn, the evidence is this much less exact
_HEAD_SPREADS = np.array([0.3, 0.3, 1, 5, 0.5, 5])  # from one frame to the next; curves hardly show depth or nodding
_UNKNOWN_HEAD = np.array([1, 2, 5, 1e3, 1e3, 1e3])
_STALE = 4.0  # mm: when a vertex has moved this far from where the Jacobian was taken, it is taken anew
_SURPRISE = 0.3  # mm: if the face is further than this from its linear model, the fit goes on
_MOST_ROUNDS = 3
_LEAST_IN_PICTURE = 0.5
_LEAST_RESEMBLANCE = 0.6  # of render and plate, in a frame that has no curves to say that the face is there
_LARGE_CURVE_ERROR, _LARGE_SHADING_ERROR = 1.5, 0.15


@dataclass(frozen=True)
class Options:
    head: str  # SOLVE; KEEP, as each frame's view has it; or STILL, as the calibration's has it
    shading: bool


class Errors(NamedTuple):
    curves: float  # mm rms, of the curve that is worst met; 0 without curves
    shading: float  # the median difference, as a share of the face's brightness

    @property
    def are_large(self) -> bool:
        return self.curves > _LARGE_CURVE_ERROR or self.shading > _LARGE_SHADING_ERROR


@dataclass(frozen=True)
class Fitted:
    values: Floats  # (C,), of the controls
    head: Floats  # (4, 4), as in `View`
    errors: Errors
    settled: bool  # not if its Jacobian failed to converge, which may have stopped it short
    shut: tuple[str, ...] = ()  # the eyes and lips that are, by their curves' names


class Tracker:
    """Each frame starts from its neighbour. Steps follow the keys' Jacobian, or the model's where that misleads."""

    def __init__(
        self, model: FaceModel, calibration: Calibration, options: Options, openings: Openings | None = None
    ) -> None:
        """openings: without them, lids and lips only follow their curves, and may neither meet nor stop there."""
        self._model, self._calibration, self._options, self._openings = model, calibration, options, openings
        self._solves_head = options.head == "SOLVE"
        self._ends: dict[int, State] = {}  # the first frame that was fitted, and the latest

    def fit(self, frame: Frame, control_map: ControlMap) -> Fitted:
        calibration, controls = self._calibration, control_map.controls
        curves = {name: curve for name, curve in frame.curves.items() if name in calibration.marks}
        if not curves and not self._options.shading:
            raise RigError(f"Frame {frame.number} has no curves. Draw, import or detect them, or turn Shading on.")
        curve_term = CurveTerm(calibration.marks, curves, _CURVE_SPREAD)
        state = self._start(frame, control_map, curve_term)
        doubt = self._doubt(state.view)
        spread = np.hypot(_CURVE_SPREAD, _CURVE_PIXELS * state.view.pixel_size) * doubt
        wanted = self._openings.wanted(curves, state.view, doubt) if self._openings else Wanted([], curves, ())
        curve_term = CurveTerm(calibration.marks, wanted.curves, spread)

        terms: list[Term] = [Few(), *wanted.terms]
        if curves:
            terms.append(curve_term)
            near = Near(state.amounts, state.view.head, 0.2, _HEAD_SPREADS)
            state = refined(state, [*terms, near], self._solves_head, 12)
        self._check_in_picture(state, frame)
        terms.append(Near(state.amounts, state.view.head, 0.5, 3 * _HEAD_SPREADS))
        state = self._finished(state, frame, control_map, terms)

        mismatch = self._mismatch(state, frame, bool(curves))
        self._ends = dict(list(self._ends.items())[:1]) | {frame.number: state}
        distances = curve_term.distances(state.positions, state.view)
        errors = Errors(max(distances.values(), default=0.0), mismatch)
        values = controls.rest + state.amounts * controls.spans
        return Fitted(values, state.view.head, errors, state.skin.converged, wanted.shut)

    def _start(self, frame: Frame, control_map: ControlMap, curve_term: CurveTerm) -> State:
        """The nearest frame's pose. After a gap or a jerk, the head is first brought to the curves."""
        view = self._calibration.seen_in(frame.view, self._options.head)
        if self._ends:
            nearest = self._ends[min(self._ends, key=lambda number: abs(number - frame.number))]
            state = replace(nearest, view=replace(view, head=nearest.view.head) if self._solves_head else view)
        else:
            controls = control_map.controls
            is_posed = frame.number == self._calibration.frame  # by the artist, to match the actor
            amounts = is_posed * controls.amounts(controls.values)
            skin = self._linear_skin(control_map, amounts, self._posed(control_map, amounts), False)
            state = State(skin, amounts, view)
        if self._solves_head and min(curve_term.distances(state.positions, state.view).values(), default=0) > _STALE:
            view = with_head_fitted(state.view, replace(curve_term, spread=2.0), state.positions, _UNKNOWN_HEAD, 30)
            state = replace(state, view=view)
        return state

    def _finished(self, state: State, frame: Frame, control_map: ControlMap, terms: list[Term]) -> State:
        """With the shading, and on the model itself instead of its linear stand-in."""
        shading = self._options.shading
        if shading:
            state = refined(state, [*terms, self._shading(state, frame, 2)], self._solves_head, 8)
        for number in range(_MOST_ROUNDS):
            posed, skin = self._posed(control_map, state.amounts), state.skin
            positions = self._calibration.skin(posed.positions)
            is_surprise = np.abs(positions - state.positions).max() > _SURPRISE
            # The first round's surprise comes from a whole frame's motion. A later one shows that the Jacobian is poor.
            was_misled = bool(number) and is_surprise and not skin.is_exact
            if was_misled:
                skin = self._linear_skin(control_map, state.amounts, posed, True)
            elif np.abs(positions - skin.linearised_at).max() > _STALE:
                skin = self._linear_skin(control_map, state.amounts, posed, False)
            state = State(replace(skin, amounts=state.amounts, positions=positions), state.amounts, state.view)
            if number and not is_surprise:
                break
            fine = [self._shading(state, frame, 1)] if shading else []
            state = refined(state, [*terms, *fine], self._solves_head, 12 if was_misled else 4)
            if np.abs(state.positions - positions).max() < _SURPRISE:
                break
        return state

    def _posed(self, control_map: ControlMap, amounts: Floats) -> PosedFace:
        values = control_map.controls.rest + amounts * control_map.controls.spans
        # Colliders are placed against the head as the scene has it, which is not where the fit has it.
        return self._model.at(replace(control_map.pose(values), props=(), gravity=None))

    def _linear_skin(self, control_map: ControlMap, amounts: Floats, posed: PosedFace, is_exact: bool) -> LinearSkin:
        """is_exact: with the model's own Jacobian, not that of the plain keys."""
        controls, positions = control_map.controls, self._calibration.skin(posed.positions)
        source = posed if is_exact else posed.keys
        jacobian = source.jacobian(control_map.derivatives(controls.rest + amounts * controls.spans))
        derivatives = np.moveaxis(jacobian[:, self._calibration.patch.vertices], 0, 2).astype(np.float32, "C")
        limits = controls.amounts(controls.minimum), controls.amounts(controls.maximum)
        return LinearSkin(amounts, positions, derivatives, positions, *limits, is_exact, source.derivatives_converged)

    def _shading(self, state: State, frame: Frame, coarseness: float) -> ShadingTerm:
        appearance = self._calibration.appearance
        skin = state.positions[appearance.trust > 0]
        window = cut_window(frame.picture, frame.curves, state.view, skin, coarseness * PIXEL_SIZE)
        appearance = appearance.seen_at(window.spacing * state.view.pixel_size)
        return ShadingTerm(self._calibration.patch.triangles, appearance, window, self._doubt(state.view))

    def _doubt(self, view: View) -> float:
        """One frame does not show the depth of the actor's features. In a turn, that must not pass for a pose."""
        before, now = (eye / np.linalg.norm(eye) for eye in (self._calibration.view.eye - PIVOT, view.eye - PIVOT))
        return float(np.hypot(1, _PARALLAX * self._calibration.unlikeness * np.linalg.norm(now - before)))

    def _mismatch(self, state: State, frame: Frame, has_curves: bool) -> float:
        term = self._shading(state, frame, 2)
        seen = compare(term.window.render(state.positions, term.triangles, state.view), term.appearance, term.window)
        found = has_curves or (seen and resemblance(seen.image, term.window.colours, seen.sure) > _LEAST_RESEMBLANCE)
        if not found:
            raise RigError(f"The face was lost at frame {frame.number}, which has no curves. Draw or detect them.")
        return seen.mismatch if seen else 1.0

    def _check_in_picture(self, state: State, frame: Frame) -> None:
        pixels, depths = state.view.project(state.positions[self._calibration.appearance.trust > 0])
        inside = ((pixels >= 0) & (pixels < frame.picture.covered.shape[::-1])).all(1) & (depths > 0)
        if inside.mean() < _LEAST_IN_PICTURE or depths.min() <= 0:
            raise RigError(f"The face leaves the picture at frame {frame.number}. Animate it by hand there.")
