"""Where on the skin hair and cards ride."""

import numpy as np

from ..arrays import Floats, Ints, Sparse
from ..face.survey import Role, Survey
from ..geometry.samples import blend_matrix
from ..geometry.surface import Surface
from ..geometry.triangle_tree import TriangleTree
from ..geometry.winding import pieces, sides

_REACH = 60.0  # mm
_BURIED = 3.0  # mm under the skin: such a piece is not meant to be seen there
_MOST_TRIED = 2000  # vertices


def riders(survey: Survey, opened: Surface) -> tuple[Ints, Sparse]:
    """Their vertices, (H,), and the nearest place on the opened skin as a blend of its vertices, (H, V).

    That is a place on a triangle, not a vertex, or a card would sink into a coarse skin.
    """
    hair = np.flatnonzero(survey.roles == Role.HAIR)
    outer = Surface(opened.vertices, opened.triangles[~survey.lining[opened.triangles].all(1)])
    hits = TriangleTree(opened).nearest(
        opened.vertices[hair] + _coming_out(survey, hair, outer), np.full(len(hair), _REACH)
    )
    return hair, blend_matrix(opened.triangles[hits.triangles], hits.barycentric, len(opened.vertices))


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
