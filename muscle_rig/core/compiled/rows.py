"""A point's x, y and z as one short vector, for Numba's kernels. An array of them is (N, 4), in single precision."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from .block_code import ROW

_VECTOR = ir.VectorType(ir.FloatType(), ROW)


class _RowType(types.Type):
    pass


_ROW = _RowType("Row")
register_model(_RowType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _place(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [values[1]])


def _typed_load(_: Any, rows: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        return builder.load(_place(context, builder, signature, values), align=4)

    return _ROW(rows, types.intp), generate


def _typed_store(_: Any, rows: Any, number: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _place(context, builder, signature, values), align=4)

    return types.void(rows, types.intp, row), generate


def _typed_added(_: Any, row: Any, factor: Any, other: Any) -> Any:
    """row + factor * other."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> ir.Value:
        one = builder.insert_element(_VECTOR(None), values[1], ir.IntType(32)(0))
        everywhere = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), ROW)(None))
        return builder.fadd(values[0], builder.fmul(everywhere, values[2], flags=["contract"]), flags=["contract"])

    return _ROW(row, types.float32, other), generate


load: Any = intrinsic(_typed_load)
store: Any = intrinsic(_typed_store)
added: Any = intrinsic(_typed_added)
