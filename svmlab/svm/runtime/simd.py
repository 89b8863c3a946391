"""A Numba type for a SIMD vector: a few registers of floats that are worked on as one value.

LLVM's loop vectoriser keeps an array's running sums in memory. A `Vector` value stays in the
processor's vector registers, whichever kind it has. It supports + − * / with vectors or scalars.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from svmlab.svm.runtime.cpu import REGISTER_BYTES

intrinsic: Any = extending.intrinsic  # It drops the first argument, which type checkers cannot see.

# Four registers hide a multiply-add's latency, and leave room for the exponential's own terms.
BYTES = 4 * max(REGISTER_BYTES, 32)
FUSE = ["contract"]


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, BYTES * 8 // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def broadcast(builder: Any, scalar: Any, count: int) -> Any:
    empty = ir.VectorType(scalar.type, count)(None)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), count)(None))


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    """Of the element at a flat index of a contiguous array, whose Numba type is `kind`."""
    data = context.make_array(kind)(context, builder, array).data
    # Numba's pointer may be typed, and llvmlite drops a cast to an opaque one. LLVM folds this.
    opaque = builder.select(cgutils.false_bit, ir.PointerType()(None), data)
    return builder.gep(opaque, [index], source_etype=context.get_value_type(kind.dtype))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the first argument's element at the flat index that is the second."""
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return address(context, builder, signature.args[0], arguments[0], index)


def aligned(shape: tuple[int, ...], dtype: np.dtype) -> NDArray:
    """An empty array that starts on a cache line, so that no vector in it straddles two."""
    size = math.prod(shape) * dtype.itemsize
    memory = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % 64)


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """The vector from flat index `at` of a contiguous array. No bounds are checked."""
    vector = Vector(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = _address(context, builder, signature, arguments)
        return builder.load(place, align=4, typ=context.get_value_type(vector))

    return vector(array, at), generate


@intrinsic
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = _address(context, builder, signature, arguments)
        builder.store(arguments[2], place, align=4)

    return types.void(array, at, vector), generate


@intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Ask for the memory of a later `store`. An address past the array's end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        int32, pointer = ir.IntType(32), ir.PointerType()
        hint = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, hint, "llvm.prefetch.p0")
        start = _address(context, builder, signature, arguments)
        for line in range(0, BYTES + 1, 64):
            place = builder.gep(start, [int32(line)], source_etype=ir.IntType(8))
            builder.call(function, [place, *map(int32, (1, 3, 1))])

    return types.void(array, at), generate


@intrinsic
def accumulate(typing: Any, sums: Any, at: Any, weight: Any, vector: Any) -> Any:
    """sums[at:] += weight · vector, in float64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = _address(context, builder, signature, arguments)
        wide = builder.fpext(arguments[3], ir.VectorType(ir.DoubleType(), vector.count))
        term = builder.fmul(broadcast(builder, arguments[2], vector.count), wide, flags=FUSE)
        total = builder.fadd(builder.load(place, align=8, typ=wide.type), term, flags=FUSE)
        builder.store(total, place, align=8)

    return types.void(sums, at, types.float64, vector), generate


@intrinsic
def bits(typing: Any, number: Any) -> Any:
    """A float's bits as an integer of the same width, or the other way round."""
    other = f"{'int' if isinstance(number, types.Float) else 'float'}{number.bitwidth}"

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    return getattr(types, other)(number), generate


def _shift_into_exponent(builder: Any, value: Any, rounded: Any) -> Any:
    width, mantissa = (32, 23) if isinstance(value.type.element, ir.FloatType) else (64, 52)
    integers = ir.VectorType(ir.IntType(width), value.type.count)
    exponent = builder.shl(builder.bitcast(rounded, integers), integers(mantissa))
    return builder.bitcast(builder.add(builder.bitcast(value, integers), exponent), value.type)


def at_least(vector: Any, floor: Any) -> Any:
    """The greater of the two, lane by lane. Only compiled code calls this."""


def at_most(vector: Any, ceiling: Any) -> Any:
    """The lesser of the two, lane by lane. Only compiled code calls this."""


def times_power_of_two(vector: Any, rounded: Any) -> Any:
    """vector · 2ⁿ, where n is in the lowest bits of `rounded`. Only compiled code calls this."""


def _define(function: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    """Teach Numba a function of two values, of which one may be a scalar."""

    @type_callable(function)
    def result_type(context: Any) -> Any:
        return lambda left, right: next((t for t in (left, right) if isinstance(t, Vector)), None)

    @lower_builtin(function, Vector, Vector)
    @lower_builtin(function, Vector, types.Number)
    @lower_builtin(function, types.Number, Vector)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = signature.return_type

        def widened(value: Any, kind: Any) -> Any:
            if kind == vector:
                return value
            return broadcast(
                builder, context.cast(builder, value, kind, vector.dtype), vector.count
            )

        return emit(builder, *map(widened, arguments, signature.args, strict=True))


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=FUSE))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=FUSE))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=FUSE))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(at_least, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(at_most, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(times_power_of_two, _shift_into_exponent)
