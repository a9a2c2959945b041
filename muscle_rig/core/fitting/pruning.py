"""Choosing the few controls that explain most."""

import numpy as np

from ..arrays import Bools, Floats
from .controls import ACTIVE
from .dogleg import Quadratic, bounded_minimum


def pruned(quadratic: Quadratic, amounts: Floats, most: int) -> tuple[Floats, Bools]:
    """A step after which at most so many controls are off rest, and which are at rest then, (C,).

    amounts: (C,), how far each is from rest; they are the first unknowns. The control goes first whose work the
    others can best take over, as in Hassibi and Stork's Optimal Brain Surgeon.
    """
    _, gradient, hessian, lower, upper = quadratic
    count, dropped = len(amounts), np.zeros(len(gradient), bool)
    offsets = np.r_[amounts, np.zeros(len(gradient) - count)]
    while True:
        forced = np.where(dropped, -offsets, 0)
        step = forced + bounded_minimum(
            Quadratic(0, gradient + hessian @ forced, hessian, np.where(dropped, 0, lower), np.where(dropped, 0, upper))
        )
        if (~dropped[:count]).sum() <= most:
            return step, dropped[:count]
        after = np.abs(offsets + step)
        if (idle := ~dropped[:count] & (after[:count] <= ACTIVE)).any():
            dropped[:count] |= idle
            continue
        free = np.flatnonzero(~dropped & (lower < upper))
        losses = after[free] ** 2 / np.linalg.inv(hessian[np.ix_(free, free)]).diagonal()
        dropped[free[np.where(free < count, losses, np.inf).argmin()]] = True
