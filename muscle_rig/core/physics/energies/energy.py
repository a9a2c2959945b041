"""One kind of energy of the flesh. A new one is a subclass in a file of its own, and a line in `model.ENERGIES`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

from ...arrays import Floats
from ..body import Body, ScalarStiffness
from ..drive import Drive
from ..settings import Settings
from ..terms import Term

OwnTerm = TypeVar("OwnTerm", bound=Term)


class Energy(ABC, Generic[OwnTerm]):
    def __init__(self, body: Body) -> None:
        self.body = body

    @staticmethod
    def applies(settings: Settings) -> bool:
        return True

    @abstractmethod
    def posed(self, at: Drive) -> OwnTerm:
        """The energy in one pose, in the body's precision."""

    @abstractmethod
    def gradient_derivative(self, term: OwnTerm, u: Floats, change: Drive) -> Floats:
        """The derivative of the term's gradient at a fixed u, along a change of the pose, (N, 3)."""

    def weighted_derivative(self, term: OwnTerm, u: Floats, adjoint: Floats) -> Callable[[Drive], float]:
        """adjoint . `gradient_derivative`, for many changes. An energy that is costly takes the transpose instead."""
        return lambda change: float(np.vdot(adjoint, self.gradient_derivative(term, u, change)))

    def add_stiffness(self, stiffness: ScalarStiffness) -> None:
        """Its part of the scalar stiffness, if it has one."""


class Unposed(Energy[OwnTerm]):
    """An energy that the keys and bones do not change."""

    def gradient_derivative(self, term: OwnTerm, u: Floats, change: Drive) -> Floats:
        return np.zeros_like(u)
