"""Each muscle as a sheet between the skull and the skin. sheets.toml explains the fields."""

import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.ndimage import correlate1d

from ..anatomy.muscles import LINE_POINTS, Muscles, belly
from ..anatomy.template import SIDES, Holder, MuscleTemplate, load_template
from ..arrays import Floats
from ..geometry.patches import resampled
from ..geometry.ramps import smoothstep
from ..geometry.surface import Surface, unit
from ..geometry.warp import Warp
from .clearance import Clearance
from .envelope import Envelope, outward

ALONG, ACROSS = 25, 9  # points of a sheet's grid
_DRAPINGS = 5
_LEAST_COVER = 0.6  # mm: leaves room for the relief of the fibres
_MOST_CLING = 9.0  # mm: further skin belongs to something else, such as a nose or a collar
_DIVING, _DIVED = 0.35, 0.75  # shares of the length
_STRAP_TENDON = 0.1  # of the length, at a bony end
_END_THICKNESS = 0.25  # of the belly's


@dataclass(frozen=True)
class Sheet:
    grid: Floats  # (ALONG, ACROSS, 3), from origin to insertion
    thickness: float
    tendons: Sequence[float] = (0.0, 0.0)
    lift: float = 0.0
    cover: float = 0.0
    clings: str = ""
    meets: bool = False
    dives: bool = False

    def half_thickness(self, along: Floats, across: Floats) -> Floats:
        """A lens that thins toward its ends and edges. Both arguments run from 0 to 1."""
        ends = smoothstep(along, 0, 0.3) * (1 if self.meets else smoothstep(along, 1, 0.7))
        edges = np.sqrt((4 * across * (1 - across)).clip(0))
        return self.thickness / 2 * (_END_THICKNESS + (1 - _END_THICKNESS) * ends) * edges


def lay_sheets(
    muscles: Muscles, own: Collection[str], warp: Warp, skull: Surface, envelope: Envelope
) -> tuple[Sheet, ...]:
    """One for each muscle. Those named in `own`, and unknown ones, are straps along their centre lines."""
    shapes = tomllib.loads(Path(__file__).with_name("sheets.toml").read_text("utf-8"))
    drawn: dict[str, Sheet] = {}
    for name, fields in shapes.items():
        grid = resampled(np.array(fields.pop("guides"), float).swapaxes(0, 1), (ALONG, ACROSS))
        drawn |= {name + side: Sheet(warp(grid * mirror), **fields) for side, mirror in SIDES.items()}
    sheets = [
        drawn[name] if name in drawn and name not in own else _strap(muscles, number)
        for number, name in enumerate(muscles.names)
    ]
    return tuple(replace(sheet, grid=grid) for sheet, grid in zip(sheets, _draped(sheets, skull, envelope)))


def reshaped(muscles: Sequence[MuscleTemplate]) -> set[str]:
    """The names of those that the template lacks, or shapes otherwise."""

    def shape(muscle: MuscleTemplate) -> tuple[object, ...]:
        return muscle.name, muscle.width, muscle.thickness, *muscle.path.round(1).ravel()

    standard = {shape(muscle) for muscle in load_template().muscles}
    return {muscle.name for muscle in muscles if shape(muscle) not in standard}


def smoothed(grids: Floats) -> Floats:
    """Values on the sheets, (M, ALONG, ACROSS, ...), blurred within each."""
    for axis in 1, 2:
        grids = correlate1d(grids, [0.25, 0.5, 0.25], axis, mode="nearest")
    return grids


def _strap(muscles: Muscles, number: int) -> Sheet:
    line, (width, thickness) = muscles.lines[number], muscles.sizes[number]
    across = unit(np.cross(np.gradient(line, axis=0), muscles.normals[number]))
    across *= width / 2 * belly(np.linspace(0, 1, LINE_POINTS))[:, None]
    grid = resampled(np.stack([line - across, line + across], axis=1), (ALONG, ACROSS))
    return Sheet(grid, thickness, [_STRAP_TENDON * (end != Holder.SKIN) for end in muscles.ends[number]])


def _draped(sheets: Sequence[Sheet], skull: Surface, envelope: Envelope) -> Floats:
    """The grids, lifted off the bone and pressed under the skin. Where there is no room for both, the skin wins."""
    grids = np.array([sheet.grid for sheet in sheets])
    along, across = np.meshgrid(np.linspace(0, 1, ALONG), np.linspace(0, 1, ACROSS), indexing="ij")
    halves = np.array([sheet.half_thickness(along, across) for sheet in sheets])
    lifts = (halves + np.multiply.outer([sheet.lift for sheet in sheets], smoothstep(along, 0, 0.25))).ravel()
    covers = (halves + _LEAST_COVER + np.reshape([sheet.cover for sheet in sheets], (-1, 1, 1))).ravel()
    clings = np.repeat([sheet.clings for sheet in sheets], ALONG * ACROSS)
    draped = np.ravel([smoothstep(along, _DIVED, _DIVING) if sheet.dives else np.ones_like(along) for sheet in sheets])
    clearance = Clearance(skull)
    points, shifts = grids.reshape(-1, 3), np.zeros_like(grids)
    for _ in range(_DRAPINGS):
        moved = points + shifts.reshape(-1, 3)
        heights, normals = clearance.measure(moved)
        lack = lifts + _LEAST_COVER - heights
        lack = np.select([clings == "bone", clings == "nothing"], [lack, 0], lack.clip(0)) * draped
        moved += lack[:, None] * normals
        excess = np.nan_to_num(envelope.excess(moved, covers))
        excess = np.where((clings == "skin") & (excess > -_MOST_CLING), excess, excess.clip(0))
        shifts = smoothed((moved - excess[:, None] * outward(moved) - points).reshape(grids.shape))
    points, least = (grids + shifts).reshape(-1, 3), halves.ravel() + _LEAST_COVER
    for _ in range(_DRAPINGS):
        excess = np.fmax(envelope.excess(points, least), 0)
        points -= smoothed(excess.reshape(halves.shape)).reshape(-1, 1) * outward(points)
    return envelope.pressed(points, least).reshape(grids.shape)
