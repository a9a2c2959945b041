"""OpenFace's table: action units from 0 to 5, and the head's pose and the gaze as the camera sees them."""

import re
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...arrays import Floats
from ...errors import RigError
from ..performance import ANGLES, HEAD, LEFT_EYE, RIGHT_EYE
from ..table import Table
from ..take import Take, take_of

_UNIT = re.compile(r"au[ _]?(\d\d?)[ _]r", re.IGNORECASE)
_LEFT_UNIT = re.compile(r"au[ _]?\d\d?[ _]l", re.IGNORECASE)
_POSE, _GAZE = ("pose_rx", "pose_ry", "pose_rz"), ("gaze_angle_x", "gaze_angle_y")
_STRONGEST = 5
_LEAST_CONFIDENCE = 0.7
_FULL_LOOK, _FULL_LOOK_UP = 0.61, 0.46  # radians at a weight of 1, as in ARKit's takes


def wrote(table: Table) -> bool:
    """In another program's table, AU12_R beside AU12_L is a side."""
    has_units = any(map(_UNIT.fullmatch, table.names)) and not any(map(_LEFT_UNIT.fullmatch, table.names))
    return has_units or any(_column(table, name) is not None for name in (*_POSE, *_GAZE))


def read(file_name: str, table: Table, fps: float, rate: float) -> Take:
    table, doubts = _one_face(table)
    success, confidence = (_numbers(table, name, default=1) for name in ("success", "confidence"))
    table = replace(table, tracked=table.tracked & (success != 0) & (confidence >= _LEAST_CONFIDENCE))
    if not table.tracked.any():
        raise RigError("It has no row in which a face was tracked. Choose another take.")
    if len(set(table.times)) == 1 and _column(table, "frame") is not None:  # a folder of pictures has no times
        table = replace(table, time_name="frame", times=[f"{frame:.0f}" for frame in _numbers(table, "frame")])
    channels = _units(table) | _turns(table)
    if not channels:
        raise RigError("It has no action units, and only part of the pose or gaze. Run OpenFace with -aus.")
    table = replace(table, names=list(channels), values=np.transpose(list(channels.values())), flaws={})
    take = take_of(file_name, table, fps, rate)
    return replace(take, doubts=take.doubts + doubts, vocabulary="action_units")


def _one_face(table: Table) -> tuple[Table, list[str]]:
    faces = _numbers(table, "face_id")
    known, counts = np.unique(faces[table.tracked], return_counts=True)
    if len(known) == 1:
        return table, []
    chosen = known[counts.argmax()]
    # The first and the last row keep the video's length, whoever is in them.
    rows = np.union1d(np.flatnonzero(faces == chosen), (0, len(faces) - 1))
    own = replace(
        table,
        times=[table.times[row] for row in rows],
        lines=table.lines[rows],
        tracked=(table.tracked & (faces == chosen))[rows],
        values=table.values[rows],
    )
    return own, [f"Of {len(known)} faces, face_id {chosen:g} was imported. For another, delete the other faces' rows."]


def _units(table: Table) -> dict[str, Floats]:
    units = {match[0]: f"AU{int(match[1]):02}" for match in map(_UNIT.fullmatch, table.names) if match}
    return {unit: _numbers(table, name, largest=2 * _STRONGEST) / _STRONGEST for name, unit in units.items()}


def _turns(table: Table) -> dict[str, Floats]:
    """The camera's x is the canonical X, its y is -Z, and its z is Y."""
    about_x, about_y, about_z, across, down = (_numbers(table, name, largest=np.pi) for name in (*_POSE, *_GAZE))
    has_pose, has_gaze = (all(_column(table, name) is not None for name in names) for names in (_POSE, _GAZE))
    channels = dict(zip(ANGLES[HEAD], (-about_x, about_y, -about_z))) if has_pose else {}
    if has_gaze:
        head = Rotation.from_euler("XZY", np.c_[about_x, -about_y, about_z])
        x, y, z = head.inv().apply(np.c_[np.tan(across), -np.ones(len(down)), -np.tan(down)]).T
        pitch, yaw = np.arctan2(-z, -y), np.arctan2(-x, np.hypot(y, z))
        channels |= {part + "Pitch": pitch for part in (LEFT_EYE, RIGHT_EYE)}
        channels |= {part + "Yaw": yaw for part in (LEFT_EYE, RIGHT_EYE)}
        looks = {"Down": pitch / _FULL_LOOK, "Up": -pitch / _FULL_LOOK_UP}
        looks |= {"Right": yaw / _FULL_LOOK, "Left": -yaw / _FULL_LOOK}
        channels |= {f"eyesLook{way}": weights.clip(0, 1) for way, weights in looks.items()}
    return channels


def _column(table: Table, name: str) -> int | None:
    names = [re.sub(r"[\s_-]", "", other.lower()) for other in (name, *table.names)]
    return names.index(names[0], 1) - 1 if names[0] in names[1:] else None


def _numbers(table: Table, name: str, default: float = 0, largest: float = np.inf) -> Floats:
    """(R,). A row without a face may hold anything."""
    if (column := _column(table, name)) is None:
        return np.full(len(table.times), default, float)
    values = np.where(table.tracked | (largest == np.inf), table.values[:, column], 0)
    for row in np.flatnonzero(~np.isfinite(values) | (abs(values) > largest))[:1]:
        raise RigError(
            f'Line {table.lines[row]} has no number that OpenFace would write under "{table.names[column]}". '
            "Correct or delete that line."
        )
    return values
