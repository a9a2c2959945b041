"""The blood in the skin over a shot: pressure drives it out at once, and effort brings it slowly."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.spatial import KDTree

from ..anatomy.rig import Rig
from ..arrays import Floats, Ints
from ..face.survey import Role
from ..geometry.ramps import smoothstep
from ..geometry.surface import Surface

_MOST_SITES, _VERTICES_A_SITE = 1500, 4  # one number a site is then a twelfth of those of a frame, or less
_NEAR, _AROUND = 7, 24  # sites
_DENT = 0.25, 1.6  # mm below the skin around, between which it pales
_EFFORT = 0.02, 0.14  # the compression between which it flushes
_RISE, _FADE = 1.2, 3.5  # seconds
NOTICED = 0.03


def blood_sites(rig: Rig) -> Ints:
    """Rows of `rig.moved`, spread over the outer skin. Saved files hold their numbers, so the choice must stay."""
    survey = rig.survey
    rows = np.flatnonzero((survey.roles[rig.moved] == Role.SKIN) & ~survey.lining[rig.moved])
    points, most = survey.face.neutral[rig.moved[rows]], min(_MOST_SITES, len(rig.moved) // _VERTICES_A_SITE)
    for cell in 4 * 1.1 ** np.arange(40):
        chosen = np.unique(np.floor(points / cell).astype(np.int64) @ (1, 2**20, 2**40), return_index=True)[1]
        if len(chosen) <= most:
            break
    return rows[chosen]


class Blood:
    """At the sites, from -1, pale, to 1, flushed."""

    def __init__(self, rig: Rig, sites: Ints) -> None:
        face, vertices = rig.survey.face, rig.moved[sites]
        self._rest, self._keys = face.neutral[vertices], face.keys_of(vertices).T.tocsr()
        self._normals = Surface(face.neutral, face.triangles).vertex_normals()[vertices]
        apart, self._around = KDTree(self._rest).query(self._rest, np.arange(min(_AROUND, len(sites))) + 1)
        self._apart, self._near = apart[:, 1:_NEAR].copy(), self._around[:, 1:_NEAR].copy()

    def causes(self, weights: Floats, offsets: Floats) -> Floats:
        """How hard each site is pressed, and how hard it works, (2, P). offsets: the correction there, (P, 3)."""
        # Weight and jiggle move a whole cheek; a finger, a tooth or the other lip leaves a dent.
        sunk = -np.einsum("pi,pi->p", offsets, self._normals)
        pressed = smoothstep(np.minimum(sunk, sunk - sunk.take(self._around).mean(axis=1)), *_DENT)
        posed = self._rest + (self._keys @ weights).reshape(-1, 3) + offsets
        apart = np.sqrt(sum(np.square(axis.take(self._near) - axis[:, None]) for axis in posed.T.copy()))
        compression = (1 - apart / self._apart).clip(0).mean(axis=1)
        return np.array([pressed, np.maximum(smoothstep(compression, *_EFFORT), pressed)], np.float32)


def flows(causes: Iterable[Floats], seconds_a_frame: float, flush: Floats | None = None) -> Iterator[Floats]:
    """Frame by frame. While nobody could see a change, it is the same array as the frame before.

    flush: what the frames before have left, (P,). It is kept up to date.
    """
    rise, fade = 1 - np.exp(-seconds_a_frame / np.array([_RISE, _FADE]))
    shown = None
    for pressed, effort in causes:
        flush = np.zeros(len(effort)) if flush is None else flush
        flush += (effort - flush) * np.where(effort > flush, rise, fade)
        flow = flush * (1 - pressed) - pressed
        if shown is None or np.abs(flow - shown).max() > NOTICED:
            shown = flow
        yield shown


def faded(flush: Floats, seconds: float) -> Floats:
    return flush * np.exp(-seconds / _FADE)
