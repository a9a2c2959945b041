"""What every kind of contact reports."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np

from ...arrays import Floats, Ints
from .narrowing import Narrowing
from .probes import Sculpt

WATCHED = 1.2  # mm: a wider gap is left out until the next measurement, so it need not be exact


@dataclass(frozen=True)
class Gaps:
    """One row for each of a detector's probes."""

    distances: Floats  # (n,), negative inside
    normals: Floats  # (n, 3): which way the probe is pushed
    weights: Floats  # (n,), 0 to 1. A contact fades in as the surfaces come to face each other, so nothing pops
    # Where the skin meets itself, the probes that are pushed back, (n, 3), and their shares, (n, 3).
    partners: tuple[Ints, Floats] | None = None


# From the positions of all probes, and a nudge, (3,), of the detector's own against whatever they touch.
Measure: TypeAlias = Callable[[Floats, Floats], Gaps]
UNNUDGED = np.zeros(3)


class Detector(Protocol):
    probes: Ints  # (n,)
    margin: float  # mm: the gap at which the push begins
    push: float  # kPa for each mm inside that
    seal: float  # kPa for each mm by which what the sculpt closes has parted
    excess: float  # mm: an overlap that is left deeper than this is reported

    def posed(self, sculpt: Sculpt) -> Measure: ...

    def narrowed(self, to: Narrowing) -> "Detector":
        """The same gaps, of fewer probes."""


def across(up: Floats) -> Floats:
    """Two unit vectors across a seam's normal, which never points sideways, (2, 3). With it they are right-handed."""
    x, y, z = up
    return np.array([(0, z, -y), (-y * y - z * z, x * y, x * z)]) / np.hypot(y, z)
