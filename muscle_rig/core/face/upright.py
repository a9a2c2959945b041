"""Gravity as a head feels it, against the gravity under which it was sculpted."""

import numpy as np
from scipy.linalg import polar

from ..arrays import Floats

_DOWN = np.array([0.0, 0, -1])
_MOST_TILT = np.radians(20)  # of a face that was modelled upright, from the canonical frame
_UNFELT = 0.02  # g


def gravity_change(to_canonical: Floats, to_world: Floats, gravity: Floats) -> Floats | None:
    """In g and in the canonical frame, (3,); None if it is too small to feel.

    to_canonical, to_world: from the mesh's own frame, (4, 4). gravity: the world's, in g.
    """
    turn = polar(to_canonical[:3, :3])[0]
    axes = np.vstack([turn.T, -turn.T])
    # Whoever models a head stands it along an axis, and that is truer than the tilt of its features.
    nearest = axes[(axes @ _DOWN).argmax()]
    change = turn @ polar(to_world[:3, :3])[0].T @ gravity - (
        nearest if nearest @ _DOWN > np.cos(_MOST_TILT) else _DOWN
    )
    size = np.linalg.norm(change)
    return change * (1 - (_UNFELT / size) ** 2) if size > _UNFELT else None
