"""What the last Fit to Scan found, kept on the face for the panel and for scripts."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.fitting.controls import Controls
from ...core.fitting.scan.job import Fits
from ..rig.rigged import Rigged, properties
from . import error_maps, marks

MODELS = ("BLENDSHAPES", "SIMULATION")  # in the order in which they are fitted
_ACTIVE_MUSCLE = 0.05
_LEAST_HOT = 0.1  # mm: below this, a heat map would show only rounding


def list_controls(face: Object, names: Sequence[str]) -> None:
    """Give each control a row, and keep the locks."""
    rows = properties(face).scan.controls
    for number in reversed(range(len(rows))):
        if rows[number].name not in names and not face.override_library:
            rows.remove(number)
    for name in names:
        if name not in rows:
            rows.add().name = name


def locked_controls(face: Object) -> set[str]:
    return {row.name for row in properties(face).scan.controls if row.locked}


def record(rigged: Rigged, fits: Sequence[Fits], names: Sequence[str], controls: Controls, subject: str) -> None:
    """Of the fits' example. names: of the controls. subject: which scan that is, in words."""
    data = properties(rigged.face).scan
    data.results.clear()
    for model, fit in zip(MODELS, fits):
        number, result = fit.example.number, data.results.add()
        result.name, result.rms, result.largest = model, fit.rms[number], fit.largest[number]
        values, activations = fit.values[number], fit.example.activations
        _fill(result.controls, names, values, controls.active(values) * np.abs(controls.amounts(values)))
        _fill(result.muscles, rigged.built.rig.muscles.names, activations, activations * (activations > _ACTIVE_MUSCLE))
    data.subject, data.hottest = subject, max(np.nanquantile(fits[0].example.errors, 0.98), _LEAST_HOT)
    to_world = rigged.to_world(bpy.context.evaluated_depsgraph_get())
    error_maps.make(rigged.face, {model: fit.example for model, fit in zip(MODELS, fits)}, data.hottest, to_world)


def remove(face: Object) -> None:
    """The objects that fitting has added."""
    data = properties(face).scan
    error_maps.remove(face)
    for scan in {data.target, *getattr(data.collection, "all_objects", ())} - {None}:
        marks.clear(scan)
    data.target = data.collection = None


def _fill(rows: Any, names: Sequence[str], values: Floats, strengths: Floats) -> None:
    """The strongest first; none whose strength is 0."""
    for strength, name, value in sorted(zip(strengths, names, values), reverse=True):
        if strength:
            row = rows.add()
            row.name, row.value = name, value
