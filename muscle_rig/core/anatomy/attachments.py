"""Where the flesh is pinned to the bones. Elsewhere it slides."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints
from ..face.survey import Survey
from ..geometry import tetrahedra
from ..geometry.ramps import smoothstep
from .bones import Bone
from .flesh import Flesh
from .muscles import Muscles
from .template import Holder, Template
from .tissue import Tissue

_ORIGIN_RADIUS = 4.0


@dataclass(frozen=True)
class Pins:
    nodes: Ints  # (P,)
    volumes: Floats  # (P,): of the flesh that each holds
    on_jaw: Floats  # (P,): 1 or 0


def build_pins(
    survey: Survey, template: Template, tissue: Tissue, flesh: Flesh, muscles: Muscles, bones: dict[Holder, Bone]
) -> Pins:
    node_volumes = flesh.node_volumes()
    cell_size = np.cbrt(5 * tetrahedra.volumes(flesh.nodes, flesh.tets).mean())
    holds = []
    for holder, bone in bones.items():
        spots = [(tissue.warp(spot.site), spot.radius) for spot in template.attachments if spot.holder == holder]
        spots += [(end, _ORIGIN_RADIUS) for end in muscles.lines[:, [0, -1]][muscles.ends == holder]]
        spots += [(point, _ORIGIN_RADIUS) for point in _gum_line(survey, bone, holder)]
        centres, radii = (np.array(column) for column in zip(*spots, strict=True))
        heights, outward = bone.field.evaluate(centres)
        on_bone = centres - heights[:, None] * outward
        distances, nearest = KDTree(on_bone).query(flesh.nodes)
        reach = np.maximum(radii[nearest], 0.75 * cell_size)
        holds.append(smoothstep(distances, 1.5 * reach, 0.5 * reach) * (heights[nearest] < 12))
    nodes = np.flatnonzero(np.maximum(*holds) > 0)
    strongest = np.array([*bones])[np.argmax(holds, axis=0)]
    return Pins(nodes, (np.maximum(*holds) * node_volumes)[nodes], (strongest[nodes] == Holder.JAW).astype(float))


def _gum_line(survey: Survey, bone: Bone, holder: Holder) -> Floats:
    """Points of the bone where the lips and cheeks turn back onto the gums."""
    lip = survey.features["lower_lip_inner" if holder == Holder.JAW else "upper_lip_inner"]
    height = lip[2] + (-22 if holder == Holder.JAW else 22)
    vertices = bone.surface.vertices
    return vertices[(np.abs(vertices[:, 2] - height) < 2) & (vertices[:, 1] < lip[1] + 45)]
