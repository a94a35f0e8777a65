"""Fixed-width float32 vectors for kernels.

numba vectorises long loops, but not arithmetic on a histogram's 8 or 16 bins, nor sums that must
stay in registers. These types compile to LLVM vectors, which every CPU target supports. They work
only inside kernels, take + - * / with each other, and obey NUMBA_BOUNDSCHECK.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from structrack_core.compute.jit import FASTMATH, inline

FLOAT, INT = ir.FloatType(), ir.IntType(32)
FLAGS = sorted(FASTMATH)
Intrinsic = Callable[..., Any]


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"float32x{lanes}")


def _model(manager: Any, vector: Vector) -> Any:
    return models.PrimitiveModel(manager, vector, ir.VectorType(FLOAT, vector.lanes))


register_model(Vector)(_model)


def _address(context: Any, builder: Any, signature: Any, values: Any, lanes: int) -> Any:
    """Pointer to `lanes` elements of argument 0, from the flat index in argument 1."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(lanes - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), lanes)
    return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())


def _is_dense(array: Any) -> bool:
    return bool(array.layout == "C" and array.dtype in (types.float32, types.uint8))


def _loader(lanes: int) -> Intrinsic:
    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            loaded = builder.load(_address(context, builder, signature, values, lanes), align=1)
            is_float = array.dtype == types.float32
            return loaded if is_float else builder.uitofp(loaded, ir.VectorType(FLOAT, lanes))

        return (Vector(lanes)(array, index), emit) if _is_dense(array) else None

    return _intrinsic(load)


def _filler(lanes: int) -> Intrinsic:
    def fill(_: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            scalar = context.cast(builder, values[0], value, types.float32)
            first = builder.insert_element(ir.VectorType(FLOAT, lanes)(None), scalar, INT(0))
            return builder.shuffle_vector(first, first, ir.VectorType(INT, lanes)(None))

        return Vector(lanes)(value), emit

    return _intrinsic(fill)


def _intrinsic(definition: Intrinsic) -> Intrinsic:
    compiled: Intrinsic = intrinsic(definition)
    return compiled


def _binary(instruction: Callable[[Any, Any, Any], Any]) -> Intrinsic:
    def apply(_: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return instruction(builder, *values)

        return (first(first, second), emit) if first == second else None

    return _intrinsic(apply)


def _select(comparison: str) -> Intrinsic:
    return _binary(lambda ir_, a, b: ir_.select(ir_.fcmp_ordered(comparison, a, b), a, b))


def _define_operator(symbol: Any, name: str) -> None:
    apply = _binary(lambda builder, a, b: getattr(builder, name)(a, b, flags=FLAGS))

    def choose(first, second):  # type: ignore[no-untyped-def]  # numba compares the signatures
        return (lambda first, second: apply(first, second)) if isinstance(first, Vector) else None

    overload(symbol, jit_options={"forceinline": True})(choose)


load4, load8, load16 = map(_loader, (4, 8, 16))  # (C-contiguous float32 or uint8 array, flat index)
fill4, fill8, fill16 = map(_filler, (4, 8, 16))  # (number)
minimum, maximum = _select("<"), _select(">")
for _name in ("add", "sub", "mul"):
    _define_operator(getattr(operator, _name), f"f{_name}")
    _define_operator(getattr(operator, f"i{_name}"), f"f{_name}")
_define_operator(operator.truediv, "fdiv")


@_intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write at a flat index. For a uint8 array, lanes must lie in [0, 256) and are truncated."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = values[2]
        if array.dtype == types.uint8:
            whole = builder.fptosi(value, ir.VectorType(INT, vector.lanes))
            value = builder.trunc(whole, ir.VectorType(ir.IntType(8), vector.lanes))
        builder.store(value, _address(context, builder, signature, values, vector.lanes), align=1)

    return (types.void(array, index, vector), emit) if _is_dense(array) else None


@_intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(FLOAT, [FLOAT, values[0].type])
        name = f"llvm.vector.reduce.fadd.v{vector.lanes}f32"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [FLOAT(0), values[0]], fastmath=FLAGS)

    return types.float32(vector), emit


@_intrinsic
def _power_of_two(_: Any, vector: Any) -> Any:
    """2 to the power of each lane's whole part, and the part left over; lanes in (-126, 126)."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers = ir.VectorType(INT, vector.lanes)
        whole = builder.fptosi(values[0], integers)
        bits = builder.shl(builder.add(whole, integers(127)), integers(23))
        rest = builder.fsub(values[0], builder.sitofp(whole, values[0].type))
        parts = [builder.bitcast(bits, values[0].type), rest]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(vector, 2)(vector), emit


@inline
def exp16(exponent: Any) -> Any:
    """e to the power of 16 lanes that are 0 or less, to about 6 digits."""
    power, rest = _power_of_two(maximum(exponent, fill16(-80.0)) * fill16(1.4426950409))
    x = rest * fill16(0.6931471806)
    series = fill16(1 / 40320)
    for coefficient in (1 / 5040, 1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * x + fill16(coefficient)
    return power * series
