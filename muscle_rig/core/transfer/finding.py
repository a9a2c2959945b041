"""The target's skin, straightened: turned, and scaled along each axis, to lie as the source does."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import RigError
from ..face.locating import SIDES
from ..face.model import Face
from ..face.skin import Skin, still_skin
from ..face.survey import Role
from ..face.validation import FEWEST_SKIN_VERTICES, MOST_SKIN_VERTICES
from ..geometry.alignment import transformed
from ..geometry.parallel_rays import first_hits
from ..geometry.surface import Surface
from ..geometry.winding import pieces, sides
from .openings import find_openings
from .placed import frame_by_points, spreading
from .relief import centrality, view_of
from .rims import MOUTH, PAIRS
from .searching import search
from .source import Source

_ALIKE, _UNLIKE = 0.7, 0.35  # human faces have 0.8 to 0.95; cartoons and lumpy balls have up to 0.6


def found_skin(source: Source, face: Face, own_triangles: Bools, placed: Mapping[str, Floats], roles: Ints) -> Skin:
    """own_triangles: (T,), those among which the skin is. roles: (V,), the artist's, or -1."""
    mesh, own = Surface(face.neutral, face.triangles[own_triangles]), source.survey.features
    given = frame_by_points(mesh, placed, own)
    for frame, likeness in search(mesh, source.visible, own["nose_tip"]) if given is None else [(given, 1.0)]:
        if likeness > _ALIKE:
            return _checked(_skin(face, own_triangles, frame, roles))
        if likeness > _UNLIKE and (skin := _by_openings(source, _skin(face, own_triangles, frame, roles))):
            return _checked(skin)
    raise no_face("nothing on it is shaped like the source's eyes, nose and mouth")


def no_face(reason: str) -> RigError:
    return RigError(
        f"The target does not look like a face: {reason}. If it is one, "
        "place the feature points at the corners of its eyes and mouth, and transfer again."
    )


def _by_openings(source: Source, skin: Skin) -> Skin | None:
    """A cartoon is little like any other face, but it has real eyes and lips, and these settle its frame."""
    own = source.survey.features
    pairs = {MOUTH: ("upper_lip_inner", "lower_lip_inner")} | {s: ("lid_upper" + s, "lid_lower" + s) for s in SIDES}
    for _ in range(2):
        if len(found := find_openings(skin, own.positions)) < 3:
            return None
        middles = [found[name].rim.edges(skin.points)[:, PAIRS // 2].mean(0) for name in pairs]
        skin = skin.reframed(spreading(np.array(middles), np.array([(own[a] + own[b]) / 2 for a, b in pairs.values()])))
    return skin


def _checked(skin: Skin) -> Skin:
    if (count := np.count_nonzero(skin.mask)) < FEWEST_SKIN_VERTICES:
        raise no_face(f"the largest connected piece of its skin has only {count} vertices")
    if count > MOST_SKIN_VERTICES:
        raise RigError(
            f"The target's skin has {count:,} vertices, and the limit is {MOST_SKIN_VERTICES:,}. Decimate it."
        )
    return skin


def _skin(face: Face, own_triangles: Bools, frame: Floats, roles: Ints) -> Skin:
    """The connected part that fills most of the face, unless the artist chose one."""
    surface = Surface(transformed(frame, face.neutral), face.triangles[own_triangles])
    grid = view_of(surface, 3).points
    seen = first_hits(surface, grid[centrality(grid) > 0][:, ::2])[0]
    seen = np.flatnonzero(own_triangles)[seen[seen >= 0]]
    parts = pieces(sides(face.triangles), len(face.neutral))
    main = np.bincount(parts[face.triangles[seen, 0]], minlength=1).argmax()
    chosen = np.isin(parts, parts[roles == Role.SKIN]) if (roles == Role.SKIN).any() else parts == main
    skin = replace(still_skin(face, chosen & np.isin(roles, (-1, Role.SKIN))), frame=frame)
    # A ragged sheet has no inside to tell by.
    if Surface(skin.points, skin.face.triangles[seen]).area_vectors()[:, 1].sum() > 0:
        return replace(skin, face=replace(skin.face, triangles=skin.face.triangles[:, ::-1]))
    return skin
