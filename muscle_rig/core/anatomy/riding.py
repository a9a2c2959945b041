"""Where on the skin hair and cards ride."""

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints, Sparse
from ..face.survey import Role, Survey
from ..geometry.ramps import smoothstep
from ..geometry.samples import blend_matrix
from ..geometry.surface import Surface
from ..geometry.triangle_tree import TriangleTree
from ..geometry.winding import border_sides, pieces, sides

_REACH = 60.0  # mm
_BURIED = 3.0  # mm under the skin: such a piece is not meant to be seen there
_SEAM, _SHORTEST_SEAM, _FADE = 1.5, 6, 15.0  # mm, vertices, mm
_MOST_TRIED = 2000  # vertices


def riders(survey: Survey, opened: Surface) -> tuple[Ints, Sparse]:
    """Their vertices, (H,), and the nearest place on the opened skin as a blend of its vertices, (H, V).

    That is a place on a triangle, not a vertex, or a card would sink into a coarse skin.
    """
    (abutting, shares), hair = _abutting(survey, opened), np.flatnonzero(survey.roles == Role.HAIR)
    outer = Surface(opened.vertices, opened.triangles[~survey.lining[opened.triangles].all(1)])
    points = np.r_[opened.vertices[hair] + _coming_out(survey, hair, outer), opened.vertices[abutting]]
    hits = TriangleTree(opened).nearest(points, np.full(len(points), _REACH))
    weights = hits.barycentric * np.r_[np.ones(len(hair)), shares][:, None]
    return np.r_[hair, abutting], blend_matrix(opened.triangles[hits.triangles], weights, len(opened.vertices))


def _abutting(survey: Survey, opened: Surface) -> tuple[Ints, Floats]:
    """Pieces that go on where the skin ends, but could not be welded to it, ride near there, so that no seam opens."""
    face, others = survey.face, np.flatnonzero(survey.roles == Role.OTHER)
    edges = border_sides(face.triangles[(survey.roles == Role.SKIN)[face.triangles].all(1)])
    edges = edges[np.isin(edges, opened.triangles).all(1)]
    along = np.linspace(face.neutral[edges[:, 0]], face.neutral[edges[:, 1]], 8).reshape(-1, 3)
    distances = KDTree(along).query(face.neutral[others], distance_upper_bound=_FADE)[0].clip(max=_FADE)
    piece = pieces(sides(face.triangles), len(face.neutral))[others]
    is_near = (np.bincount(piece, distances < _SEAM)[piece] >= _SHORTEST_SEAM) & (distances < _FADE)
    return others[is_near], smoothstep(distances[is_near], _FADE, _SEAM)


def _coming_out(survey: Survey, hair: Ints, outer: Surface) -> Floats:
    """A blush or a tear waits inside the head. This is how the key that shows it moves it, (H, 3); 0 for the rest."""
    face, moves = survey.face, np.zeros((len(hair), 3))
    if not len(hair):
        return moves
    tree, normals = TriangleTree(outer), outer.area_vectors()
    piece = np.unique(pieces(sides(face.triangles), len(face.neutral))[hair], return_inverse=True)[1]

    def depths(rows: Ints, points: Floats) -> Floats:
        """Each piece's mean depth under the skin; 0 where it is above."""
        hits = tree.nearest(points, np.full(len(rows), 2 * _REACH))
        is_under = (
            np.einsum("pi,pi->p", points - outer.vertices[outer.triangles[hits.triangles, 0]], normals[hits.triangles])
            < 0
        )
        return np.bincount(piece[rows], hits.distances * is_under, piece.max() + 1) / np.bincount(
            piece[rows], None, piece.max() + 1
        ).clip(1)

    least = depths(np.arange(len(hair)), outer.vertices[hair])
    buried = np.flatnonzero(least[piece] > _BURIED)
    tried, keys = buried[:: len(buried) // _MOST_TRIED + 1], face.keys_of(hair[buried])
    for key in np.flatnonzero(np.diff(keys.indptr)):
        own = face.key(key)[hair]
        shown = depths(tried, outer.vertices[hair[tried]] + own[tried])
        is_better = (shown < least - _BURIED / 2) & np.isin(np.arange(len(least)), piece[tried])
        moves[is_better[piece]], least[is_better] = own[is_better[piece]], shown[is_better]
    return moves
