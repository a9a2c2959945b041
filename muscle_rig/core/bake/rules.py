"""The rule that gives a corrective key its value, as numbers and as a driver's simple expression."""

import re
from dataclasses import dataclass
from string import ascii_letters

import numpy as np

from ..arrays import Floats

LONGEST_EXPRESSION = 255  # Blender's limit
_FACTOR = r"max\(0,(-?\d*\.?\d+)((?:[+-]\d*\.?\d+\*[a-zA-Z])*)\)"


@dataclass(frozen=True)
class Rule:
    """The product of two factors, each max(0, offset + weights . inputs), and at most 1."""

    offsets: Floats  # (2,)
    weights: Floats  # (2, I)

    def __call__(self, inputs: Floats) -> Floats:
        """inputs: (S, I). Returns (S,)."""
        return (inputs @ self.weights.T + self.offsets).clip(0).prod(axis=1).clip(0, 1)

    def variables(self) -> dict[str, int]:
        """The input that each letter of the expression stands for. No name of the artist's gets into an expression."""
        return dict(zip(ascii_letters, np.flatnonzero(self.weights.any(axis=0)).tolist()))

    def expression(self) -> str:
        """The key's slider ends at 1, so this need not."""
        factors = []
        for offset, weights in zip(self.offsets, self.weights):
            terms = (f"{_text(weights[i])}*{letter}" for letter, i in self.variables().items() if weights[i])
            factors.append(f"max(0,{_text(offset).removeprefix('+')}{''.join(terms)})")
        return "*".join(factors)


def read_expression(expression: str) -> list[tuple[float, list[tuple[str, float]]]] | None:
    """Each factor's offset, and its letters with their weights; None unless it has the form of `Rule.expression`."""
    if not re.fullmatch(rf"{_FACTOR}\*{_FACTOR}", expression):
        return None
    return [
        (float(offset), [(letter, float(weight)) for weight, letter in re.findall(r"([+-]\d*\.?\d+)\*(.)", terms)])
        for offset, terms in re.findall(_FACTOR, expression)
    ]


def rounded(numbers: Floats, digits: int) -> Floats:
    """To so many significant digits."""
    return np.array([float(f"{number:.{digits}g}") for number in numbers.ravel()]).reshape(numbers.shape)


def _text(number: float) -> str:
    return re.sub(r"^([+-])0\.", r"\1.", np.format_float_positional(number, sign=True, trim="-"))
