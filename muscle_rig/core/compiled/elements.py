"""Elements that each join a few nodes, and a formula evaluated over all of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import prod
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import get_num_threads, njit, prange, types
from numba.extending import intrinsic

from ..arrays import Floats, Ints
from .lanes import LANES, Compiled, tangent

# (displacements of the corners, (n, 3); *constants; *inputs) -> (a vector for each corner, (n, 3); *outputs)
Formula: TypeAlias = Callable[..., tuple[Any, ...]]
Shapes: TypeAlias = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Packed:
    """Several arrays over the elements, in the order that the vector units read."""

    blocks: Floats  # (B, numbers an element, LANES)
    shapes: Shapes


class Elements:
    def __init__(self, corners: Ints, constants: tuple[Floats, ...], dtype: Any) -> None:
        """corners: (E, n). constants: each (E, ...). The last block is padded with zeros."""
        self.corners, self._dtype = corners, np.dtype(dtype)
        self._corners = _in_blocks(corners, np.uint32)
        self._constants = self.pack(*constants)

    def pack(self, *arrays: Floats) -> Packed:
        columns = np.hstack([array.reshape(len(array), prod(array.shape[1:])) for array in arrays])
        return Packed(_in_blocks(columns, self._dtype), tuple(array.shape[1:] for array in arrays))

    def unpack(self, packed: Packed) -> list[Floats]:
        rows = packed.blocks.swapaxes(1, 2).reshape(-1, packed.blocks.shape[1])[: len(self.corners)]
        return _split(rows, packed.shapes)

    def evaluate(self, formula: Formula, displacement: Floats, inputs: Packed) -> tuple[Floats, Packed]:
        """The corners' vectors summed at the nodes, (N, 3), and the outputs. displacement: (N, 3)."""
        return self._run(formula, displacement, inputs.blocks, inputs.shapes, False)

    def differential(
        self, formula: Formula, displacement: Floats, inputs: Packed, step: Floats, input_steps: Packed
    ) -> tuple[Floats, Packed]:
        """The derivative of `evaluate` along a change of the displacement and the inputs."""
        blocks = np.concatenate([inputs.blocks, input_steps.blocks], axis=1)
        return self._run(formula, np.hstack([displacement, step]), blocks, inputs.shapes, True)

    def add_jacobians(self, formula: Formula, displacement: Floats, inputs: Packed, slots: Ints, sums: Floats) -> None:
        """Add the derivative of corner i's vector by axis a of corner j to sums[a, slots[element, i, j]], (3,)."""
        code, shapes = self._compiled(formula, inputs.shapes, True)
        blocks = np.concatenate([inputs.blocks, np.zeros_like(inputs.blocks)], axis=1)
        displacement = np.ascontiguousarray(displacement, self._dtype)
        arguments = code.address, self._corners, displacement, self._constants.blocks, blocks, _size(shapes)
        _add_jacobians(*arguments, slots, sums)

    def _run(
        self, formula: Formula, at_nodes: Floats, blocks: Floats, input_shapes: Shapes, differential: bool
    ) -> tuple[Floats, Packed]:
        code, shapes = self._compiled(formula, input_shapes, differential)
        outputs = np.empty((len(blocks), _size(shapes), LANES), self._dtype)
        at_nodes = np.ascontiguousarray(at_nodes, self._dtype)
        sums = _evaluate(
            code.address, self._corners, at_nodes, self._constants.blocks, blocks, outputs, get_num_threads()
        )
        return sums, Packed(outputs, shapes)

    def _compiled(self, formula: Formula, input_shapes: Shapes, differential: bool) -> tuple[Compiled, Shapes]:
        return _compile(formula, self.corners.shape[1], self._constants.shapes, input_shapes, self._dtype, differential)


@cache
def _compile(
    formula: Formula, corner_count: int, constant_shapes: Shapes, input_shapes: Shapes, dtype: Any, differential: bool
) -> tuple[Compiled, Shapes]:
    output_shapes: list[tuple[int, ...]] = []

    def flat_formula(corners: Floats, constants: Floats, inputs: Floats) -> list[Any]:
        if differential:
            corners, inputs = (
                np.array([value.carrying(step) for value, step in zip(*numbers.reshape(2, -1))], object)
                for numbers in (corners, inputs)
            )
        arguments = _split(np.r_[constants, inputs], constant_shapes + input_shapes)
        vectors, *outputs = formula(corners.reshape(3, -1).T, *(argument[()] for argument in arguments))
        output_shapes.extend(np.shape(output) for output in outputs)
        results = [vectors.T.ravel(), [number for output in outputs for number in np.ravel(output)]]
        return [[*map(tangent, numbers)] for numbers in results] if differential else results

    copies = 1 + differential
    sizes = 3 * corner_count * copies, _size(constant_shapes), _size(input_shapes) * copies
    return Compiled(flat_formula, sizes, 2, dtype), tuple(output_shapes)


def _size(shapes: Shapes) -> int:
    return sum(map(prod, shapes))


def _split(rows: Floats, shapes: Shapes) -> list[Floats]:
    parts = np.split(rows, np.cumsum([*map(prod, shapes)])[:-1], axis=-1)
    return [part.reshape(rows.shape[:-1] + shape) for part, shape in zip(parts, shapes)]


def _in_blocks(rows: Floats, dtype: Any) -> Floats:
    padded = np.zeros((len(rows) + -len(rows) % LANES, rows.shape[1]), dtype)
    padded[: len(rows)] = rows
    return np.ascontiguousarray(padded.reshape(-1, LANES, rows.shape[1]).swapaxes(1, 2))


def _typed_call(_: Any, address: Any, arrays: Any) -> Any:
    """Call the machine code at an address, with pointers to the data of a tuple of arrays."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointers = [
            context.make_array(kind)(context, builder, builder.extract_value(values[1], number)).data
            for number, kind in enumerate(arrays)
        ]
        function = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(builder.inttoptr(values[0], function.as_pointer()), pointers)

    return types.void(address, arrays), generate


_call: Any = intrinsic(_typed_call)


@njit(cache=True, inline="always")
def _gather(at_nodes: Floats, corners: Ints, gathered: Floats) -> None:
    for column in range(at_nodes.shape[1]):
        for corner in range(len(corners)):
            for lane in range(LANES):
                gathered[column, corner, lane] = at_nodes[corners[corner, lane], column]


@njit(cache=True, parallel=True, nogil=True)
def _evaluate(
    address: int, corners: Ints, at_nodes: Floats, constants: Floats, inputs: Floats, outputs: Floats, threads: int
) -> Floats:
    count = corners.shape[1]
    sums = np.empty((threads, len(at_nodes), 3), at_nodes.dtype)
    for thread in prange(threads):
        own = sums[thread]
        own.fill(0)
        gathered = np.empty((at_nodes.shape[1], count, LANES), at_nodes.dtype)
        vectors = np.empty((3, count, LANES), at_nodes.dtype)
        for block in range(len(corners) * thread // threads, len(corners) * (thread + 1) // threads):
            _gather(at_nodes, corners[block], gathered)
            _call(address, (gathered, constants[block], inputs[block], vectors, outputs[block]))
            for corner in range(count):
                for lane in range(LANES):
                    node = corners[block, corner, lane]
                    for axis in range(3):
                        own[node, axis] += vectors[axis, corner, lane]
    return _total(sums)


@njit(cache=True)
def _total(sums: Floats) -> Floats:
    rows = sums.reshape(len(sums), -1)
    for thread in range(1, len(sums)):
        for column in range(rows.shape[1]):
            rows[0, column] += rows[thread, column]
    return sums[0]


@njit(cache=True, parallel=True, nogil=True)
def _add_jacobians(
    address: int,
    corners: Ints,
    displacement: Floats,
    constants: Floats,
    inputs: Floats,
    output_size: int,
    slots: Ints,
    sums: Floats,
) -> None:
    count = corners.shape[1]
    for moved_axis in prange(3):  # each writes a column of its own
        gathered = np.zeros((6, count, LANES), displacement.dtype)
        vectors = np.empty((3, count, LANES), displacement.dtype)
        outputs = np.empty((output_size, LANES), displacement.dtype)
        for block in range(len(corners)):
            _gather(displacement, corners[block], gathered)
            for moved in range(count):
                gathered[3 + moved_axis, moved].fill(1)
                _call(address, (gathered, constants[block], inputs[block], vectors, outputs))
                gathered[3 + moved_axis, moved].fill(0)
                for lane in range(min(LANES, len(slots) - block * LANES)):
                    for corner in range(count):
                        slot = slots[block * LANES + lane, corner, moved]
                        for axis in range(3):
                            sums[moved_axis, slot, axis] += vectors[axis, corner, lane]
