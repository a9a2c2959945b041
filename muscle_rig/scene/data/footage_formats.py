"""What a camera stores of its plate, field by field."""

from dataclasses import dataclass

from ...core.arrays import Bools, Floats, Ints, Sparse
from ...core.fitting.footage.calibration import Calibration
from ...core.fitting.footage.marks import Marks
from ...core.fitting.footage.patch import Patch
from ...core.fitting.footage.renderer import Look
from ...core.fitting.footage.shading_term import Appearance
from ...core.fitting.footage.tracking import Errors
from ...core.fitting.footage.view import View
from ...core.formats import Format
from ...core.packing import Record


@dataclass(frozen=True)
class PackedTrack:
    frames: Ints  # (F,), of the footage
    drawn: Bools  # (F,)
    counts: Ints  # (F,)
    points: Floats  # (sum(counts), 2)


@dataclass(frozen=True, eq=False)
class PackedRoto:
    width: int
    height: int
    tracks: dict[str, PackedTrack]


_TRACK = Record(PackedTrack, frames=Ints, drawn=Bools, counts=Ints, points=Floats)
_MARKS = Record(Marks, spots=Sparse, offsets=Floats, corner=int)
_LOOK = Record(Look, light=Floats, albedo=Floats, detail=Floats, spots=Floats)
_CALIBRATION = Record(
    Calibration,
    patch=Record(Patch, vertices=Ints, triangles=Ints, trust=Floats),
    likeness=Floats,
    marks=dict[str, _MARKS],
    appearance=Record(Appearance, look=_LOOK, pixel_size=float, trust=Floats),
    view=Record(View, intrinsics=Floats, head=Floats, to_world=Floats),
    frame=int,
    unlikeness=float,
)
_ERRORS = Record(Errors, curves=float, shading=float)

CURVES = Format("roto curves", Record(PackedRoto, width=int, height=int, tracks=dict[str, _TRACK]))
CALIBRATION = Format("calibration", _CALIBRATION)
ERRORS = Format("fit's errors", dict[int, _ERRORS])
# By the custom property of the camera's data that holds each.
ON_CAMERA = {"muscle_rig_curves": CURVES, "muscle_rig_calibration": CALIBRATION, "muscle_rig_errors": ERRORS}
