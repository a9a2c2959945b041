"""Contact for the few probes that bear a load. Its derivatives pose it once for each key, and need no others."""

from copy import copy
from typing import Protocol, TypeVar

import numpy as np

from ...arrays import Bools, Ints


class _HasProbes(Protocol):
    probes: Ints


Some = TypeVar("Some", bound=_HasProbes)


class Narrowing:
    def __init__(self, is_watched: Bools, is_placed: Bools, kept: Ints) -> None:
        """Each takes in the one before. is_watched: (P,), whose gaps are still measured. is_placed: whose places those
        depend on. kept: with those that only go into the subdivision of others.
        """
        self._is_watched, self.is_placed, self.kept = is_watched, is_placed, kept
        self.numbers = np.full(len(is_watched), -1)
        self.numbers[kept] = np.arange(len(kept))

    def rows(self, detector: _HasProbes) -> Ints:
        """Those of its gaps that are still measured."""
        return np.flatnonzero(self._is_watched[detector.probes])

    def copied(self, detector: Some) -> Some:
        """With only those probes, under their new numbers."""
        own = copy(detector)
        own.probes = self.numbers[detector.probes[self.rows(detector)]]
        return own

    def triangles(self, triangles: Ints) -> Ints:
        """Those that are wholly placed, under the new numbers."""
        return self.numbers[triangles[self.is_placed[triangles].all(axis=1)]]
