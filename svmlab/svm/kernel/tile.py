"""The microkernel for dense rows: a tile of dot products that stays in the vector registers.

A *panel* is a SIMD `Vector`'s worth of rows, transposed so that each has a lane. A *tile* is a few
other rows times one panel. Rows are arrays of *words*, whose type says how they multiply:

    float32, float64    one number
    int32               two int16, whose products are summed exactly
    uint32              four bytes, likewise; a panel holds each less 128, since VNNI wants a sign
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from svmlab.svm.runtime.cpu import REGISTER_BYTES, REGISTERS
from svmlab.svm.runtime.simd import BYTES, FUSE, address, broadcast, intrinsic

# The sums take three quarters of the registers. A panel wider than they is cut into strips.
ROWS, VECTORS = 6, REGISTERS // 8
STRIP_BYTES = VECTORS * REGISTER_BYTES
SQUARE = 8  # The side of a block that is transposed in registers.
INT32, INT64 = ir.IntType(32), ir.IntType(64)


def _shuffle(builder: Any, left: Any, right: Any, lanes: Any) -> Any:
    order = [INT32(lane) for lane in lanes]
    return builder.shuffle_vector(left, right, ir.VectorType(INT32, len(order))(order))


def _multiply_add(builder: Any, word: Any, total: Any, x: Any, z: Any) -> Any:
    """total + x · z, lane by lane."""
    lanes = total.type.count
    if word == types.uint32:
        name = f"llvm.x86.avx512.vpdpbusd.{32 * lanes}"
        signature = ir.FunctionType(total.type, [total.type] * 3)
        dot = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.call(dot, [total, x, z])
    if word == types.int32:  # LLVM knows this pattern as one instruction.
        halves, wide = (ir.VectorType(ir.IntType(bits), 2 * lanes) for bits in (16, 32))
        products = builder.mul(*(builder.sext(builder.bitcast(v, halves), wide) for v in (x, z)))
        even, odd = (_shuffle(builder, products, products, range(k, 2 * lanes, 2)) for k in (0, 1))
        return builder.add(total, builder.add(even, odd))
    return builder.fadd(total, builder.fmul(x, z, flags=FUSE), flags=FUSE)


@intrinsic
def multiply(
    typing: Any,
    words: Any,
    rows: Any,
    offsets: Any,
    panels: Any,
    at: Any,
    stretch: Any,
    out: Any,
    columns: Any,
) -> Any:
    """out[r] = stretch · words[rows[r]] · panel + offsets[rows[r]] + the panel's own offsets.

    The panel starts at flat index `at`. Each of its strips is a row of offsets and then a row for
    each word, of which only `columns` are multiplied. Integer sums may wrap round on the way; the
    result is exact if it fits int32.
    """
    word = words.dtype
    lanes, strip = (size * 8 // word.bitwidth for size in (REGISTER_BYTES, STRIP_BYTES))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(context.get_value_type(word), lanes)
        result = ir.VectorType(context.get_value_type(out.dtype), lanes)
        add, times = builder.add, builder.mul

        def place(argument: int, index: Any) -> Any:
            return address(context, builder, signature.args[argument], arguments[argument], index)

        def splat(argument: int, index: Any) -> Any:
            return broadcast(
                builder, builder.load(place(argument, index), typ=vector.element), lanes
            )

        def panel_row(start: Any) -> list[Any]:
            places = (place(3, add(start, INT64(lanes * v))) for v in range(VECTORS))
            return [builder.load(each, align=4, typ=vector) for each in places]

        def extent(argument: int, axis: int) -> Any:
            array = context.make_array(signature.args[argument])(
                context, builder, arguments[argument]
            )
            return builder.extract_value(array.shape, axis)

        depth = extent(0, 1)
        own = [builder.load(place(1, INT64(r)), typ=INT64) for r in range(ROWS)]
        factor = broadcast(builder, context.cast(builder, arguments[5], stretch, word), lanes)
        with cgutils.for_range(builder, INT64(BYTES // STRIP_BYTES)) as strips:
            left = times(strips.index, INT64(strip))
            start = add(arguments[4], times(left, add(depth, INT64(1))))
            sums = [
                [cgutils.alloca_once_value(builder, vector(None)) for _ in range(VECTORS)]
                for _ in own
            ]
            with cgutils.for_range(builder, extent(7, 0)) as step:
                column = builder.load(place(7, step.index), typ=INT64)
                # Read again, or LLVM shifts it in place, last of all, and runs out of registers.
                again = builder.load_atomic(place(7, step.index), "monotonic", 8, typ=INT64)
                vectors = panel_row(add(start, times(add(again, INT64(1)), INT64(strip))))
                for row, totals in zip(own, sums, strict=True):
                    x = splat(0, add(times(row, depth), column))
                    for total, z in zip(totals, vectors, strict=True):
                        builder.store(
                            _multiply_add(builder, word, builder.load(total), x, z), total
                        )
            for r, (row, totals) in enumerate(zip(own, sums, strict=True)):
                for v, (total, offset) in enumerate(zip(totals, panel_row(start), strict=True)):
                    dots, shift = builder.load(total), splat(2, row)
                    if isinstance(word, types.Integer):
                        base = builder.sitofp(add(times(dots, factor), add(offset, shift)), result)
                    else:  # The offsets meet first, so that K(x, z) is K(z, x) to the bit.
                        base = _multiply_add(
                            builder, word, builder.fadd(offset, shift), dots, factor
                        )
                    corner = r * BYTES * 8 // word.bitwidth + v * lanes
                    builder.store(base, place(6, add(left, INT64(corner))), align=4)

    return types.void(words, rows, offsets, panels, types.int64, stretch, out, columns), generate


@intrinsic
def transpose(
    typing: Any, source: Any, rows: Any, column: Any, target: Any, at: Any, stride: Any
) -> Any:
    """target.flat[at + k · stride + r] = source[rows[r], column + k], for r and k below SQUARE."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def place(argument: int, index: Any) -> Any:
            return address(context, builder, signature.args[argument], arguments[argument], index)

        vector = ir.VectorType(context.get_value_type(source.dtype), SQUARE)
        shape = context.make_array(source)(context, builder, arguments[0]).shape
        width, half, lines = builder.extract_value(shape, 1), SQUARE // 2, []
        for r in range(SQUARE):
            start = builder.mul(builder.load(place(1, INT64(r)), typ=INT64), width)
            lines.append(
                builder.load(place(0, builder.add(start, arguments[2])), align=4, typ=vector)
            )
        # Interleaving line r with line r + 4, three times over, transposes eight lines.
        zips = [
            [k + side for k in range(low, low + half) for side in (0, SQUARE)] for low in (0, half)
        ]
        for _ in range(3):
            lines = [
                _shuffle(builder, lines[r], lines[r + half], order)
                for r in range(half)
                for order in zips
            ]
        for k, line in enumerate(lines):
            index = builder.add(arguments[4], builder.mul(arguments[5], INT64(k)))
            builder.store(line, place(3, index), align=4)

    return types.void(source, rows, types.int64, target, types.int64, types.int64), generate
