"""Short vectors for Numba kernels, which LLVM maps onto whatever SIMD the processor has.

Numba widens every integer to 64 bits, and leaves many loops over bytes scalar. Lanes keep their
array's type and wrap as it does. They take + - * / // & >> and >=, lane by lane, with like lanes
or a number on the right. They exist only inside kernels, and check no bounds.

Numba's cache does not notice an edit here: delete the kernels' __pycache__ after one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# To mypy, which would take an intrinsic's typing context for an argument.
Lanes = Any
_intrinsic: Callable[[Any], Callable[..., Lanes]] = intrinsic(prefer_literal=True)

# LLVM's instruction for unsigned integers and for floats, where there is one.
_INSTRUCTIONS = {
    operator.add: ("add", "fadd"),
    operator.sub: ("sub", "fsub"),
    operator.mul: ("mul", "fmul"),
    operator.truediv: ("", "fdiv"),
    operator.floordiv: ("udiv", ""),
    operator.and_: ("and_", ""),
    operator.rshift: ("lshr", ""),
}


class _Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"{count} lanes of {dtype}")


@register_model(_Vector)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        vector = ir.VectorType(element, kind.count)
        super().__init__(manager, kind, vector)  # type: ignore[no-untyped-call]


def _address(context: Any, builder: Any, kind: Any, values: Any, lanes: _Vector) -> Any:
    array, start = values[:2]
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), context.get_value_type(lanes).as_pointer())


@_intrinsic
def load(_typing: Any, array: Any, start: Any, count: Any) -> Any:
    """`count`, a constant, of a contiguous array's values from the flat index `start`."""
    lanes = _Vector(array.dtype, count.literal_value)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, lanes), align=1)

    return lanes(array, types.int64, count), generate


@_intrinsic
def store(_typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write `lanes` into a contiguous array of their type, from the flat index `start`."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, lanes), align=1)

    return types.void(array, types.int64, _Vector(array.dtype, lanes.count)), generate


@_intrinsic
def cast(_typing: Any, lanes: Any, dtype: Any) -> Any:
    """Unsigned integers as floats, or the reverse, which drops the fraction."""
    result = _Vector(dtype.instance_type, lanes.count)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        convert = builder.fptoui if lanes.dtype in types.real_domain else builder.uitofp
        return convert(values[0], context.get_value_type(result))

    return result(lanes, dtype), generate


@_intrinsic
def where(_typing: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    """Lane by lane, `chosen` where `flags` are set and `otherwise`, perhaps a number, elsewhere."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.select(*values[:2], _spread(context, builder, values[2], otherwise, chosen))

    return chosen(flags, chosen, otherwise), generate


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: _Vector) -> Any:
    """A number in every lane. Lanes stay as they are."""
    if kind == lanes:
        return value
    blank, index = context.get_value_type(lanes)(None), ir.IntType(32)
    first = builder.insert_element(blank, context.cast(builder, value, kind, lanes.dtype), index(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(index, lanes.count)(None))


def _define(operation: Callable[..., Any]) -> None:
    def result(left: Any, right: Any) -> _Vector | None:
        if not isinstance(left, _Vector) or not (right == left or isinstance(right, types.Number)):
            return None
        return _Vector(types.boolean, left.count) if operation is operator.ge else left

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, kind = signature.args
        left, right = values[0], _spread(context, builder, values[1], kind, lanes)
        if operation is operator.ge:
            return builder.icmp_unsigned(">=", left, right)
        instruction = _INSTRUCTIONS[operation][lanes.dtype in types.real_domain]
        return getattr(builder, instruction)(left, right)

    type_callable(operation)(lambda _typing: result)
    for right in (_Vector, types.Number):
        lower_builtin(operation, _Vector, right)(generate)


for _operation in (*_INSTRUCTIONS, operator.ge):
    _define(_operation)
