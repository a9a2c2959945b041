"""The soft layers of one face, from living.toml or as the artist has painted them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats
from ..face.feature_points import REFERENCE
from ..face.survey import Survey
from ..geometry.ramps import smoothstep
from ..geometry.samples import Samples, sample_surface
from ..geometry.surface import Surface, unit
from ..geometry.warp import radial_warp
from .rig import Rig
from .template import SIDES, load_sites, read_toml
from .tissue import skin_triangles

PAINTABLE = ("skin", "fat", "muscle", "ligaments")
WRINKLE_MAPS = ("wrinkle_strength", "wrinkle_spacing")  # painted in the same way, and usual everywhere at first
USUAL_LEVEL = 0.5  # of the skin's and the muscles' layers
_SPACING = 2.5  # mm
_EDGE = 1.8, 0.5  # radii between which a patch fades in


@dataclass(frozen=True)
class Layers:
    """At each node, (N,). The maps are those of the skin above it, from 0 to 1."""

    skin: Floats
    fat: Floats
    muscle: Floats
    ligaments: Floats
    mouth_wall: Floats
    areas: Floats  # of the outer skin that the node carries
    normals: Floats  # (N, 3), of the skin above it


def layers_of(rig: Rig, painted: Mapping[str, Floats | None]) -> Layers:
    """painted: by layer, (V,), in place of the template's."""
    flesh, skin = rig.flesh, outer_skin(rig, _SPACING)
    above = skin.nearest(flesh.nodes)
    maps = {
        name: template_map(rig.survey, name, skin.points[above])
        if own is None
        else (skin.blend @ own)[above].clip(0, 1)
        for name, own in (dict.fromkeys([*PAINTABLE, "mouth_wall"]) | dict(painted)).items()
    }
    areas = (flesh.skin.load @ (~rig.survey.lining).astype(float)).clip(0)
    around = KDTree(skin.points).query(flesh.nodes, 8)[1]
    return Layers(**maps, areas=areas, normals=unit(skin.normals[around].sum(axis=1)))


def outer_skin(rig: Rig, spacing: float) -> Samples:
    """The neutral's visible skin over the flesh."""
    survey, nodes = rig.survey, rig.flesh.nodes
    triangles = skin_triangles(survey, nodes.min(axis=0), nodes.max(axis=0))
    return sample_surface(Surface(survey.face.neutral, triangles[~survey.lining[triangles].all(axis=1)]), spacing)


def template_map(survey: Survey, layer: str, points: Floats) -> Floats:
    """At points on the neutral's skin, (P,)."""
    data, sites = read_toml("living.toml")[layer], load_sites()
    on_template = radial_warp(survey.features.positions, REFERENCE)(points)
    changes = [np.zeros(len(points))]
    for patch in data["patches"].values():
        path = np.array([sites[site] for site in patch["path"]])
        steps = np.linspace(0, len(path) - 1, 12 * len(path))
        line = np.transpose([np.interp(steps, np.arange(len(path)), column) for column in path.T])
        distances = KDTree(np.vstack([line * mirror for mirror in SIDES.values()])).query(on_template)[0]
        changes.append((patch["level"] - data["base"]) * smoothstep(distances / patch["radius"], *_EDGE))
    return data["base"] + np.max(changes, axis=0) + np.min(changes, axis=0)
