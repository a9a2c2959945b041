"""Elements that each join a few nodes, and a formula evaluated over all of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numba import get_num_threads, njit, prange

from ..arrays import Floats, Ints
from .block_code import ROW, BlockCode, run_block
from .lanes import LANES, tangent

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
        sums = np.zeros(displacement.shape, self._dtype)
        return sums, self._run(self._compiled(formula, inputs.shapes), displacement, inputs.blocks, sums)

    def add_vectors(self, formula: Formula, displacement: Floats, inputs: Packed, sums: Floats, base: Floats) -> None:
        """The first part of `evaluate` at base + displacement, added to `sums`. The outputs are not worked out."""
        self._run(self._compiled(formula, inputs.shapes, has_outputs=False), displacement, inputs.blocks, sums, base)

    def differential(
        self, formula: Formula, displacement: Floats, inputs: Packed, step: Floats, input_steps: Packed
    ) -> tuple[Floats, Packed]:
        """The derivative of `evaluate` along a change of the displacement and the inputs."""
        blocks, sums = np.concatenate([inputs.blocks, input_steps.blocks], axis=1), np.zeros(step.shape, self._dtype)
        compiled = self._compiled(formula, inputs.shapes, is_differential=True)
        return sums, self._run(compiled, np.hstack([displacement, step]), blocks, sums)

    def add_jacobians(self, formula: Formula, displacement: Floats, inputs: Packed, slots: Ints, sums: Floats) -> None:
        """Add the derivative of corner i's vector by axis a of corner j to sums[a, slots[element, i, j]], (3,)."""
        code = self._compiled(formula, inputs.shapes, is_differential=True, has_outputs=False)[0]
        blocks = np.concatenate([inputs.blocks, np.zeros_like(inputs.blocks)], axis=1)
        displacement = np.ascontiguousarray(displacement, self._dtype)
        _add_jacobians(code.address, self._corners, displacement, self._constants.blocks, blocks, slots, sums)

    def _run(
        self, compiled: tuple[BlockCode, Shapes], at_nodes: Floats, inputs: Floats, sums: Floats, base: Floats | int = 0
    ) -> Packed:
        (code, shapes), padded = compiled, np.empty(at_nodes.size + 1, self._dtype)  # the last row is read whole too
        padded[-1] = 0
        np.add(base, at_nodes, out=padded[:-1].reshape(at_nodes.shape))
        outputs = np.empty((len(inputs), _size(shapes), LANES), self._dtype)
        blocks = self._corners, self._constants.blocks, inputs, outputs
        _evaluate(code.address, *blocks, padded, sums, get_num_threads())
        return Packed(outputs, shapes)

    def _compiled(
        self, formula: Formula, input_shapes: Shapes, is_differential: bool = False, has_outputs: bool = True
    ) -> tuple[BlockCode, Shapes]:
        shapes = self._constants.shapes, input_shapes
        return _compile(formula, self.corners.shape[1], *shapes, self._dtype, is_differential, has_outputs)


@cache
def _compile(
    formula: Formula,
    corner_count: int,
    constant_shapes: Shapes,
    input_shapes: Shapes,
    dtype: Any,
    is_differential: bool,
    has_outputs: bool,
) -> tuple[BlockCode, Shapes]:
    output_shapes: list[tuple[int, ...]] = []

    def flat_formula(corners: Floats, constants: Floats, inputs: Floats) -> tuple[Floats, Floats]:
        if is_differential:
            carrying = np.frompyfunc(lambda value, step: value.carrying(step), 2, 1)
            corners, inputs = (carrying(*np.split(numbers, 2, axis=-1)) for numbers in (corners, inputs))
        arguments = _split(np.r_[constants, inputs], constant_shapes + input_shapes)
        vectors, *outputs = formula(corners, *(argument[()] for argument in arguments))
        output_shapes.extend(np.shape(output) for output in outputs if has_outputs)
        numbers = np.array([number for output in outputs if has_outputs for number in np.ravel(output)], object)
        of = np.frompyfunc(tangent, 1, 1)
        return (of(vectors), of(numbers)) if is_differential else (vectors, numbers)

    copies = 1 + is_differential
    sizes = _size(constant_shapes), _size(input_shapes) * copies
    return BlockCode(flat_formula, (corner_count, 3 * copies), *sizes, dtype), tuple(output_shapes)


def _size(shapes: Shapes) -> int:
    return sum(map(prod, shapes))


def _split(rows: Floats, shapes: Shapes) -> list[Floats]:
    parts = np.split(rows, np.cumsum([*map(prod, shapes)])[:-1], axis=-1)
    return [part.reshape(rows.shape[:-1] + shape) for part, shape in zip(parts, shapes)]


def _in_blocks(rows: Floats, dtype: Any) -> Floats:
    padded = np.zeros((len(rows) + -len(rows) % LANES, rows.shape[1]), dtype)
    padded[: len(rows)] = rows
    return np.ascontiguousarray(padded.reshape(-1, LANES, rows.shape[1]).swapaxes(1, 2))


@njit(cache=True, parallel=True, nogil=True)
def _evaluate(
    address: int,
    corners: Ints,
    constants: Floats,
    inputs: Floats,
    outputs: Floats,
    at_nodes: Floats,
    sums: Floats,
    threads: int,
) -> None:
    own = np.empty((threads, len(sums), ROW), sums.dtype)
    for thread in prange(threads):
        rows = _cleared(own[thread])
        for block in range(len(corners) * thread // threads, len(corners) * (thread + 1) // threads):
            run_block(address, (at_nodes, rows), (corners, constants, inputs, outputs), block)
    _add_rows(own, sums)


@njit(cache=True)
def _cleared(rows: Floats) -> Floats:
    rows.ravel()[:] = 0
    return rows


@njit(cache=True)
def _add_rows(parts: Floats, sums: Floats) -> None:
    flat = sums.ravel()
    for part in parts.reshape(len(parts), -1):
        for node in range(len(sums)):
            for axis in range(3):
                flat[3 * node + axis] += part[ROW * node + axis]


@njit(cache=True, parallel=True, nogil=True)
def _add_jacobians(
    address: int, corners: Ints, displacement: Floats, constants: Floats, inputs: Floats, slots: Ints, sums: Floats
) -> None:
    """Each element gets nodes of its own, so that their vectors are not summed."""
    count = corners.shape[1]
    apart = np.arange(count * LANES).astype(corners.dtype)
    for moved_axis in prange(3):  # each writes a column of its own
        at_nodes, vectors = np.zeros((count + 1, LANES, 6), inputs.dtype), np.empty((count, LANES, ROW), inputs.dtype)
        for block in range(len(corners)):
            for corner in range(count):
                for lane in range(LANES):
                    for axis in range(3):
                        at_nodes[corner, lane, axis] = displacement[corners[block, corner, lane], axis]
            for moved in range(count):
                at_nodes[moved, :, 3 + moved_axis].fill(1)
                run_block(address, (at_nodes, _cleared(vectors), apart), (constants, inputs, inputs), block)
                at_nodes[moved, :, 3 + moved_axis].fill(0)
                for lane in range(min(LANES, len(slots) - block * LANES)):
                    for corner in range(count):
                        slot = slots[block * LANES + lane, corner, moved]
                        for axis in range(3):
                            sums[moved_axis, slot, axis] += vectors[corner, lane, axis]
