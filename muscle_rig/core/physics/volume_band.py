"""How far living flesh may swell or shrink: in each region, as far as one of the keys in play does alone."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from numba import njit
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from ..arrays import Floats, Ints, Sparse
from ..face.pose import Pose
from ..geometry.lattice import CORNERS
from .body import Body
from .sculpted import lone_key, sculpted_shares

_REGION = 8.0  # mm between the centres of two regions, each of which reaches to the next
_UNSEEN = 0.03  # a share of the volume; less is left to the sculpt
_SAMPLED = np.array([1 / 3, 2 / 3, 1])  # a volume is a cubic in a key's weight
_POWERS = np.arange(1, 4)


class VolumeBand:
    def __init__(self, body: Body, centres: Floats, volumes: Floats, ratios: Callable[[Floats], Floats]) -> None:
        """centres, volumes: of the cells. ratios: their volume ratios, from a displacement of the nodes."""
        rig, self._body, self._ratios = body.rig, body, ratios
        # Lids are thinner than a cell, whose volume then means nothing.
        self._spread = (diags_array(1 - rig.flesh.is_lid) @ _regions(centres)).tocsr()
        weights = self._spread.T @ diags_array(volumes)
        self._mean = (diags_array(1 / (weights.sum(axis=1) + volumes.mean() / 10)) @ weights).tocsr()

        poses = [lone_key(rig, key) for key in range(len(rig.survey.face.key_names))]
        sampled = [[self._growth_in(replace(pose, weights=b * pose.weights)) for b in _SAMPLED] for pose in poses]
        granted = 1 - body.settings.strict_volume * (1 - sculpted_shares(rig, body.settings))
        cubics = np.linalg.inv(_SAMPLED[:, None] ** _POWERS) @ np.reshape(
            sampled, (len(poses), 3, self._mean.shape[0])
        )  # (K, 3, R)
        self._cubics = (granted[:, None, None] * cubics).astype(body.dtype)

    def excess(self, pose: Pose, ratios: Floats) -> Floats:
        """How much of each cell's volume ratio in the morph, (C,), is beyond the band."""
        beyond = self._beyond(pose, ratios)
        return self._spread @ (beyond * (1 - 1 / (1 + np.square(beyond / _UNSEEN) ** 2)))

    def derivatives(self, pose: Pose, ratios: Floats) -> tuple[LinearOperator, LinearOperator]:
        """Those of `excess` by the ratios, (C, C), and by the weights, (C, K)."""
        beyond, used = self._beyond(pose, ratios), np.flatnonzero(pose.weights)
        power, regions = np.square(beyond / _UNSEEN) ** 2, np.flatnonzero(beyond)
        spread = aslinearoperator(self._spread @ diags_array(power * (power + 5) / (1 + power) ** 2))
        # Which key sets the limit that is passed, and at which of its two amounts. If none does, the limit is 0.
        amounts, rates = (own.reshape(-1, 1) for own in _amounts(pose.weights[used]))
        keys = np.repeat(used, 2)
        cubics = self._cubics[:, :, regions][keys]
        granted = np.einsum("kp,kpr->kr", amounts**_POWERS, cubics) * np.sign(beyond[regions])
        rows = np.vstack([granted, 0 * regions]).argmax(axis=0)
        [limited] = np.nonzero(rows < len(keys))
        rows = rows[limited]
        slopes = np.sum((_POWERS * rates * amounts ** (_POWERS - 1))[rows] * cubics[rows, :, limited], axis=1)
        limits = csr_array((slopes, (regions[limited], keys[rows])), (len(beyond), len(pose.weights)))
        return spread @ aslinearoperator(self._mean), spread @ aslinearoperator(-limits)

    @cached_property
    def smoothing(self) -> LinearOperator:
        """From values of the cells to their regions' means, (C, C)."""
        return aslinearoperator(self._spread) @ aslinearoperator(self._mean)

    def _beyond(self, pose: Pose, ratios: Floats) -> Floats:
        """For each region."""
        growth, used = self._mean @ (ratios - 1), np.flatnonzero(pose.weights)
        if pose.is_boned:  # the bones count as one more key
            growth -= (1 - self._body.settings.strict_volume) * self._growth_in(replace(pose, weights=0 * pose.weights))
        amounts = _amounts(pose.weights[used])[0].astype(self._cubics.dtype)
        return growth - growth.clip(*_extremes(self._cubics, used, amounts))

    def _growth_in(self, pose: Pose) -> Floats:
        rig = self._body.rig
        morph = self._body.morphs.positions(rig.survey, rig.flesh, pose) - rig.flesh.nodes
        return self._mean @ (self._ratios(morph) - 1)


def _amounts(weights: Floats) -> tuple[Floats, Floats]:
    """The two at which each key's growth is granted, (U, 2), and their derivatives by its weight."""
    # A key that is partly on is part of a larger gesture, so it grants more than it does itself.
    left = (1 - np.abs(weights)).clip(0)
    return np.column_stack([weights, np.sign(weights) * (1 - left**2)]), np.column_stack([0 * left + 1, 2 * left])


@njit(cache=True, fastmath=True)
def _extremes(cubics: Floats, keys: Ints, weights: Floats) -> Floats:
    """The least and the most of 0 and these keys' cubics, each at two weights. (2, R)."""
    extremes = np.zeros((2, cubics.shape[2]), cubics.dtype)
    next_extremes = np.empty_like(extremes)
    for row, key in enumerate(keys):  # a maximum taken in place would become a masked store, which is slow
        w, v = weights[row, 0], weights[row, 1]
        for region in range(cubics.shape[2]):
            a, b, c = cubics[key, 0, region], cubics[key, 1, region], cubics[key, 2, region]
            one, other = w * (a + w * (b + w * c)), v * (a + v * (b + v * c))
            next_extremes[0, region] = min(extremes[0, region], one, other)
            next_extremes[1, region] = max(extremes[1, region], one, other)
        extremes, next_extremes = next_extremes, extremes
    return extremes


def _regions(points: Floats) -> Sparse:
    """Each point as a trilinear blend of regions, (P, R)."""
    corners = np.floor(points / _REGION)[:, None] + CORNERS
    shares = (1 - np.abs(points[:, None] / _REGION - corners)).prod(axis=2)
    regions = np.unique(corners @ (1, 2**12, 2**24), return_inverse=True)[1].ravel()
    return csr_array((shares.ravel(), regions, 8 * np.arange(len(points) + 1)))
