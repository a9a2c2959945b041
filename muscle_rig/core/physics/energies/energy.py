"""One kind of energy of the flesh. A new one is a subclass in a file of its own, and a line in `model.ENERGIES`."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from ...arrays import Floats
from ..body import Body
from ..drive import Drive
from ..terms import Term

OwnTerm = TypeVar("OwnTerm", bound=Term)


class Energy(ABC, Generic[OwnTerm]):
    def __init__(self, body: Body) -> None:
        self.body = body

    @abstractmethod
    def posed(self, at: Drive) -> OwnTerm:
        """The energy in one pose, in the body's precision."""

    @abstractmethod
    def gradient_derivative(self, term: OwnTerm, u: Floats, change: Drive) -> Floats:
        """The derivative of the term's gradient at a fixed u, along a change of the pose, (N, 3)."""

    def add_stiffness(self, of_tets: Floats, of_nodes: Floats) -> None:
        """Its part of the scalar stiffness, if it has one: weights of the Laplacian, (T,), and springs, (N,)."""
