"""Fitting one scan after another: first with the plain keys, and from there with the simulation."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...derivatives.models import FaceModel, PlainKeys
from ...errors import RigError
from ...face.survey import Survey
from ...progress import Progress, Steps
from ..dogleg import dogleg
from ..pruning import pruned
from ..puppet import Puppet
from .aligning import align, scale_of
from .estimate import PLACEMENT, Estimate, Problem
from .identity import identity_modes, unlikeness
from .matching import ByIndex, BySurface
from .patch import patch_of
from .posing import Posing
from .scan import Scan

_TOLERANCES = (8.0, 3.0, 1.0)  # mm: the loss starts lenient, so that a wide open jaw is not taken for a spike
_JAW_DROP = 15.0  # mm, at the chin
_STRANGER = 0.25  # mm of unlikeness, beyond which the scan is of another person
_AMPLITUDE = 3.0  # of the identity warp, in units of the unlikeness
_TOLL, _MODE_COST = 0.02, 0.004  # per mm^2 of unlikeness
_SAME_NUMBERING = 15.0  # mm rms: vertices further from their namesakes than any pose takes them are other vertices
_SIMULATION_REUSE = 0.1
_MOST_STEPS = 20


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
    """The first scan settles the kind of match, the scale, and the person's features. Later ones start from the last."""

    def __init__(
        self, survey: Survey, simulation: FaceModel | None, options: Options, first: Scan, count: int, show: Show
    ) -> None:
        self._done, self._count, self._settled = 0, count, True
        self._survey, self._options, self._show = survey, options, show
        self.by_index = options.match == "INDEX" or (options.match == "AUTO" and self._has_own_vertices(first))
        self.patch = patch_of(survey, options.mask, whole_head=self.by_index)
        self._plain = PlainKeys(self.patch.face)
        self._simulated = simulation and Posing(simulation, self.patch.vertices, _SIMULATION_REUSE)
        self._last: Estimate | None = None
        self.is_stranger = False

    def fit(self, scan: Scan, puppet: Puppet, guess: Floats) -> Steps[list[Fitted]]:
        """The fit by the plain keys, and that by the simulation if there is one. guess: the placement as it is."""
        yield self._progress(0.0, f"Aligning {scan.name}")
        estimate = self._start(scan, puppet, guess)
        estimate = yield from self._fit_plain(estimate)
        self._last = estimate
        if most := self._options.most_active:
            step, held = pruned(estimate.quadratic(), puppet.controls.amounts(estimate.values), most)
            estimate = yield from self._descend(estimate.moved(step)[0].under(held=held), 0.25, "Dropping keys")
        fits = [self._fitted(estimate)]
        if self._simulated:
            yield self._progress(0.3, "Simulating")
            posed = self._simulated.at(puppet, estimate.values)
            estimate = replace(estimate.under(posing=self._simulated), posed=posed)
            estimate = yield from self._descend(estimate, 0.3, "Fitting the simulation", least_step=2e-3, share=0.7)
            fits.append(self._fitted(estimate))
        self._done += 1
        return fits

    def _progress(self, fraction: float, task: str) -> Progress:
        return Progress((self._done + fraction) / self._count, task)

    def _start(self, scan: Scan, puppet: Puppet, guess: Floats) -> Estimate:
        last, keep_scale, controls = self._last, self._options.keep_scale or bool(self._last), puppet.controls
        guess = last.placement if last else guess
        matcher: ByIndex | BySurface
        if self.by_index:
            matcher = ByIndex(self.patch, self._own_vertices(scan)[self.patch.vertices])
            placement = matcher.placement(scale_of(guess) if keep_scale else None)
        else:
            placement = align(scan, self.patch, self._survey.features, guess, keep_scale)
            matcher = BySurface(self.patch, scan, placement)
        is_linear = puppet.is_linear and not len(controls.pose.bones)
        posing = Posing(self._plain, slice(None), np.inf if is_linear else 0)
        no_modes = np.zeros((self.patch.face.neutral.size, 0))
        problem = Problem(puppet, posing, matcher, np.zeros(len(controls.rest), bool), keep_scale, no_modes)
        values, warp = (last.values, last.warp) if last else (controls.rest, np.zeros_like(self.patch.face.neutral))
        problem = replace(problem, toll=last.problem.toll if last else 0.0)
        return Estimate(problem, values, placement, warp, np.zeros(0), posing.at(puppet, values))

    def _fit_plain(self, start: Estimate) -> Steps[Estimate]:
        if self.by_index:
            return (yield from self._descend(start, 0.1, "Fitting the keys"))
        estimate = yield from (self._anneal(start) if self._last else self._search(start))
        unlike = unlikeness(estimate.matches, estimate.positions, estimate.placement)
        if self._last or unlike < _STRANGER:
            return estimate
        self.is_stranger = True
        modes = _AMPLITUDE * unlike * identity_modes(self.patch)
        start = start.under(modes=modes, toll=_TOLL * unlike**2, mode_cost=_MODE_COST * unlike**2)
        return (yield from self._search(replace(start, amounts=np.zeros(modes.shape[1]))))

    def _search(self, start: Estimate) -> Steps[Estimate]:
        """From the neutral, lips can stay shut over an open mouth. So try again with the jaw alone going first."""
        problem, controls = start.problem, start.problem.puppet.controls
        jacobian = problem.posing.jacobian(problem.puppet, start.values, start.posed)
        chin = np.linalg.norm(self.patch.face.neutral - self._survey.features["chin"], axis=1).argmin()
        drops = -jacobian[3 * chin + 2]
        steps = np.clip(
            _JAW_DROP / np.where(drops, drops, np.inf), *map(controls.amounts, (controls.minimum, controls.maximum))
        )
        # Of the controls that can drop the chin so far, the one that does it soonest.
        is_opener = np.arange(len(drops)) == (drops * steps * np.abs(drops)).argmax()
        opened = start.moved(np.r_[steps * is_opener, np.zeros(PLACEMENT + len(start.amounts))])[0]
        opened = yield from self._descend(
            opened.under(held=~is_opener, tolerance=_TOLERANCES[0]), 0.1, "Finding the jaw"
        )
        candidates = [(yield from self._anneal(start)), (yield from self._anneal(opened.under(held=problem.held)))]
        return min(candidates, key=Estimate.misfit)

    def _anneal(self, estimate: Estimate) -> Steps[Estimate]:
        for tolerance in _TOLERANCES:
            # Until the matches are right, a toll keeps keys from chasing the wrong ones.
            toll = estimate.problem.toll
            wary = max(toll, 1e-3 * (tolerance - _TOLERANCES[-1]))
            estimate = yield from self._descend(estimate.under(tolerance=tolerance, toll=wary), 0.1, "Fitting the keys")
            estimate = estimate.under(toll=toll)
        return estimate

    def _descend(
        self, start: Estimate, fraction: float, task: str, least_step: float = 1e-3, share: float = 0.0
    ) -> Steps[Estimate]:
        estimate, count = start, 0
        for count, estimate in enumerate(dogleg(start, _MOST_STEPS, least_gain=0.01, least_step=least_step), 1):
            self._show(estimate.values, estimate.placement)
            yield self._progress(fraction + share * (1 - 0.7**count), f"{task}, step {count}")
        self._settled = count < _MOST_STEPS
        return estimate

    def _fitted(self, estimate: Estimate) -> Fitted:
        errors = estimate.problem.matcher.errors(estimate.positions, estimate.placement)
        controls = estimate.problem.puppet.controls
        values = np.where(estimate.problem.held, controls.rest, estimate.values)
        errors, covered = np.where(self.patch.is_shown, errors, np.nan), float(estimate.matches.weights.sum())
        if np.isnan(errors).all():
            raise RigError("The scan has nothing where the face is to be fitted. Widen the Mask, or correct the marks.")
        share = covered / 3 if self.by_index else covered  # by index, each vertex is matched along three axes
        return Fitted(values, estimate.placement, estimate.positions, errors, share, self._settled)

    def _index_counts(self) -> tuple[int, ...]:
        return self._options.index_counts or (len(self._survey.welded),)

    def _own_vertices(self, scan: Scan) -> Floats:
        """The scan's point for each vertex of the surveyed face, (V, 3); NaN for the parts that it lacks."""
        if len(scan.points) not in self._index_counts():
            raise RigError(
                f'"{scan.name}" has {len(scan.points):,} vertices and the face has {self._index_counts()[0]:,}, '
                "so they cannot be matched by index. Match by surface."
            )
        points = np.full_like(self._survey.face.neutral, np.nan)
        points[self._survey.welded[: len(scan.points)]] = scan.points
        return points

    def _has_own_vertices(self, scan: Scan) -> bool:
        if len(scan.points) not in self._index_counts():
            return False
        patch = patch_of(self._survey, None, whole_head=False)
        matcher = ByIndex(patch, self._own_vertices(scan)[patch.vertices])
        return bool(np.sqrt(np.nanmean(matcher.errors(patch.face.neutral, matcher.placement()) ** 2)) < _SAME_NUMBERING)
