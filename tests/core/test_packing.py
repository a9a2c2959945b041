import io
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pytest
from scipy.sparse import csr_array

from muscle_rig.core import packing
from muscle_rig.core.arrays import Floats, Ints, Sparse


class Side(IntEnum):
    LEFT = 1


class Pair(NamedTuple):
    first: Ints
    second: float


@dataclass(frozen=True)
class Leaf:
    points: Floats
    name: str


@dataclass(frozen=True)
class Tree:
    leaves: tuple[Leaf, ...]
    matrix: Sparse
    mixed: tuple[int, bool, Side]
    pair: Pair
    by_name: dict[str, list[float]]
    by_side: dict[Side, str]
    absent: Leaf | None
    present: Floats | None


TREE = Tree(
    leaves=(Leaf(np.arange(6, dtype=np.float32).reshape(2, 3).T, 'ünï"\n'), Leaf(np.empty((0, 3), bool), "")),
    matrix=csr_array(np.array([[0, 2.5, 0], [0, 0, 0]])),
    mixed=(np.int64(3), np.bool_(True), Side.LEFT),
    pair=Pair(np.arange(2), 0.5),
    by_name={"a": [0.1, np.inf]},
    by_side={Side.LEFT: "left"},
    absent=None,
    present=np.ones(2),
)


def saved(value, hint):
    file = io.BytesIO()
    packing.save(file, value, hint)
    return io.BytesIO(file.getvalue())


def test_every_kind_of_field_comes_back():
    tree = packing.load(saved(TREE, Tree), Tree)
    for leaf, original in zip(tree.leaves, TREE.leaves, strict=True):
        np.testing.assert_array_equal(leaf.points, original.points, strict=True)
        assert leaf.name == original.name
    np.testing.assert_array_equal(tree.matrix.toarray(), TREE.matrix.toarray())
    assert [(type(item), item) for item in tree.mixed] == [(int, 3), (bool, True), (Side, 1)]
    assert (tree.pair.first.tolist(), tree.pair.second) == ([0, 1], 0.5)
    assert (tree.by_name, tree.by_side, tree.absent) == (TREE.by_name, TREE.by_side, None)
    assert tree.present.tolist() == [1, 1]


@pytest.mark.parametrize(
    "change", [{"present": None}, {"present": np.ones((1, 2))}, {"present": np.zeros(2)}, {"by_name": {"b": []}}]
)
def test_a_fingerprint_outlives_a_round_trip_but_no_change(change):
    original = packing.fingerprint(TREE, Tree)
    assert packing.fingerprint(packing.load(saved(TREE, Tree), Tree), Tree) == original
    assert packing.fingerprint(replace(TREE, **change), Tree) != original


def test_python_objects_are_neither_written_nor_read():
    objects = np.array([{}], object)
    with pytest.raises(TypeError):
        packing.pack(objects, Floats)
    file = io.BytesIO()
    np.savez(file, **packing.pack(np.ones(1), Floats) | {"array_0": objects})
    with pytest.raises(ValueError, match="pickle"):
        packing.load(io.BytesIO(file.getvalue()), Floats)


def test_a_file_of_another_layout_is_refused():
    with pytest.raises(KeyError):
        packing.load(saved(TREE.leaves[0], Leaf), Tree)


def test_a_matrix_that_points_outside_itself_is_refused():
    arrays = packing.pack(TREE.matrix, Sparse)
    with pytest.raises(ValueError):
        packing.unpack(arrays | {"array_1": np.array([99], np.int32)}, Sparse)
