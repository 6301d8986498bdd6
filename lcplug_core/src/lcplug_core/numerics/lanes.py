"""Eight single-precision numbers that a kernel adds, subtracts and multiplies as one.

LLVM vectorises no loop that updates many parts of one array, as an FFT does. Its vector type
leaves it no choice, and suits any processor.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(operation: Any, instruction: str) -> None:
    """The right-hand side may also be one float32, which then stands in every lane."""

    def result_type(left: Any, right: Any) -> Any:
        return _LANES if left == _LANES and right in (_LANES, types.float32) else None

    def lowered(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        if signature.args[1] == types.float32:
            first = builder.insert_element(_VECTOR(None), right, ir.IntType(32)(0))
            right = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        return getattr(builder, instruction)(left, right)

    type_callable(operation)(lambda context: result_type)
    for right in (_LanesType, types.float32):
        lower_builtin(operation, _LanesType, right)(lowered)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [arguments[1]])


def _holds_lanes(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, row: Any) -> Any:
    """`array.reshape(-1, LANES)[row]`, unchecked."""

    def lowered(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_LANES(array, types.intp), lowered) if _holds_lanes(array) else None


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """`array.reshape(-1, LANES)[row] = lanes`, unchecked."""

    def lowered(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return (types.void(array, types.intp, _LANES), lowered) if _holds_lanes(array) else None
