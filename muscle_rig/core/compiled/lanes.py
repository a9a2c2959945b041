"""A formula written in plain arithmetic, compiled for several elements at a time.

Numba leaves a loop as long as a stress tensor's scalar. So the formula is run once, on numbers that write down what
is done to them as vector instructions. They can carry a derivative along, which gives exact Hessians from the same
formula. It may use + - * /, `np.sqrt` and `.clip`, and NumPy arrays of such numbers; it may not branch.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir

# As many singles as a register holds. More would not fit a stress tensor into the registers.
LANES = 16 if binding.get_host_cpu_features().get("avx512f") else 8


class Lanes:
    """One number in each of the elements, and its derivative."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value, tangent: Any = 0) -> None:
        self._builder, self.value, self.tangent = builder, value, tangent

    def __add__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        return self if other == 0 else self._apply("fadd", other, self.tangent + tangent(other))

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        if other == 0:
            return 0
        return self._apply("fmul", other, self.tangent * _plain(other) + _plain(self) * tangent(other))

    def __rtruediv__(self, other: Any) -> Any:
        inverse = self._like(self._builder.fdiv(self.operand(1), self.value))
        return other * inverse.carrying(-self.tangent * inverse * inverse)

    def __neg__(self) -> "Lanes":
        return self._like(self._builder.fneg(self.value), -self.tangent)

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return self * (1 / other)

    def __pow__(self, exponent: int) -> Any:
        return self if exponent == 1 else self * self ** (exponent - 1)

    __radd__, __rmul__ = __add__, __mul__

    def sqrt(self) -> "Lanes":
        vector, module = self.value.type, self._builder.module
        name = f"llvm.sqrt.v{LANES}{vector.element.intrinsic_name}"
        function = module.globals.get(name) or ir.Function(module, ir.FunctionType(vector, [vector]), name)
        root = self._like(self._builder.call(function, [self.value]))
        return root.carrying(self.tangent * 0.5 / root)

    def clip(self, low: float | None = None, high: float | None = None) -> "Lanes":
        value, derivative = self.value, self.operand(self.tangent)
        for comparison, limit in ("<", low), (">", high):
            if limit is not None:
                beyond = self._builder.fcmp_ordered(comparison, value, self.operand(limit))
                value = self._builder.select(beyond, self.operand(limit), value)
                derivative = self._builder.select(beyond, self.operand(0), derivative)
        return self._like(value, self.tangent and self._like(derivative))

    def carrying(self, derivative: Any) -> "Lanes":
        return self._like(self.value, derivative)

    def _apply(self, instruction: str, other: Any, derivative: Any) -> "Lanes":
        result = getattr(self._builder, instruction)(self.value, self.operand(other), flags=["contract"])
        return self._like(result, derivative)

    def operand(self, number: Any) -> ir.Value:
        return number.value if isinstance(number, Lanes) else ir.Constant(self.value.type, [float(number)] * LANES)

    def _like(self, value: ir.Value, derivative: Any = 0) -> "Lanes":
        return Lanes(self._builder, value, derivative)


def tangent(number: Any) -> Any:
    return number.tangent if isinstance(number, Lanes) else 0


def _plain(number: Any) -> Any:
    return number.carrying(0) if isinstance(number, Lanes) else number
