"""Machine code for one block of elements: it gathers their nodes, runs the formula, and adds its vectors to the nodes.

A node is read and written as one short vector, and four such rows are turned into lanes by shuffles. Moving the numbers
one at a time would take longer than the formula.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..arrays import Floats
from .lanes import LANES, Lanes

ROW = 4  # numbers: x, y, z and one that means nothing
_INDEX = ir.IntType(32)


class BlockCode:
    """Its arguments point to the nodes' numbers, (N, width), and one more; their sums, (N, ROW); and to the block's
    corners, constants, inputs and outputs, each (count, LANES).

    formula: from the corners' numbers, (corners, width), the constants and the inputs, to vectors and outputs.
    """

    def __init__(
        self,
        formula: Callable[[Floats, Floats, Floats], tuple[Floats, Floats]],
        corners_shape: tuple[int, int],
        constant_count: int,
        input_count: int,
        dtype: Any,
    ) -> None:
        writer, (count, width) = _Writer(dtype), corners_shape
        at_nodes, sums, corners, constants, inputs, outputs = writer.function.args
        gathered = [
            [
                number
                for first in range(0, width, 3)
                for number in writer.gather(at_nodes, corners, corner, width, first)
            ]
            for corner in range(count)
        ]
        vectors, numbers = formula(
            np.array(gathered, object), writer.load(constants, constant_count), writer.load(inputs, input_count)
        )
        for corner, vector in enumerate(vectors):
            writer.scatter(vector, sums, corners, corner)
        writer.store(numbers, outputs)
        writer.builder.ret_void()

        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
            binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), jit=True
        )
        self._engine = binding.create_mcjit_compiler(binding.parse_assembly(str(writer.function.module)), machine)
        self.address: int = self._engine.get_function_address(writer.function.name)


class _Writer:
    def __init__(self, dtype: Any) -> None:
        self._number, self._size = ir.FloatType() if dtype == np.float32 else ir.DoubleType(), np.dtype(dtype).itemsize
        pointers = [self._number.as_pointer()] * 2 + [_INDEX.as_pointer()] + [self._number.as_pointer()] * 3
        self.function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), pointers), "block")
        self.function.attributes.add("nounwind")
        for pointer in self.function.args:
            pointer.add_attribute("noalias")
        self.builder = ir.IRBuilder(self.function.append_basic_block())
        self._zero = Lanes(self.builder, ir.Constant(ir.VectorType(self._number, LANES), None))

    def load(self, pointer: ir.Value, count: int) -> Floats:
        places = [self._at(pointer, _INDEX(n * LANES), LANES) for n in range(count)]
        return np.array([Lanes(self.builder, self.builder.load(at, align=self._size)) for at in places], object)

    def store(self, numbers: Floats, pointer: ir.Value) -> None:
        for n, number in enumerate(numbers):
            self.builder.store(self._zero.operand(number), self._at(pointer, _INDEX(n * LANES), LANES), self._size)

    def gather(self, at_nodes: ir.Value, corners: ir.Value, corner: int, width: int, first: int) -> list[Lanes]:
        rows = [self.builder.load(at, align=self._size) for at in self._rows(at_nodes, corners, corner, width, first)]
        while len(rows) > ROW:
            half = [n for n in range(len(rows)) if not n & ROW]
            rows = [self._shuffled(rows[n], rows[n + ROW], range(2 * rows[n].type.count)) for n in half]
        return [Lanes(self.builder, column) for column in self._transposed(rows)[:3]]

    def scatter(self, vector: Floats, sums: ir.Value, corners: ir.Value, corner: int) -> None:
        if not any(isinstance(number, Lanes) for number in vector):
            return
        rows = self._transposed([self._zero.operand(number) for number in (*vector, vector[2])])
        for lane, at in enumerate(self._rows(sums, corners, corner, ROW, 0)):
            first = lane - lane % ROW
            row = self._shuffled(rows[lane % ROW], rows[lane % ROW], range(first, first + ROW))
            self.builder.store(self.builder.fadd(self.builder.load(at, align=self._size), row), at, self._size)

    def _rows(self, pointer: ir.Value, corners: ir.Value, corner: int, width: int, first: int) -> list[ir.Value]:
        builder, wide = self.builder, ir.IntType(64)
        nodes = [builder.load(builder.gep(corners, [_INDEX(corner * LANES + lane)])) for lane in range(LANES)]
        starts = [builder.add(builder.mul(builder.zext(node, wide), wide(width)), wide(first)) for node in nodes]
        return [self._at(pointer, start, ROW) for start in starts]

    def _transposed(self, vectors: list[ir.Value]) -> list[ir.Value]:
        """Four vectors as a row of 4 by 4 matrices."""

        def picked(one: ir.Value, other: ir.Value, *picks: int) -> ir.Value:
            return self._shuffled(one, other, [first + pick for first in range(0, LANES, ROW) for pick in picks])

        low, high = ([picked(*vectors[n : n + 2], k, k + LANES, k + 1, k + 1 + LANES) for n in (0, 2)] for k in (0, 2))
        return [picked(*pair, k, k + 1, k + LANES, k + 1 + LANES) for pair in (low, high) for k in (0, 2)]

    def _shuffled(self, one: ir.Value, other: ir.Value, picks: Any) -> ir.Value:
        return self.builder.shuffle_vector(one, other, ir.Constant(ir.VectorType(_INDEX, len(picks)), list(picks)))

    def _at(self, pointer: ir.Value, offset: ir.Value, count: int) -> ir.Value:
        vector = ir.VectorType(self._number, count)
        return self.builder.bitcast(self.builder.gep(pointer, [offset]), vector.as_pointer())


def _typed_run(_: Any, address: Any, whole: Any, blocked: Any, block: Any) -> Any:
    """Call the code at an address with pointers to some whole arrays, and to one block of each of the others."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def arrays(kinds: Any, value: Any) -> list[Any]:
            members = cgutils.unpack_tuple(builder, value)
            return [context.make_array(kind)(context, builder, member) for kind, member in zip(kinds, members)]

        pointers = [array.data for array in arrays(whole, values[1])]
        for array in arrays(blocked, values[2]):
            offset = builder.mul(values[3], builder.extract_value(array.strides, 0))
            pointers.append(cgutils.pointer_add(builder, array.data, offset))
        function = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(builder.inttoptr(values[0], function.as_pointer()), pointers)

    return types.void(address, whole, blocked, types.intp), generate


run_block: Any = intrinsic(_typed_run)
