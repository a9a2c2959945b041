"""How sure a registration is: the sum of what each witness is worth. All that decides whether a mesh is a face."""

import numpy as np

from ..face.feature_points import NAMES, REFERENCE
from ..geometry.ramps import smoothstep
from .relief import MIDDLE
from .sighting import Sightings

SURE = 1.0  # it takes two strong witnesses, or one and several weak ones
POSSIBLE = 0.6  # worth showing to the artist; keys on a plain ball reach 0.5
MOST_PROPOSALS = 10  # of one kind, since each takes up to half a second

# Likenesses to the template. Human faces have 0.7 to 0.95; cartoons and lumpy balls have up to 0.6.
UNLIKE, _CHANCE, ALIKE = 0.35, 0.55, 0.7
USUAL = 12.0  # mm: how far from the average adult's a point may lie on a human face
_FEWEST_USUAL = 17  # of the 19 central points

# An opening is there in the mesh, and cards were put there to be a feature. Keys can mimic lips and lids on any blob.
_MOUTH = {"open": 0.625, "cards": 0.5, "sealed": 0.125}
_EYE = {"open": 0.375, "cards": 0.3, "sealed": 0.125}
_MOTION = 0.125  # the keys act on it
_PROPORTIONS = 0.5
_NAMES = 0.5  # keys called blink and jaw act where it has its eyes and mouth
_FEWEST_PLACED = 3

_FACE = 130.0  # mm about the middle of the face
_LEAST_SHARE = 0.3  # of the skin that keys move most: with less on the face, they belong to something else
_LEAST_SPREAD = 7.0  # mm rms: what moves is smaller than a lid, so this face is really a whole figure


def of(seen: Sightings, likeness: float, is_named: bool) -> float:
    """0 for no face, and `SURE` or more for one that Build may use unasked."""
    if len(seen.placed) >= _FEWEST_PLACED:
        return SURE
    total = SURE * float(smoothstep(np.array(likeness), _CHANCE, ALIKE)) + _NAMES * is_named
    if seen.mouth and seen.mouth.aperture:
        total += _MOUTH[seen.mouth.aperture.kind]
    total += sum(_EYE[eye.aperture.kind] for eye in seen.eyes.values())
    total += _PROPORTIONS * has_human_proportions(seen)
    if not seen.skin.activity.any():
        # Sleeves and a hem are openings too, so a face that nothing moves must also be shaped like one.
        return total * (likeness > UNLIKE)
    return total + _MOTION if _is_what_moves(seen) else total * (likeness > ALIKE)


def has_human_proportions(seen: Sightings) -> bool:
    misses = [np.linalg.norm(point - REFERENCE[NAMES.index(name)]) for name, point in seen.points.items()]
    return bool(np.count_nonzero(np.less(misses, USUAL)) >= _FEWEST_USUAL)


def _is_what_moves(seen: Sightings) -> bool:
    skin = seen.skin
    weights = skin.areas * skin.activity**2
    on_face = weights * (np.linalg.norm(skin.points - MIDDLE, axis=1) < _FACE)
    if on_face.sum() <= _LEAST_SHARE * (weights @ skin.mask):
        return False
    spread = np.sqrt(np.trace(np.cov(skin.points.T, aweights=on_face, ddof=0)))
    return bool(spread > _LEAST_SPREAD)
