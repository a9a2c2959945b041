"""The report on a face: what was found, and what the artist should check."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.face.survey import Role, Survey
from ...core.registration.jaw_fitting import is_keyed
from ..face.binding import Binding
from ..face.reservations import reservations
from .rigged import properties

_ROLES = {
    Role.UPPER_TEETH: "Upper teeth",
    Role.LOWER_TEETH: "Lower teeth",
    Role.TONGUE: "Tongue",
    Role.LEFT_EYE: "Left eye",
    Role.RIGHT_EYE: "Right eye",
    Role.HAIR: "Hair",
}


class Finding(NamedTuple):
    severity: str  # INFO, WARNING or ERROR
    text: str


def describe(parts: Sequence[Object], binding: Binding, survey: Survey) -> list[Finding]:
    doubts = [Finding("WARNING", text) for text in survey.doubts]
    return doubts + [Finding("INFO", text) for text in (*_found(parts, binding, survey), *reservations(parts))]


def doubts(findings: Sequence[Finding]) -> list[str]:
    return [text for severity, text in findings if severity != "INFO"]


def record(face: Object, findings: Sequence[Finding]) -> None:
    stored = properties(face).findings
    stored.clear()
    for finding in findings:
        item = stored.add()
        item.severity, item.text = finding


def _found(parts: Sequence[Object], binding: Binding, survey: Survey) -> Iterator[str]:
    units_per_metre = 1000 / np.cbrt(abs(np.linalg.det(survey.to_canonical[:3, :3])))
    yield f"Size: {units_per_metre:.3g} times life size"
    yield f"Shape keys: {len(binding.key_names)}"
    yield f"Jaw: {_jaw_movers(survey)}"
    roles = np.split(survey.roles[survey.welded], binding.starts[1:-1])
    for role, label in _ROLES.items():
        holders = [f'"{part.name}"' for part, found in zip(parts, roles) if (found == role).any()]
        yield f"{label}: in {', '.join(holders)}" if holders else f"{label}: none"


def _jaw_movers(survey: Survey) -> str:
    bones = [name for name, weight in zip(survey.face.bone_names, survey.jaw.bone_weights) if weight > 0.1]
    movers = ["keys"] * is_keyed(survey.jaw) + [f'the bone "{name}"' if name else "an object" for name in bones]
    return f"moved by {' and '.join(movers)}" if movers else "does not move"
