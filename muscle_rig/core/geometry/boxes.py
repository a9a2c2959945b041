"""A balanced tree of boxes over triangles or points. Box 1 is the root, and box n holds boxes 2 n and 2 n + 1."""

from typing import TypeAlias

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from ..arrays import Floats, Ints

Vector: TypeAlias = tuple[float, float, float]


def arrange(centres: Floats, per_leaf: int) -> tuple[Ints, Floats]:
    """The order in which the leaves hold the elements, and room for the boxes' low and high corners, (B, 2, 3)."""
    return KDTree(centres, per_leaf).indices, np.empty((2 << (len(centres) // per_leaf).bit_length(), 2, 3))


@njit(cache=True, fastmath=True, error_model="numpy")
def refit(vertices: Floats, elements: Ints, corners: Floats, boxes: Floats) -> None:
    """Fills the elements' corners, (E, C, 3), and the boxes."""
    for box in range(len(boxes) - 1, len(boxes) // 2 - 1, -1):
        first, last = held(box, len(boxes), len(corners))
        for axis in range(3):
            low, high = 1e30, -1e30
            for element in range(first, last):
                for corner in range(elements.shape[1]):
                    corners[element, corner, axis] = value = vertices[elements[element, corner], axis]
                    low, high = min(low, value), max(high, value)
            boxes[box, 0, axis], boxes[box, 1, axis] = low - 1e-6, high + 1e-6
    for box in range(len(boxes) // 2 - 1, 0, -1):
        for axis in range(3):
            boxes[box, 0, axis] = min(boxes[2 * box, 0, axis], boxes[2 * box + 1, 0, axis])
            boxes[box, 1, axis] = max(boxes[2 * box, 1, axis], boxes[2 * box + 1, 1, axis])


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def held(leaf: int, box_count: int, element_count: int) -> tuple[int, int]:
    """The range of a leaf's elements."""
    leaves = box_count // 2
    return (leaf - leaves) * element_count // leaves, (leaf - leaves + 1) * element_count // leaves


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def after(box: int) -> int:
    """The next box that is not inside this one; 0 when there is none."""
    box += 1
    while box & 1 == 0:
        box >>= 1
    return box if box > 1 else 0


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def squared_distance(boxes: Floats, box: int, point: Vector) -> float:
    total = 0.0
    for axis in range(3):
        total += max(boxes[box, 0, axis] - point[axis], point[axis] - boxes[box, 1, axis], 0.0) ** 2
    return total
