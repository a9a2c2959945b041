"""Fitting a run of scans, as a job. Blender hands them over one at a time, so a long take fits in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...anatomy.morphs import Morphs
from ...anatomy.rig import Rig
from ...arrays import Bools, Floats
from ...geometry.surface import Surface
from ...overlays.anatomy_view import AnatomyView
from ...physics.derivatives.two_levels import fitting_model
from ...physics.settings import Settings
from ...progress import Progress, Steps
from ..controls import ControlMap, Controls, DerivativesAt, PoseAt
from .fitter import Fitter, Options, Show
from .scan import Scan


class Sitting(NamedTuple):
    """All that is read from the scene at one frame."""

    scan: Scan
    placement: Floats  # (4, 4): from the scan's frame to the canonical, as the scan lies now
    controls: Controls


class Example(NamedTuple):
    """One scan's fit in full."""

    number: int
    skin: Surface  # the part of the face that was fitted
    errors: Floats  # of its vertices; NaN where the scan has nothing
    activations: Floats  # (M,)


@dataclass(frozen=True)
class Fits:
    """Of F scans, under one model."""

    values: Floats  # (F, C)
    placements: Floats  # (F, 4, 4)
    rms: Floats  # (F,), mm
    largest: Floats  # (F,)
    covered: Floats  # (F,): the share of the face that has found the scan
    settled: Bools  # (F,)
    example: Example  # of the scan that the plain keys fit worst


@dataclass(frozen=True)
class Outcome:
    fits: list[Fits]  # by the plain keys, then by the simulation if it was asked for
    by_index: bool
    is_stranger: bool


def fit_scans(
    rig: Rig,
    morphs: Morphs,
    settings: Settings,
    options: Options,
    count: int,
    sit: Callable[[int], Sitting],
    ask_pose: PoseAt,
    ask_derivatives: DerivativesAt,
    show: Show,
) -> Steps[Outcome]:
    yield Progress(0.0, "Reading the scan")
    first, view = sit(0), AnatomyView(rig, morphs)
    simulation = (yield from fitting_model(rig, morphs, settings)) if options.model == "SIMULATION" else None
    fitter = Fitter(rig.survey, simulation, options, first.scan, count, show)
    rows, examples, worst = [], [], -np.inf
    for number in range(count):
        scan, placement, controls = sit(number) if number else first
        control_map = ControlMap(controls, ask_pose, ask_derivatives)
        fits = yield from fitter.fit(scan, control_map, placement)
        rows.append([(fit.values, fit.placement, fit.rms, fit.largest, fit.covered, fit.settled) for fit in fits])
        if fits[0].rms > worst:
            worst, triangles = fits[0].rms, fitter.patch.face.triangles
            examples = [
                Example(
                    number,
                    Surface(f.positions, triangles),
                    f.errors,
                    view.activations(control_map.pose(f.values), settings),
                )
                for f in fits
            ]
    columns = ([*map(np.array, zip(*own))] for own in zip(*rows))
    results = [Fits(*own, example=example) for own, example in zip(columns, examples)]  # type: ignore[arg-type, misc]
    return Outcome(results, fitter.by_index, fitter.is_stranger)
