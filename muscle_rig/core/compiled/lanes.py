"""A formula written in plain arithmetic, compiled for sixteen elements at a time.

Numba leaves a loop as long as a stress tensor's scalar. So the formula is run once, on numbers that write down what
is done to them as vector instructions. They can carry a derivative along, which gives exact Hessians from the same
formula. It may use + - * /, `np.sqrt` and `.clip`, and NumPy arrays of such numbers; it may not branch.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import binding, ir

LANES = 16


class Lanes:
    """One number in each of the elements, and its derivative."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value, tangent: Any = 0) -> None:
        self._builder, self._value, self.tangent = builder, value, tangent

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
        inverse = self._like(self._builder.fdiv(self._operand(1), self._value))
        return other * inverse.carrying(-self.tangent * inverse * inverse)

    def __neg__(self) -> "Lanes":
        return self._like(self._builder.fneg(self._value), -self.tangent)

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
        vector, module = self._value.type, self._builder.module
        name = f"llvm.sqrt.v{LANES}{vector.element.intrinsic_name}"
        function = module.globals.get(name) or ir.Function(module, ir.FunctionType(vector, [vector]), name)
        root = self._like(self._builder.call(function, [self._value]))
        return root.carrying(self.tangent * 0.5 / root)

    def clip(self, low: float | None = None, high: float | None = None) -> "Lanes":
        value, derivative = self._value, self._operand(self.tangent)
        for comparison, limit in ("<", low), (">", high):
            if limit is not None:
                beyond = self._builder.fcmp_ordered(comparison, value, self._operand(limit))
                value = self._builder.select(beyond, self._operand(limit), value)
                derivative = self._builder.select(beyond, self._operand(0), derivative)
        return self._like(value, self.tangent and self._like(derivative))

    def carrying(self, derivative: Any) -> "Lanes":
        return self._like(self._value, derivative)

    def _apply(self, instruction: str, other: Any, derivative: Any) -> "Lanes":
        result = getattr(self._builder, instruction)(self._value, self._operand(other), flags=["contract"])
        return self._like(result, derivative)

    def _operand(self, number: Any) -> ir.Value:
        return number._value if isinstance(number, Lanes) else ir.Constant(self._value.type, [float(number)] * LANES)

    def _like(self, value: ir.Value, derivative: Any = 0) -> "Lanes":
        return Lanes(self._builder, value, derivative)


def tangent(number: Any) -> Any:
    return number.tangent if isinstance(number, Lanes) else 0


def _plain(number: Any) -> Any:
    return number.carrying(0) if isinstance(number, Lanes) else number


class Compiled:
    """Machine code that reads and writes blocks of shape (count, LANES): one pointer an input, then one an output.

    formula: from a flat array of numbers for each input to a flat sequence for each output.
    """

    def __init__(self, formula: Callable[..., Sequence[Any]], sizes: Sequence[int], outputs: int, dtype: Any) -> None:
        vector = ir.VectorType(ir.FloatType() if dtype == np.float32 else ir.DoubleType(), LANES)
        module, alignment = ir.Module(), np.dtype(dtype).itemsize
        signature = ir.FunctionType(ir.VoidType(), [vector.as_pointer()] * (len(sizes) + outputs))
        function = ir.Function(module, signature, "formula")
        function.attributes.add("nounwind")
        builder = ir.IRBuilder(function.append_basic_block())
        for pointer in function.args:
            pointer.add_attribute("noalias")

        def row(pointer: ir.Value, number: int) -> ir.Value:
            return builder.gep(pointer, [ir.IntType(32)(number)])

        inputs = [
            np.array([Lanes(builder, builder.load(row(pointer, n), align=alignment)) for n in range(size)], object)
            for pointer, size in zip(function.args, sizes)
        ]
        for pointer, numbers in zip(function.args[len(sizes) :], formula(*inputs), strict=True):
            for n, number in enumerate(numbers):
                builder.store(inputs[0][0]._operand(number), row(pointer, n), align=alignment)
        builder.ret_void()

        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
            binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), jit=True
        )
        self._engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
        self.address: int = self._engine.get_function_address("formula")
