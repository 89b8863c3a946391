"""Compiled kernel arithmetic on tiles that stay in the processor's cache.

Every kernel is an elementwise `activate` of one base value per pair of rows:

    base(x, z) = stretch · x·z + offset(x) + offset(z)

which is −‖x − z‖² for RBF (stretch 2, offset −‖x‖²) and x·z otherwise.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from svmlab.svm.compiled import OPTIONS, compiled, inner

PANEL_BYTES = 256  # Eight 256-bit registers of running sums hide the latency of a multiply-add.
TILE_ROWS = 16
IDENTITY, POWER, EXPONENTIAL, TANH = range(4)


class Activation(NamedTuple):
    """K = function(gamma · base + coef0)."""

    function: int = IDENTITY
    gamma: float = 1.0
    coef0: float = 0.0
    degree: int = 1


class Packed(NamedTuple):
    """Rows in compressed sparse form. Dense rows all share one list of columns."""

    values: NDArray
    columns: NDArray
    starts: NDArray
    offsets: NDArray
    dense: bool


def _exp2(power: Any) -> Any:
    """2^power for power ≤ 0, in the argument's precision. Unlike libm's, it vectorises."""
    raise NotImplementedError("only compiled code calls this")


@overload(_exp2, jit_options=OPTIONS)
def _exp2_for(power: Any) -> Callable[[Any], Any]:
    single = power == types.float32
    real, whole = (np.float32, np.int32) if single else (np.float64, np.int64)
    mantissa_bits = np.finfo(real).nmant
    rounder = real(1.5 * 2**mantissa_bits)  # Adding it leaves the nearest integer in the low bits.
    floor = real(-80 if single else -900)  # Nothing to any sum, yet clear of slow subnormals.
    orders = range(7 if single else 13, -1, -1)
    taylor = [real(math.log(2) ** order / math.factorial(order)) for order in orders]
    odd_and_even = tuple(zip(taylor[2::2], taylor[3::2], strict=True))
    top_odd, top_even = taylor[:2]

    def exp2(power: Any) -> Any:
        # 2^(n + r) = 2^n · Σ (r ln 2)^k / k!, with |r| ≤ ½ and n added to the exponent's bits.
        power = min(max(power, floor), real(0))
        rounded = real(power + rounder)
        remainder = power - (rounded - rounder)
        square = remainder * remainder
        odd, even = top_odd, top_even  # Two short chains of multiply-adds overlap.
        for next_odd, next_even in odd_and_even:
            odd, even = odd * square + next_odd, even * square + next_even
        series = odd * remainder + even
        exponent = whole(rounded.view(whole) << mantissa_bits)
        return whole(real(series).view(whole) + exponent).view(real)

    return exp2


@compiled
def activate(base: NDArray, out: NDArray, activation: Activation) -> None:
    """Turn flat base values into kernel values."""
    real = out.dtype.type
    gamma, coef0, one = real(activation.gamma), real(activation.coef0), real(1)
    if activation.function == EXPONENTIAL:
        rate = real(activation.gamma / math.log(2))
        for k in range(len(out)):
            out[k] = _exp2(rate * base[k])
    elif activation.function == TANH:
        for k in range(len(out)):
            # tanh |t| = (1 − e^(−2|t|)) / (1 + e^(−2|t|))
            argument = gamma * base[k] + coef0
            decay = _exp2(real(-2 / math.log(2)) * abs(argument))
            size = (one - decay) / (one + decay)
            out[k] = size if argument > 0 else -size
    else:
        # Square and multiply, a pass for each bit of the degree. IDENTITY is degree 1.
        for k in range(len(out)):
            out[k] = gamma * base[k] + coef0 if activation.degree else one
        bit = 1
        while 2 * bit <= activation.degree:
            bit *= 2
        while bit > 1:
            bit //= 2
            odd = activation.degree & bit != 0
            for k in range(len(out)):
                out[k] *= out[k] * (gamma * base[k] + coef0 if odd else one)


@intrinsic
def _combine(typing, values, columns, span, panel_row_of, panel, offset, tile, at):  # type: ignore[no-untyped-def]
    """tile[at:at+lanes] = panel[1] + offset + Σₖ values[k] · panel[panel_row_of[columns[k]]]

    `span` is (first value, first column, count). Written as one wide vector operation, because
    LLVM's loop vectoriser would keep the running sums in memory and not in registers.
    """
    lanes = PANEL_BYTES * 8 // panel.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(context.get_value_type(panel.dtype), lanes)
        integer = context.get_value_type(types.intp)

        def address(argument: int, index: Any) -> Any:
            array = context.make_array(signature.args[argument])
            return builder.gep(array(context, builder, arguments[argument]).data, [index])

        def index_at(argument: int, index: Any) -> Any:
            return builder.zext(builder.load(address(argument, index)), integer)

        def panel_row(row: Any) -> Any:
            start = address(4, builder.mul(row, integer(lanes)))
            return builder.load(builder.bitcast(start, vector.as_pointer()), align=4)

        def broadcast(scalar: Any) -> Any:
            first = builder.insert_element(vector(None), scalar, integer(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))

        first_value, first_column, count = cgutils.unpack_tuple(builder, arguments[2])
        start = builder.fadd(panel_row(integer(1)), broadcast(arguments[5]))
        sums = cgutils.alloca_once_value(builder, start)
        with cgutils.for_range(builder, count) as loop:
            value = builder.load(address(0, builder.add(first_value, loop.index)))
            row = index_at(3, index_at(1, builder.add(first_column, loop.index)))
            term = builder.fmul(broadcast(value), panel_row(row), flags=["contract"])
            builder.store(builder.fadd(builder.load(sums), term, flags=["contract"]), sums)
        target = builder.bitcast(address(6, arguments[7]), vector.as_pointer())
        builder.store(builder.load(sums), target, align=4)

    return types.void(values, columns, span, panel_row_of, panel, offset, tile, at), generate


@inner
def _load_panel(
    packed: Packed, rows: NDArray, stretch: float, panel_row_of: NDArray, panel: NDArray
) -> None:
    """Transpose a few rows into `panel`, one to a lane. Panel row 0 is zeros, for the columns
    that none of them uses; row 1 holds their offsets; each column in use has a row after that."""
    for lane in range(panel.shape[1]):
        panel[0, lane] = 0
        panel[1, lane] = packed.offsets[rows[lane]] if lane < len(rows) else 0
    used = 2
    for lane, row in enumerate(rows):
        start = packed.starts[row]
        for k in range(start, packed.starts[row + 1]):
            column = packed.columns[k - start if packed.dense else k]
            if panel_row_of[column] == 0:
                panel_row_of[column] = used
                for other in range(panel.shape[1]):
                    panel[used, other] = 0
                used += 1
            panel[panel_row_of[column], lane] = stretch * packed.values[k]


def scratch(targets: Packed, rows: NDArray, width: int) -> tuple[NDArray, NDArray]:
    """The column map and the panel that `sweep` needs. The panel starts on a cache line."""
    height = width
    if width > 1024 and not targets.dense:
        longest = (targets.starts[rows + 1] - targets.starts[rows]).max(initial=0)
        height = min(width, 64 * int(longest))
    size = (height + 2) * PANEL_BYTES
    memory = np.empty(size + 64, np.uint8)
    panel = memory[-memory.ctypes.data % 64 :][:size].view(targets.values.dtype)
    return np.zeros(width, np.uint32), panel.reshape(height + 2, -1)


@inner
def _deliver(
    values: NDArray,
    at: int,
    count: int,
    weights: NDArray,
    row: int,
    sums: NDArray,
    block: NDArray,
    left: int,
) -> None:
    """Add `count` kernel values, weighted, to `sums`; or with no weights store them in `block`."""
    # Unsigned indices spare the test for negative ones, which would stop vectorisation.
    source, target = np.uint64(at), np.uint64(left)
    if len(weights):
        weight = weights[row]
        for k in range(np.uint64(count)):
            sums[target + k] += weight * values[source + k]
    else:
        for k in range(np.uint64(count)):
            block[row, target + k] = values[source + k]


@compiled
def sweep(
    basis: Packed,
    members: NDArray,
    targets: Packed,
    rows: NDArray,
    stretch: float,
    activation: Activation,
    panel_row_of: NDArray,
    panel: NDArray,
    weights: NDArray,
    sums: NDArray,
    block: NDArray,
    left: int,
) -> None:
    """Compute and deliver K(basis[members], targets[rows]), visiting non-zero features only."""
    lanes = panel.shape[1]
    base = np.empty(TILE_ROWS * lanes, panel.dtype)
    tile = np.empty(TILE_ROWS * lanes, panel.dtype)
    for first in range(0, len(rows), lanes):
        in_panel = rows[first : first + lanes]
        _load_panel(targets, in_panel, stretch, panel_row_of, panel)
        for top in range(0, len(members), TILE_ROWS):
            height = min(TILE_ROWS, len(members) - top)
            for j in range(height):
                member = members[top + j]
                start = basis.starts[member]
                span = (start, 0 if basis.dense else start, basis.starts[member + 1] - start)
                offset = basis.offsets[member]
                _combine(
                    basis.values, basis.columns, span, panel_row_of, panel, offset, base, j * lanes
                )
            activate(base, tile[: height * lanes], activation)
            for j in range(height):
                _deliver(
                    tile, j * lanes, len(in_panel), weights, top + j, sums, block, left + first
                )
        if targets.dense:
            for column in targets.columns:
                panel_row_of[column] = 0
        else:
            for row in in_panel:
                for k in range(targets.starts[row], targets.starts[row + 1]):
                    panel_row_of[targets.columns[k]] = 0


@compiled
def finish(
    dots: NDArray,
    row_offsets: NDArray,
    column_offsets: NDArray,
    activation: Activation,
    weights: NDArray,
    sums: NDArray,
    block: NDArray,
    left: int,
) -> None:
    """Turn a BLAS product into kernel values and deliver them, in one pass over memory."""
    width = dots.shape[1]
    base, values = np.empty(width, dots.dtype), np.empty(width, dots.dtype)
    for row in range(len(dots)):
        for k in range(width):
            base[k] = dots[row, k] + (row_offsets[row] + column_offsets[k])
        activate(base, values, activation)
        _deliver(values, 0, width, weights, row, sums, block, left)


@compiled
def mirror(gram: NDArray, left: int, right: int) -> None:
    """Copy columns left to right, above the diagonal, into the same rows below it."""
    for top in range(0, right, TILE_ROWS):
        for row in range(max(left, top), right):
            for column in range(np.uint64(top), np.uint64(min(top + TILE_ROWS, row))):
                gram[np.uint64(row), column] = gram[column, np.uint64(row)]
