"""What the artist should check before trusting a survey."""

from collections.abc import Iterator

import numpy as np

from ..face.feature_points import CENTRAL, NAMES, REFERENCE, SIDES
from ..face.survey import Role, Survey
from ..geometry.surface import Surface
from .attaching import asymmetry
from .confidence import SURE, USUAL
from .jaw_fitting import is_keyed, teeth_are_keyed
from .sighting import Sightings

_CHECK = "Check the feature points, move any that are wrong, and build again."
_DOWNWARD = ("nasion", "nose_tip", "upper_lip", "lower_lip", "chin")


def doubts(survey: Survey, seen: Sightings) -> tuple[str, ...]:
    return (*_of_points(survey, seen), *_of_openings(survey, seen), *_of_jaw(survey, seen))


def _of_points(survey: Survey, seen: Sightings) -> Iterator[str]:
    features, placed = survey.features, [name for name in NAMES if name in seen.placed]
    if survey.confidence < SURE:
        yield f"It is not sure that it has found the face. {_CHECK}"
    # A cartoon may have no nose, and need not be told so.
    if guessed := [name for name in CENTRAL if name not in seen.points and not name.startswith("nose_wing")]:
        yield f"These feature points were not found, only guessed: {', '.join(guessed)}. {_CHECK}"
    if adrift := [name for name in placed if features.inferred[NAMES.index(name)]]:
        yield f"These placed feature points are far from the skin: {', '.join(adrift)}. Move them onto it."
    errors = dict(zip(NAMES, np.linalg.norm(features.positions - REFERENCE, axis=1)))
    # Eyes and a mouth that were seen for what they are vouch for any proportions.
    limits = {name: 25 if name in placed else np.inf if seen.is_plain else USUAL for name in CENTRAL}
    if unusual := [name for name in CENTRAL if errors[name] > limits[name]]:
        yield f"These feature points are far from where a human face has them: {', '.join(unusual)}. {_CHECK}"
    crossed = any(sign * features[name][0] <= 0 for side, sign in SIDES.items() for name in NAMES if side in name)
    if crossed or (np.diff([features[name][2] for name in _DOWNWARD]) >= 0).any():
        yield f"Some feature points are out of order, or on the wrong side. {_CHECK}"
    if asymmetry(seen.skin, 0.5) > 3:
        yield f"The face is far from symmetric, so its midline is uncertain. {_CHECK}"


def _of_openings(survey: Survey, seen: Sightings) -> Iterator[str]:
    mouth = seen.mouth.aperture if seen.mouth else None
    if mouth is None or mouth.kind == "sealed":
        yield (
            "No opening was found between the lips, so they will be one piece of flesh. "
            "If they should part, cut them apart and give the face a key or bone that opens the mouth."
        )
    elif not mouth.sealed and np.quantile(mouth.gaps(seen.skin, survey.face.neutral + survey.opening), 0.25) < 2:
        yield "The lips could be parted along only some of their width. Give the face a key that opens the jaw."
    if any(eye.aperture.kind == "sealed" for eye in seen.eyes.values()):
        yield f"The eyes have no openings, so the lids were taken from what blinks. {_CHECK}"
    lining = Surface(survey.face.neutral, survey.face.triangles[survey.lining[survey.face.triangles].all(1)])
    if np.linalg.norm(lining.area_vectors(), axis=1).sum() > 60_000:  # mm^2, thrice a roomy mouth and sockets
        yield f"The inside of the mouth or eyes could not be told from the outer skin. {_CHECK}"


def _of_jaw(survey: Survey, seen: Sightings) -> Iterator[str]:
    if not is_keyed(survey.jaw):
        if not (seen.mouth and seen.mouth.jaw_bones.any()) and "mouth" not in seen.drawn:
            yield "No key or bone seems to move the jaw, so it will stay shut. If it should open, add a key for that."
    elif (survey.roles == Role.LOWER_TEETH).any() and not teeth_are_keyed(survey.face, survey.roles):
        yield "Keys move the chin but not the lower teeth, so the jaw follows the chin. Give the teeth the same keys."
