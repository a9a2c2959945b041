"""How one face's skin folds: which way at each place, from what compression on, and how much of that stays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Ints
from ..face.survey import Role, Survey
from ..geometry.ramps import smoothstep
from ..geometry.surface import Surface
from .chart import charted, in_picture
from .gauge import SMOOTHING, Blur, Gauge
from .regions import AGED_LAYER, LAYERS, load_regions
from .sculpted import Furrows

EASE = 0.25  # of a region's range of compression, over which its lines set in gently
DEEPEST = 1.45  # times a region's depth: beyond, a furrow's walls would meet
SLOPE = float(np.arctanh(1 / DEEPEST) * np.sqrt(1 + EASE))  # so that a full compression gives depth 1
SMOOTHED_BY = 0.4  # the stretch, in ranges of compression, that takes half of a line of age away

_REACH = 9.0  # mm around a region, to which its lines and their swell come
_CORE = 3.0  # mm around a region, within which the skin counts as its own
_HEAD = 135.0, (0, 40, -25)  # mm around this point; beyond it is the body
_STEADY = 0.15  # of the triangles
_GRID = 32  # places across a region, and along it
_LEAST_AREA = 1e-3  # mm^2
_MOST_GAIN = 2.5  # for keys that move the skin without compressing it as life does
_SCULPTED = 0.3, 0.75  # shares of a region's depth in the sculpt, between which ours give way


@dataclass(frozen=True)
class Pools:
    """Each side of each region shares some of its compression. All are (S, L)."""

    numbers: Ints
    weights: Floats  # of a vertex in its pool's mean
    stretch_factors: Floats  # 0, or -1 where stretch counts as compression
    shares: Floats  # that it takes from that mean

    def mixed(self, compressions: Floats) -> Floats:
        given = self.weights * np.maximum(compressions, self.stretch_factors * compressions)
        means = np.bincount(self.numbers.ravel(), given.ravel())
        return compressions + self.shares * (means[self.numbers] - compressions)


@dataclass(frozen=True)
class Folding:
    """On the outer skin of the head: S vertices and T triangles. L is for the layers."""

    vertices: Ints  # (S,), of the surveyed face
    skin: Surface
    triangles: Ints  # (T,), of the surveyed face
    is_steady: Bools  # (T,): the keys move it little, so it tells the head's scale
    spots: Floats  # (S, 2), on the relief's pictures
    fibres: Floats  # (T, L, 2), across the lines; see `Gauge.fibres`
    regions: Ints  # (S, L), or -1
    pools: Pools
    spreads: Floats  # (S,), in mm: skin buckles under the mean compression of a wavelength
    onsets: Floats  # (S, L)
    ranges: Floats  # (S, L): the further compression that brings depth 1
    room: Floats  # (S, L), 0 to 1: what the sculpt has left for us; 0 outside the regions
    habits: Floats  # (S, L): how deeply the keys fold it, about 0 to 1
    softness: Floats  # (S,), in mm

    @cached_property
    def gauge(self) -> Gauge:
        return Gauge(self.skin)

    @cached_property
    def blur(self) -> Blur:
        return self.gauge.blur(self.spreads)

    def depths(self, positions: Floats, gains: Floats, remains: Floats) -> Floats:
        """(S, L). positions: (S, 3). gains, remains: as `for_age` gives them."""
        across = self.blur(self.pools.mixed(self.gauge.compressions(positions, self.fibres)))
        strains, stretches = (across - self.onsets) / self.ranges, (-across / self.ranges).clip(0)
        return self.room * np.hypot(gains * buckled(strains), remains * self.habits / (1 + stretches / SMOOTHED_BY))


def buckled(strains: Floats) -> Floats:
    """Skin does not shorten, so depth goes as the root of the compression. It starts with a finite slope."""
    strains = strains.clip(0)
    return DEEPEST * np.tanh(strains * SLOPE / np.sqrt(strains + EASE))


def for_age(age: float) -> tuple[Floats, Floats]:
    """For each layer: times the depth that an expression brings; and the share of that which stays at rest."""
    gains = np.full(LAYERS, np.interp(age, (5, 25, 70, 100), (0.35, 0.85, 1.2, 1.3)))
    remains = np.full(LAYERS, np.interp(age, (30, 45, 70, 100), (0, 0.17, 0.62, 0.9)))
    gains[AGED_LAYER] = remains[AGED_LAYER] = np.interp(age, (35, 70, 100), (0, 1, 1.5))
    return gains, remains


def folding_of(survey: Survey) -> Folding:
    face, known, triangles = survey.face, load_regions(), outer_triangles(survey)
    vertices, corners = np.unique(face.triangles[triangles], return_inverse=True)
    skin, keys = Surface(face.neutral[vertices], corners.reshape(-1, 3)), face.keys_of(vertices)
    gauge, chart = Gauge(skin), charted(survey.features, skin.vertices)
    regions, distances, ways = _nearest_regions(chart)
    fibres = gauge.fibres(_across(skin, chart, ways))

    def field(name: str) -> Floats:
        return np.array([getattr(region, name) for region in known])[regions]

    def of_nearest(name: str) -> Floats:
        return gauge.blur()(field(name)[np.arange(len(vertices)), distances[:, :AGED_LAYER].argmin(axis=1)])

    wavelengths = of_nearest("spacing")
    spreads, furrows = wavelengths.clip(SMOOTHING), Furrows(gauge, fibres, wavelengths)
    numbers, weights = 2 * regions + (chart[:, :1] > 0), gauge.areas[:, None] * (distances < _CORE)
    weights /= np.bincount(numbers.ravel(), weights.ravel())[numbers].clip(_LEAST_AREA)
    pools, blur = Pools(numbers, weights, -1.0 * field("either_way"), field("pooling")), gauge.blur(spreads)
    # A little more than the most of any key, where several agree.
    reached, sculpted = np.zeros((2, *regions.shape))
    for number in np.flatnonzero(np.diff(keys.indptr)):
        posed = skin.vertices + keys[[number]].toarray().reshape(-1, 3)
        reached = np.cbrt(reached**3 + blur(pools.mixed(gauge.compressions(posed, fibres))).clip(0) ** 3)
        sculpted = np.maximum(sculpted, furrows.added_by(posed))
    in_neutral = np.abs(furrows.at_rest)[:, None] * furrows.alignment(furrows.at_rest)
    gains = np.ones(regions.shape)
    for number, region in enumerate(known):
        own = regions == number
        if (core := own & (distances < _CORE)).any():
            gains[own] = np.clip(region.full / max(np.quantile(reached[core], 0.6), 1e-3), 1, _MOST_GAIN)
            # The median, since a neutral also has edges that are no wrinkles.
            sculpted[own] = np.maximum(sculpted[own], 4 * np.median(in_neutral[core]))
    onsets, ranges = field("onset") / gains, (field("full") - field("onset")) / gains
    reach = _REACH + gauge.edge_lengths[:, None]
    room = smoothstep(distances, reach + 4, reach) * ~survey.lining[vertices, None]
    room[:, :AGED_LAYER] *= smoothstep(sculpted / field("depth") / field("tolerance"), *_SCULPTED[::-1])[:, :AGED_LAYER]
    habits = buckled((reached - onsets) / ranges).clip(0, 1) * field("ageing")
    habits[:, AGED_LAYER] = 0.6 + 0.4 * habits[:, AGED_LAYER]
    motion = np.ravel(keys.power(2).sum(axis=0)).reshape(-1, 3).sum(axis=1)[skin.triangles].sum(axis=1)
    return Folding(
        vertices=vertices,
        skin=skin,
        triangles=triangles,
        is_steady=motion <= np.quantile(motion, _STEADY),
        spots=in_picture(chart),
        fibres=fibres,
        regions=np.where(room > 0, regions, -1),
        pools=pools,
        spreads=spreads,
        onsets=onsets,
        ranges=ranges,
        room=room,
        habits=habits,
        softness=of_nearest("softness"),
    )


def outer_triangles(survey: Survey) -> Ints:
    face, (radius, centre) = survey.face, _HEAD
    is_skin = (survey.roles == Role.SKIN) & (np.linalg.norm(face.neutral - centre, axis=1) < radius)
    has_area = np.linalg.norm(Surface(face.neutral, face.triangles).area_vectors(), axis=1) > _LEAST_AREA
    return np.flatnonzero(is_skin[face.triangles].all(axis=1) & ~survey.lining[face.triangles].all(axis=1) & has_area)


def _nearest_regions(chart: Floats) -> tuple[Ints, Floats, Floats]:
    """In each layer: the region, (P, L), the distance to it, and the way that its lines run there, (P, L, 2)."""
    found = []
    for layer in range(LAYERS):
        numbers = [number for number, region in enumerate(load_regions()) if region.layer == layer]
        places = np.array([load_regions()[number].places(_GRID) for number in numbers])
        distances, nearest = KDTree(places.reshape(-1, 2), balanced_tree=False).query(chart)
        ways = np.gradient(places, axis=2).reshape(-1, 2)
        found.append((np.repeat(numbers, _GRID**2)[nearest], distances, ways[nearest]))
    regions, distances, ways = (np.stack(column, axis=1) for column in zip(*found))
    return regions, distances, ways


def _across(skin: Surface, chart: Floats, ways: Floats) -> Floats:
    """In each triangle, at right angles to each layer's lines, (T, L, 3): the gradient of the distance from them."""
    heights = np.einsum("tci,tli->tlc", chart[skin.triangles], ways[skin.triangles[:, 0], :, ::-1] * (1, -1))
    points = skin.vertices[skin.triangles]
    opposite = np.roll(points, 1, axis=1) - np.roll(points, -1, axis=1)
    return np.cross(skin.area_vectors()[:, None], np.einsum("tlc,tci->tli", heights, opposite))
