"""Fitting one scan after another: first with the plain keys, and from there with the simulation."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...errors import RigError
from ...face.survey import Survey
from ...physics.derivatives.models import FaceModel, PlainKeys
from ...progress import Progress, Steps
from ...threads import one_blas_thread
from ..controls import ControlMap
from ..dogleg import dogleg
from ..pruning import pruned
from .aligning import align, no_face_in, scale_of
from .estimate import Estimate, Problem
from .matching import ByIndex, BySurface
from .numbering import SAME_NUMBERING, has_own_vertices, own_vertices
from .patch import patch_of
from .posing import Posing
from .scan import Scan
from .searching import Search

_SIMULATION_REUSE = 0.1
_MOST_STEPS, _ROUGH_STEPS = 20, 3
_LEAST_GAIN = 0.01  # of the cost
_LEAST_STEP, _LEAST_SIMULATED_STEP = 1e-3, 5e-3  # the simulation's own tolerance hides what finer steps would gain
_NO_FACE = 6.0  # mm rms by surface, about twice what another person's features leave


@dataclass(frozen=True)
class Options:
    model: str = "SIMULATION"  # or BLENDSHAPES
    match: str = "AUTO"  # or INDEX or SURFACE
    mask: Floats | None = None  # (V,) on the surveyed face
    most_active: int = 0  # 0 for any number
    keep_scale: bool = False
    index_counts: tuple[int, ...] = ()  # of vertices, with which a scan can be the face's own; by default all of them


@dataclass(frozen=True)
class Fitted:
    values: Floats  # (C,)
    placement: Floats  # (4, 4): from the scan's frame to the canonical
    positions: Floats  # (P, 3), of the patch
    errors: Floats  # (P,): the distance to the scan; NaN where it has nothing, or the mask leaves the face out
    covered: float  # the share of the face that has found the scan
    settled: bool

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.nanmean(self.errors**2)))

    @property
    def largest(self) -> float:
        return float(np.nanmax(self.errors))


Show = Callable[[Floats, Floats], None]  # the controls' values and the placement, as they converge


class Fitter:
    """The first of `count` scans settles the kind of match, the scale and the person. Each starts from the last."""

    def __init__(
        self, survey: Survey, simulation: FaceModel | None, options: Options, first: Scan, count: int, show: Show
    ) -> None:
        self._survey, self._options, self._show = survey, options, show
        self._counts = options.index_counts or (len(survey.welded),)
        self.by_index = options.match == "INDEX" or (
            options.match == "AUTO" and has_own_vertices(first, survey, self._counts)
        )
        self.patch = patch_of(survey, options.mask, whole_head=self.by_index)
        self._search = Search(self.patch, survey.features, self._descend)
        self._simulated = simulation and Posing(simulation, self.patch.vertices, _SIMULATION_REUSE)
        self._rough = simulation and Posing(simulation, self.patch.vertices, _SIMULATION_REUSE, is_rough=True)
        self._last: Estimate | None = None
        self._done, self._count, self._settled = 0, count, True

    @property
    def is_stranger(self) -> bool:
        return bool(self._last and self._last.warp.any())

    def fit(self, scan: Scan, control_map: ControlMap, guess: Floats) -> Steps[list[Fitted]]:
        """The fit by the plain keys, and that by the simulation if there is one. guess: the placement as it is."""
        with one_blas_thread():
            return (yield from self._fit(scan, control_map, guess))

    def _fit(self, scan: Scan, control_map: ControlMap, guess: Floats) -> Steps[list[Fitted]]:
        yield self._progress(0.0, f"Aligning {scan.name}")
        start, search = self._start(scan, control_map, guess), self._search
        steps = self._descend if self.by_index else search.from_near if self._last else search.from_rest
        estimate = yield from steps(start)
        if not self._last:
            self._check_is_face(scan, self._fitted(estimate).rms)
        self._last = estimate
        if most := self._options.most_active:
            step, held = pruned(estimate.quadratic(), control_map.controls.amounts(estimate.values), most)
            estimate = yield from self._descend(estimate.moved(step)[0].under(held=held))
        fits = [self._fitted(estimate)]
        if self._simulated and self._rough:
            yield self._progress(0.3, "Simulating")
            posed = self._simulated.at(control_map, estimate.values)
            estimate = replace(estimate.under(posing=self._rough), posed=posed)
            # The keys' Jacobian leads most of the way, so that the simulation's is taken once, near the end.
            estimate = [estimate, *dogleg(estimate, _ROUGH_STEPS, _LEAST_GAIN, _LEAST_SIMULATED_STEP)][-1]
            estimate = yield from self._descend(estimate.under(posing=self._simulated))
            fits.append(self._fitted(estimate))
        self._done += 1
        return fits

    def _check_is_face(self, scan: Scan, rms: float) -> None:
        """Marks are the artist's word that it is one."""
        if self.by_index and rms > SAME_NUMBERING:
            raise RigError(f'The vertices of "{scan.name}" are not in the order of the face\'s. Match by surface.')
        if not self.by_index and not scan.marks and rms > _NO_FACE:
            raise no_face_in(scan)

    def _start(self, scan: Scan, control_map: ControlMap, guess: Floats) -> Estimate:
        last, keep_scale, controls = self._last, self._options.keep_scale or bool(self._last), control_map.controls
        guess = last.placement if last else guess
        matcher: ByIndex | BySurface
        if self.by_index:
            matcher = ByIndex(self.patch, own_vertices(scan, self._survey, self._counts)[self.patch.vertices])
            placement = matcher.placement(scale_of(guess) if keep_scale else None)
        else:
            placement = align(scan, self.patch, self._survey, guess, keep_scale)
            matcher = BySurface(self.patch, scan, placement)
        is_linear = control_map.is_linear and not len(controls.pose.bones)
        posing = Posing(PlainKeys(self.patch.face), slice(None), np.inf if is_linear else 0)
        no_modes = np.zeros((self.patch.face.neutral.size, 0))
        problem = Problem(control_map, posing, matcher, np.zeros(len(controls.rest), bool), keep_scale, no_modes)
        values, warp = (last.values, last.warp) if last else (controls.rest, np.zeros_like(self.patch.face.neutral))
        problem = replace(problem, penalty=np.max(last.problem.penalty) if last else 0.0)
        return Estimate(problem, values, placement, warp, np.zeros(0), posing.at(control_map, values))

    def _descend(self, start: Estimate, is_shown: bool = True) -> Steps[Estimate]:
        is_simulated, estimate, count = start.problem.posing is self._simulated, start, 0
        least_step = _LEAST_SIMULATED_STEP if is_simulated else _LEAST_STEP
        for count, estimate in enumerate(dogleg(start, _MOST_STEPS, _LEAST_GAIN, least_step), 1):
            if is_shown:
                self._show(estimate.values, estimate.placement)
            share, model = (1 - 0.7 ** (count + 1), "simulation") if is_simulated else (0.1, "keys")
            yield self._progress(share, f"Fitting the {model}, step {count}")
        if is_shown:  # a wrong Jacobian also stops the steps, but short of the best fit
            self._settled = count < _MOST_STEPS and start.problem.posing.jacobian_converged
        return estimate

    def _progress(self, fraction: float, task: str) -> Progress:
        return Progress((self._done + fraction) / self._count, task)

    def _fitted(self, estimate: Estimate) -> Fitted:
        problem = estimate.problem
        errors = np.where(self.patch.is_shown, problem.matcher.errors(estimate.positions, estimate.placement), np.nan)
        if np.isnan(errors).all():
            raise RigError("The scan has nothing where the face is to be fitted. Widen the Mask, or correct the marks.")
        values = np.where(problem.held, problem.control_map.controls.rest, estimate.values)
        covered = 1.0 if self.by_index else float(estimate.matches.weights.sum())
        return Fitted(values, estimate.placement, estimate.positions, errors, covered, self._settled)
