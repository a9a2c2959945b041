"""The vertex groups in which the artist paints the layers."""

import numpy as np

from ...core.anatomy.layers import USUAL_LEVEL, WRINKLE_MAPS, template_map
from ...core.face.survey import Role
from .rigged import Rigged, properties

_LEVELS = 100  # Blender takes one weight a call


def layer_group(rigged: Rigged, layer: str) -> str:
    """The name of the one that the layer uses. If it has none, one is made, with what the template gives this face."""
    data, survey, starts = properties(rigged.face), rigged.built.rig.survey, rigged.built.binding.starts
    if (name := getattr(data, f"{layer}_group")) in rigged.face.vertex_groups:
        return name
    is_even = layer in WRINKLE_MAPS
    title = layer.removeprefix("wrinkle_").title() + (" of Wrinkles" if is_even else " Layer")
    name = rigged.face.vertex_groups.new(name=title).name
    is_skin = (survey.roles == Role.SKIN)[survey.welded]
    usual = USUAL_LEVEL if is_even else template_map(survey, layer, survey.face.neutral)[survey.welded]
    levels = np.rint(_LEVELS * usual) * is_skin
    for part, start, end in zip(rigged.parts, starts, starts[1:]):
        if is_skin[start:end].any():
            group = part.vertex_groups.get(name) or part.vertex_groups.new(name=name)
            for level in np.setdiff1d(levels[start:end], 0):
                group.add(np.flatnonzero(levels[start:end] == level).tolist(), level / _LEVELS, "REPLACE")
    setattr(data, f"{layer}_group", name)
    return name
