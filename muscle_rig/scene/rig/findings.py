"""The report on a face: what was found, and what the artist should check."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.anatomy.morphs import Trial
from ...core.face.survey import Role, Survey
from ...core.registration.confidence import SURE
from ...core.registration.jaw_fitting import is_keyed, is_moved_by_bones
from ..face.accessories import accessories
from ..face.binding import Binding
from ..face.reservations import reservations, split_seams
from .rigged import properties

_ROLES = {
    Role.UPPER_TEETH: "Upper teeth",
    Role.LOWER_TEETH: "Lower teeth",
    Role.TONGUE: "Tongue",
    Role.LEFT_EYE: "Left eyeball",
    Role.RIGHT_EYE: "Right eyeball",
    Role.HAIR: "Hair and cards",
}

WORN, BACKED_OFF, UNFLESHLY = "It wears ", "Backed off ", "Left as sculpted"  # how those findings begin
_MOST_NAMED = 8


class Finding(NamedTuple):
    severity: str  # INFO, WARNING or ERROR
    text: str


def describe(parts: Sequence[Object], binding: Binding, survey: Survey) -> list[Finding]:
    # What a bare head lacks, Build will give its copy.
    is_bare = not (binding.key_names or is_moved_by_bones(survey))
    texts = survey.doubts[: survey.confidence < SURE] if is_bare else (*survey.doubts, *split_seams(parts))
    doubts = [Finding("WARNING", text) for text in texts]
    worn = accessories(list(parts))
    offer = [f"{WORN}{quoted(worn)}. As colliders, they would press on the skin."] * bool(worn)
    return doubts + [Finding("INFO", text) for text in (*_found(parts, binding, survey), *offer, *reservations(parts))]


def tried(survey: Survey, binding: Binding, trial: Trial | None) -> list[str]:
    """What came of trying the keys."""
    if trial is None:
        return []
    names, places = [*binding.names_now().values()], defaultdict(list)
    for key in np.flatnonzero((np.diff(trial.shares.indptr) > 0) & ~trial.unfleshly):
        row = trial.shares[[key]]
        height = np.average(survey.face.neutral[row.indices, 2], weights=row.data)
        places["eyes" if height > survey.features["nose_tip"][2] + 10 else "mouth"].append(names[key])
    texts = [
        f"{BACKED_OFF}at the {place}, where simulating these keys alone would harm them: {_listed(own)}."
        for place, own in places.items()
    ]
    if wild := [names[key] for key in np.flatnonzero(trial.unfleshly)]:
        texts.append(f"{UNFLESHLY}, since no flesh could make them: {_listed(wild)}.")
    return texts


def record_trial(face: Object, texts: Sequence[str]) -> None:
    withdraw(face, BACKED_OFF, UNFLESHLY)
    for text in texts:
        item = properties(face).findings.add()
        item.severity, item.text = "INFO", text


def withdraw(face: Object, *beginnings: str) -> None:
    stored = properties(face).findings
    for number in reversed(range(len(stored))):
        if stored[number].text.startswith(beginnings):
            stored.remove(number)


def quoted(objects: Sequence[Object]) -> str:
    return _listed([f'"{obj.name}"' for obj in objects])


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)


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
    yield f"Size: {float(f'{units_per_metre:.3g}'):,g} times life size"
    bones = sum(map(bool, binding.bone_names))
    if binding.key_names or is_moved_by_bones(survey):
        yield f"Shape keys: {len(binding.key_names)}" + f"; bones: {bones}" * bool(bones)
    else:
        yield "Nothing moves it. Build gives a copy of it the 52 ARKit keys"
    if binding.key_names and not survey.face.keys_of(np.flatnonzero(survey.roles == Role.SKIN)).nnz:
        yield "Its keys move only cards, and stay as they are. Weight, touch and muscles move the skin under them."
    yield f"Jaw: {_jaw_movers(survey)}"
    roles = np.split(survey.roles[survey.welded], binding.starts[1:-1])
    for role, label in _ROLES.items():
        holders = [f'"{part.name}"' for part, found in zip(parts, roles) if (found == role).any()]
        yield f"{label}: in {', '.join(holders)}" if holders else f"{label}: none"


def _jaw_movers(survey: Survey) -> str:
    bones = [name for name, weight in zip(survey.face.bone_names, survey.jaw.bone_weights) if weight > 0.1]
    movers = ["keys"] * is_keyed(survey.jaw) + [f'the bone "{name}"' if name else "an object" for name in bones[:2]]
    return f"moved by {' and '.join(movers)}" if movers else "does not move"
