"""The average skull, fitted into one face."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.ndimage import gaussian_filter, map_coordinates, maximum_filter

from ..arrays import Floats
from ..face.feature_points import NAMES, REFERENCE, FeaturePoints
from ..face.survey import Role, Survey
from ..geometry.ramps import smoothstep
from ..geometry.warp import Warp, radial_warp
from .envelope import Envelope, outward
from .models import Model, Substance, joined, plain, together
from .skull import average_skull
from .teeth import own_teeth

_NOT_OVER_BONE = "forehead", "brow_outer.L", "brow_outer.R"  # where hair happens to end
_VAULT_CELL = 26.0  # mm between the places where the scalp is measured
_VAULT_STIFFNESS = 2e5  # mm^3: the vault takes the size of the scalp, but not its bumps
_SCALP = 6.0  # mm thick
_MOST_SHRINKING, _MOST_GROWTH = 30.0, 8.0  # mm: what stands further out is hair or a hat
_MUSCLE_ROOM, _LEAST_DEPTH = 4.0, 1.5  # mm under the skin: sought smoothly, and then enforced
_NOSE, _NOSE_RADIUS = (0, -22, -12), 12.0  # its bones lie just under the skin
_FOREHEAD_Z, _OCCIPUT_Y, _OCCIPUT_Z = 48.0, 125.0, 15.0  # where the vault begins
_EASING_CELL = 3.0  # mm


def head_warp(features: FeaturePoints, envelope: Envelope) -> Warp:
    """From the average head to this one. No feature point tells how large the vault is, so the scalp does."""
    bony = ~np.isin(NAMES, _NOT_OVER_BONE)
    by_features = radial_warp(REFERENCE[bony], features.positions[bony])
    sites = by_features(_vault_sites())
    excess = envelope.excess(sites, _SCALP)
    shifts = np.nan_to_num(-excess).clip(-_MOST_SHRINKING, _MOST_GROWTH)[:, None] * outward(sites)
    # The features' warp has a cusp at each site, which would dent bare bone; a cubic has none.
    sources, shifts = np.vstack([_vault_sites(), REFERENCE[bony]]), np.pad(shifts, ((0, bony.sum()), (0, 0)))
    by_scalp = RBFInterpolator(sources, shifts, kernel="cubic", smoothing=_VAULT_STIFFNESS)
    return lambda points: by_features(points) + by_scalp(points.reshape(-1, 3)).reshape(points.shape)


def fitted_skull(survey: Survey, warp: Warp, envelope: Envelope) -> tuple[Model, Model]:
    """The cranium and the jaw, with their teeth. They are pressed in together, so that they still meet."""
    upper, lower = average_skull()
    parts = [upper.bone.surface, lower.bone.surface, upper.teeth, lower.teeth]
    average = joined(parts).vertices
    on_nose = smoothstep(np.linalg.norm(average - _NOSE, axis=1), 2 * _NOSE_RADIUS, _NOSE_RADIUS)
    room = _MUSCLE_ROOM + (_LEAST_DEPTH - _MUSCLE_ROOM) * on_nose
    points = envelope.pressed(_eased_in(warp(average), room, envelope), _LEAST_DEPTH)
    ends = np.cumsum([len(part.vertices) for part in parts])
    cranium, jaw, *teeth = (replace(part, vertices=own) for part, own in zip(parts, np.split(points, ends)))
    own_upper, own_lower = own_teeth(survey, Role.UPPER_TEETH), own_teeth(survey, Role.LOWER_TEETH)
    if own_upper and own_lower:
        teeth = [own_upper, own_lower]
    return (
        together([replace(upper.bone, surface=cranium), plain(teeth[0], Substance.TOOTH)]),
        together([replace(lower.bone, surface=jaw), plain(teeth[1], Substance.TOOTH)]),
    )


@cache
def _vault_sites() -> Floats:
    """Evenly spread over it, clear of the brow, the temples and the ears."""
    points = average_skull()[0].bone.surface.vertices
    x, y, z = points.T
    points = points[(x >= 0) & ((z > _FOREHEAD_Z) | ((y > _OCCIPUT_Y) & (z > _OCCIPUT_Z)))]
    chosen, distances = [int(points[:, 0].argmin())], np.full(len(points), np.inf)
    while (distances := np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))).max() > _VAULT_CELL:
        chosen.append(int(distances.argmax()))
    half = points[chosen]
    return np.vstack([half, half[half[:, 0] > _VAULT_CELL / 4] * (-1, 1, 1)])


def _eased_in(points: Floats, depths: Floats, envelope: Envelope) -> Floats:
    """What is too near the skin takes its surroundings along, so that the bone keeps its relief."""
    places = (points - points.min(axis=0)).T / _EASING_CELL
    cells, shifts = np.rint(places).astype(int), np.zeros(np.ceil(places.max(axis=1)).astype(int) + 1)
    numbers, ones = np.unique(np.ravel_multi_index(tuple(cells), shifts.shape), return_index=True)
    shifts.flat[numbers] = np.fmax(envelope.excess(points[ones], depths[ones]), 0)
    shifts = gaussian_filter(maximum_filter(shifts, 3), 1.5)
    return points - map_coordinates(shifts, places, order=1)[:, None] * outward(points)
