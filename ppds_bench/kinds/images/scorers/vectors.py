"""A vector register of float32 lanes as a numba type, for kernels that must keep sums in registers.

numba's cache does not notice edits to this file: clear `__pycache__` after making one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from ppds_bench.core.hardware import vector_lanes
from ppds_bench.evaluation.scorers.kernels.intrinsics import intrinsic

LANES = vector_lanes()

_FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):
    pass


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_VECTOR = _Vector("vector")


def _place(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = [*cgutils.unpack_tuple(builder, args[1]), context.get_constant(types.intp, 0)]
    first = cgutils.get_item_pointer(context, builder, signature.args[0], array, index)
    return builder.bitcast(first, _FLOATS.as_pointer())


def _call(builder: Any, name: str, result: Any, args: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args, **flags)


@intrinsic
def get(_context: Any, array: Any, index: Any) -> Any:
    """array[index], for a contiguous array whose last axis has LANES. Bounds are not checked."""
    signature = _VECTOR(array, types.UniTuple(types.intp, len(index)))
    return signature, lambda c, builder, s, args: builder.load(_place(c, builder, s, args), align=4)


@intrinsic
def put(_context: Any, array: Any, index: Any, _value: Any) -> Any:
    """array[index] = value, as in `get`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _place(context, builder, signature, args), align=4)

    return types.void(array, types.UniTuple(types.intp, len(index)), _VECTOR), build


@intrinsic
def spread(_context: Any, _value: Any) -> Any:
    """One number in every lane."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _VECTOR(types.float32), build


@intrinsic
def fma(_context: Any, _a: Any, _b: Any, _c: Any) -> Any:
    """a × b + c."""
    signature = _VECTOR(_VECTOR, _VECTOR, _VECTOR)
    return signature, lambda _, builder, __, args: _call(builder, "fmuladd", _FLOATS, args)


@intrinsic
def total(_context: Any, _vector: Any) -> Any:
    """The sum of the lanes, in any order."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        single = ir.FloatType()
        return _call(
            builder, "vector.reduce.fadd", single, [single(0), *args], fastmath=["reassoc"]
        )

    return types.float32(_VECTOR), build
