"""One part's share of a `Folding`, as meshes that nodes can read. docs/formats.md lists what they hold."""

from typing import NamedTuple

import numpy as np
from bpy.types import Mesh
from scipy.spatial import KDTree

from ...core.geometry.surface import Surface
from ...core.skin.blood import blood_sites
from ...core.skin.folding import Folding
from ...core.skin.gauge import Gauge
from ..blender import storage
from ..blender.meshes import multires_of, set_triangles
from ..rig.rigged import Rigged

_FAR = 12.0  # mm from a site, where its blood ends


class Holders(NamedTuple):
    skin: Mesh  # the welded triangles, with what the gauge needs
    table: Mesh  # a point for each of the part's vertices


def wrinkled_parts(rigged: Rigged, folding: Folding) -> list[int]:
    """The numbers of those that have any skin that folds. A Multiresolution leaves no place to measure it."""
    folds = np.isin(rigged.built.rig.survey.welded, folding.vertices[folding.room.any(axis=1)])
    numbers = np.unique(rigged.built.binding.parts_of(np.flatnonzero(folds))).tolist()
    return [number for number in numbers if not multires_of(rigged.parts[number])]


def new_holders(rigged: Rigged, part: int, folding: Folding) -> Holders:
    rig, starts = rigged.built.rig, rigged.built.binding.starts
    welded = rig.survey.welded[starts[part] : starts[part + 1]]
    chosen = np.isin(folding.vertices, welded)[folding.skin.triangles].all(axis=1)
    own, corners = np.unique(folding.skin.triangles[chosen], return_inverse=True)
    gauge = Gauge(Surface(folding.skin.vertices[own], corners.reshape(-1, 3)))
    rows = np.full(len(rig.survey.roles), -1)
    rows[folding.vertices[own]] = np.arange(len(own))
    rows = rows[welded]
    sources = np.zeros(len(own), int)
    sources[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    apart, sites = KDTree(rig.survey.face.neutral[rig.moved[blood_sites(rig)]]).query(gauge.rest.vertices)

    fineness = folding.softness[own] / np.sqrt(gauge.areas)
    skin = storage.cloud("skin", np.c_[folding.spots[own], fineness])
    set_triangles(skin, gauge.rest.triangles)
    skin["fineness"] = np.average(fineness, weights=gauge.areas * folding.pools.weights[own].any(axis=1) + 1e-9)
    aa, ab, bb = gauge.metrics(gauge.rest.vertices).T
    for domain, columns in {
        "POINT": {
            "source": sources,
            "site": np.where(apart < _FAR, sites, -1),
            "even": gauge.blur_weights(),
            "wide": gauge.blur_weights(folding.spreads[own]),
            **{f"pool_{name}": values[own] for name, values in vars(folding.pools).items()},
            **{name: getattr(folding, name)[own] for name in ("onsets", "ranges", "room", "habits")},
        },
        "FACE": {
            "first": folding.fibres[chosen, :, 0],
            "second": folding.fibres[chosen, :, 1],
            "inverse": np.c_[bb, -2 * ab, aa] / (aa * bb - ab**2)[:, None],
            "steady": folding.is_steady[chosen],
        },
    }.items():
        for name, values in columns.items():
            storage.add_attribute(skin, name, values, domain)
    table = storage.cloud("skin table", np.c_[rows + 1, np.zeros((len(rows), 2))])
    return Holders(skin, table)
