"""Eight floats as one value in a kernel, with `+ - * /`. LLVM maps it to the processor's own vectors.

The matrices here have rows of a few numbers, too short for numba's vectoriser or for BLAS to pay off.
Indices are neither checked nor counted from the end.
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

from causym.discovery.gradient.compiled import Floats

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(64), LANES)

# numba's own annotation counts the typing context among a caller's arguments.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic
Lanes = Any
_Intrinsic = tuple[Any, Callable[..., Any]]


def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def zeros(*shape: int) -> Floats:
    """Zeros whose rows are padded to whole vectors, none of which straddles two cache lines."""
    shape = (*shape[:-1], padded(shape[-1]))
    store = np.zeros(math.prod(shape) + LANES)
    start = -store.ctypes.data // store.itemsize % LANES
    return store[start : start + math.prod(shape)].reshape(shape)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("causym.Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, _VECTOR)


def _vector(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    single = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return getattr(builder, instruction)(*(_vector(builder, x) for x in operands), flags=["contract"])

    pairs = (_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)
    type_callable(function)(lambda context: lambda left, right: _LANES if (left, right) in pairs else None)
    for pair in pairs:
        lower_builtin(function, *pair)(lower)


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _elementwise(generate: Callable[..., Any], *operands: Any, result: Any = _LANES) -> _Intrinsic:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return generate(builder, *(_vector(builder, value) for value in values))

    return result(*(kind if kind == _LANES else types.float64 for kind in operands)), lower


def _call(builder: Any, name: str, result: Any, *values: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, values, **options)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, signature.args[0], matrix, values[1:3])


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any) -> _Intrinsic:
    """`matrix[row, column : column + LANES]`, of a matrix in C order."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return _LANES(matrix, types.intp, types.intp), lower


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, value: Any) -> _Intrinsic:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(values[3], builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return types.none(matrix, types.intp, types.intp, _LANES), lower


@intrinsic
def entry(typing: Any, matrix: Any, row: Any, column: Any) -> _Intrinsic:
    """`matrix[row, column]`, without the test for negative indices."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values))

    return types.float64(matrix, types.intp, types.intp), lower


@intrinsic
def spread(typing: Any, number: Any) -> _Intrinsic:
    return _elementwise(lambda builder, vector: vector, number)


@intrinsic
def total(typing: Any, value: Any) -> _Intrinsic:
    def generate(builder: Any, vector: Any) -> Any:
        double = _VECTOR.element
        return _call(builder, "vector.reduce.fadd", double, double(-0.0), vector, fastmath=["reassoc"])

    return _elementwise(generate, value, result=types.float64)


@intrinsic
def square_root(typing: Any, value: Any) -> _Intrinsic:
    return _elementwise(lambda builder, vector: _call(builder, "sqrt", _VECTOR, vector), value)


@intrinsic
def if_greater(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> _Intrinsic:
    def generate(builder: Any, first: Any, second: Any, *choices: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", first, second), *choices)

    return _elementwise(generate, left, right, then, otherwise)


@intrinsic
def as_exponent(typing: Any, value: Any) -> _Intrinsic:
    """The float whose sign and exponent are the twelve lowest bits of `value`."""

    def generate(builder: Any, vector: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(vector, _BITS), _BITS([52] * LANES)), _VECTOR)

    return _elementwise(generate, value)
