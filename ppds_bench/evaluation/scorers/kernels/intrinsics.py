"""Two operations that numba does not compile well, spelled in portable LLVM.

numba's cache does not notice edits to this file: clear `__pycache__` after making one.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 8

# Callers omit the typing context, which the annotations of numba do not express.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic


@intrinsic
def popcount(_context: Any, _word: Any) -> Any:
    """The number of set bits in a uint64."""
    return types.uint64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def sum_rows(_context: Any, table: Any, order: Any, start: Any, stop: Any, out: Any) -> Any:
    """Set out[0] to the sum of table[order[start:stop]], and out[1] to that of their magnitudes.

    Arrays are contiguous: `table` float32 (n, LANES), `order` unsigned, `out` float64 (2, LANES).
    Each table row is one vector operation. Magnitudes are summed in single precision.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        table_at, order_at, out_at = (
            context.make_array(signature.args[i])(context, builder, args[i]).data for i in (0, 1, 4)
        )
        singles, doubles, words = (
            ir.VectorType(lane, LANES) for lane in (ir.FloatType(), ir.DoubleType(), ir.IntType(32))
        )
        rows = builder.bitcast(table_at, singles.as_pointer())
        net, swing = (cgutils.alloca_once_value(builder, t(None)) for t in (doubles, singles))
        with cgutils.for_range(builder, args[3], start=args[2]) as loop:
            index = builder.zext(builder.load(builder.gep(order_at, [loop.index])), args[2].type)
            row = builder.load(builder.gep(rows, [index]), align=4)
            size = builder.and_(builder.bitcast(row, words), words([0x7FFFFFFF] * LANES))
            builder.store(builder.fadd(builder.load(net), builder.fpext(row, doubles)), net)
            builder.store(builder.fadd(builder.load(swing), builder.bitcast(size, singles)), swing)
        results = builder.bitcast(out_at, doubles.as_pointer())
        for i, total in enumerate((builder.load(net), builder.fpext(builder.load(swing), doubles))):
            builder.store(total, builder.gep(results, [args[2].type(i)]), align=8)

    return types.void(table, order, types.intp, types.intp, out), build
