"""Operations that work on each entry by itself."""

import math
from typing import Any

import numpy as np

from numtorch import memory
from numtorch.dispatch import Function, Operand, broadcast, operation
from numtorch.dtypes import BOOL, BYTE, FLOAT, HALF, check_fits, dtype, result_type
from numtorch.errors import lack, refuse
from numtorch.tensor import RESULT, Tensor, derived, needing, perhaps_needing, wrap

_erf = np.vectorize(math.erf, otypes=[float])


def entrywise(
    forward: Function, operands: list[Any], *derivatives: Function, kind: dtype | None = None
) -> Tensor:
    """A derivative's parameters say what it needs: the operands x, y and z, or the result r."""
    kind = kind or result_type(*operands)
    given = [o._array if isinstance(o, Tensor) else np.asarray(o) for o in operands]
    broadcast(*(array.shape for array in given))
    arrays = [a.astype(np.float32 if kind is HALF else kind.numpy, copy=False) for a in given]
    result = np.asarray(forward(*arrays))
    result = result if result.dtype == bool else result.astype(kind.numpy, copy=False)
    result = memory.laid_out_like(result, given)
    values = dict(zip("rxyz", [result, *arrays], strict=False))
    tensors = dict(zip("rxyz", [RESULT, *operands], strict=False))

    def edge(operand: Any, derivative: Function) -> tuple[Any, ...]:
        needs = derivative.__code__.co_varnames[1 : derivative.__code__.co_argcount]
        return operand, lambda g: derivative(g, *map(values.get, needs)), *map(tensors.get, needs)

    return derived(result, *map(edge, operands, derivatives))


def floating(*operands: Any) -> dtype:
    return kind if (kind := result_type(*operands)).is_floating_point else FLOAT


def _numeric(*operands: Any) -> dtype:
    """torch allows some arithmetic on booleans, and refuses the rest."""
    return kind if (kind := result_type(*operands)) is not BOOL else lack("torch.bool")


def _unary(names: str, forward: Function, derivative: Function, kind: Function = floating) -> None:
    def apply(x: Tensor) -> Tensor:
        return entrywise(forward, [x], derivative, kind=kind(x))

    operation(apply, *names.split())


def _binary(names: str, forward: Function, *derivatives: Function, kind: Function) -> None:
    def apply(x: Tensor, other: Operand) -> Tensor:
        return entrywise(forward, [x, other], *derivatives, kind=kind(x, other))

    def between_tensors(x: Tensor, other: Tensor) -> Tensor:
        return apply(x, other)

    takes_numbers = not names.startswith(("logical", "maximum", "minimum", "logaddexp"))
    operation(apply if takes_numbers else between_tensors, *names.split())


def _bitwise(*operands: Any) -> dtype:
    if (kind := result_type(*operands)).is_floating_point:
        refuse(f"\"bitwise_and_cpu\" not implemented for '{kind.title}'", NotImplementedError)
    return kind


def _divisible(x: Operand, other: Operand) -> dtype:
    zero = not np.all(other._array if isinstance(other, Tensor) else other)
    if not (kind := _numeric(x, other)).is_floating_point and zero:
        refuse("ZeroDivisionError")
    return kind


def _flat(g: Any) -> Any:
    return 0 * g


_unary("exp", np.exp, lambda g, r: g * r)
_unary("exp2", np.exp2, lambda g, r: g * r * math.log(2))
_unary("expm1", np.expm1, lambda g, r: g * (r + 1))
_unary("log", np.log, lambda g, x: g / x)
_unary("log2", np.log2, lambda g, x: g / x / math.log(2))
_unary("log10", np.log10, lambda g, x: g / x / math.log(10))
_unary("log1p", np.log1p, lambda g, x: g / (x + 1))
_unary("sqrt", np.sqrt, lambda g, r: g / (2 * r))
_unary("rsqrt", lambda x: 1 / np.sqrt(x), lambda g, r: -0.5 * g * r**3)
_unary("reciprocal", lambda x: 1 / x, lambda g, r: -g * r * r)
_unary("sin", np.sin, lambda g, x: g * np.cos(x))
_unary("cos", np.cos, lambda g, x: -g * np.sin(x))
_unary("tanh", np.tanh, lambda g, r: g * (1 - r * r))
_unary("sigmoid expit", lambda x: 1 / (1 + np.exp(-x)), lambda g, r: g * r * (1 - r))
_unary("erf", _erf, lambda g, x: g * 2 / math.sqrt(math.pi) * np.exp(-x * x))
_unary(
    "entr",
    lambda x: np.where(x < 0, -np.inf, np.where(x == 0, 0, -x * np.log(x))),
    lambda g, x: -g * (1 + np.log(x)),
)
_unary("square", np.square, lambda g, x: 2 * g * x, _numeric)
_unary("abs absolute", np.abs, lambda g, x: g * np.sign(x), _numeric)
_unary("relu", lambda x: np.maximum(x, 0), lambda g, r: np.where(r > 0, g, 0), _numeric)
_unary("sign", lambda x: np.sign(np.nan_to_num(x)), _flat, _numeric)
for _name in ("floor", "ceil", "round", "trunc"):
    _unary(_name, getattr(np, _name), _flat, _numeric)
for _name in ("isnan", "isinf", "isfinite", "isneginf", "isposinf", "logical_not"):
    _unary(_name, getattr(np, _name), _flat, result_type)
_unary("bitwise_not", np.invert, _flat, _bitwise)

_binary("eq", np.equal, kind=result_type)
for _names in ("ne not_equal", "lt less", "le less_equal", "gt greater", "ge greater_equal"):
    _binary(_names, getattr(np, _names.split()[1]), kind=result_type)
for _name in ("and", "or", "xor"):
    _binary(f"logical_{_name}", getattr(np, f"logical_{_name}"), kind=result_type)
    _binary(f"bitwise_{_name}", getattr(np, f"bitwise_{_name}"), kind=_bitwise)
for _name in ("left_shift", "right_shift"):
    _binary(f"bitwise_{_name}", getattr(np, _name), kind=lambda *t: _numeric(*t) and _bitwise(*t))
_binary("remainder", np.remainder, lambda g: g, lambda g, x, y: -g * (x // y), kind=_divisible)
_binary("fmod", np.fmod, lambda g: g, lambda g, x, y: -g * np.trunc(x / y), kind=_divisible)
_binary(
    "maximum",
    np.maximum,
    lambda g, x, y: np.where(x < y, 0, np.where(x == y, g / 2, g)),
    lambda g, x, y: np.where(x > y, 0, np.where(x == y, g / 2, g)),
    kind=result_type,
)
_binary(
    "minimum",
    np.minimum,
    lambda g, x, y: np.where(x > y, 0, np.where(x == y, g / 2, g)),
    lambda g, x, y: np.where(x < y, 0, np.where(x == y, g / 2, g)),
    kind=result_type,
)
_binary(
    "logaddexp",
    np.logaddexp,
    lambda g, x, y: g / (1 + np.exp(y - x)),
    lambda g, x, y: g / (1 + np.exp(x - y)),
    kind=lambda *given: (
        floating(*given) if min(result_type(t).rank for t in given) == 2 else lack("logaddexp(…)")
    ),
)
_binary(
    "xlogy",
    lambda x, y: np.where((x == 0) & (y == y), 0, x * np.log(y)),
    lambda g, x, y: np.where((x == 0) & (y <= 0), 0, g * np.log(y)),
    lambda g, x, y: g * x / y,
    kind=floating,
)


@operation
def neg(x: Tensor) -> Tensor:
    if x.dtype is BOOL:
        refuse("Negation, the `-` operator, on a bool tensor is not supported.")
    return entrywise(np.negative, [x], lambda g: -g)


@operation
def add(x: Operand, other: Operand, *, alpha: float = 1) -> Tensor:
    if isinstance(alpha, float) and not result_type(x, other).is_floating_point:
        refuse("For integral input tensors, argument alpha must not be a floating point number.")
    scaled = np.add if alpha == 1 else lambda x, y: x + alpha * y
    return entrywise(scaled, [x, other], lambda g: g, lambda g: alpha * g)


@operation
def sub(x: Operand, other: Operand, *, alpha: float = 1) -> Tensor:
    if BOOL in (result_type(x), result_type(other)):
        refuse("Subtraction, the `-` operator, with a bool tensor is not supported.")
    return add(x, other, alpha=-alpha)


@operation
def mul(x: Operand, other: Operand) -> Tensor:
    return entrywise(np.multiply, [x, other], lambda g, y: g * y, lambda g, x: g * x)


@operation
def div(x: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode:
        divide: Any = {"floor": np.floor_divide, "trunc": lambda x, y: np.trunc(x / y)}[
            rounding_mode
        ]
        return perhaps_needing(
            entrywise(divide, [x, other], _flat, _flat, kind=_divisible(x, other)), x, other
        )
    derivatives = lambda g, y: g / y, lambda g, x, y: -g * (x / y / y)
    return entrywise(np.divide, [x, other], *derivatives, kind=floating(x, other))


@operation
def floor_divide(x: Operand, other: Operand) -> Tensor:
    def none(g: Any) -> Any:
        refuse("derivative for aten::floor_divide is not implemented")

    return entrywise(np.floor_divide, [x, other], none, none, kind=_divisible(x, other))


@operation
def pow(x: Operand, exponent: Operand) -> Tensor:
    kind = _numeric(x, exponent)
    if not kind.is_floating_point and isinstance(exponent, int) and exponent < 0:
        refuse("Integers to negative integer powers are not allowed.")
    if isinstance(exponent, Tensor) and exponent.dtype is BOOL:
        lack("pow(…)")
    powers = entrywise(
        np.power,
        [x, exponent],
        lambda g, x, y: np.where(y == 0, 0, g * y * x ** (y - 1)),
        lambda g, x, y, r: np.where((x == 0) & (y >= 0), 0, g * r * np.log(x)),
        kind=kind,
    )
    powers = powers if isinstance(x, Tensor) else powers.contiguous()
    return needing(powers, RESULT) if isinstance(exponent, Tensor) else powers


@operation
def clamp(x: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    if min is None and max is None:
        refuse("torch.clamp: At least one of 'min' or 'max' must not be None")
    if min is not None:
        sides = lambda g, x, y: np.where(x >= y, g, 0), lambda g, x, y: np.where(x < y, g, 0)
        x = entrywise(np.maximum, [x, min], *sides, kind=_numeric(x, min))
    if max is not None:
        sides = lambda g, x, y: np.where(x <= y, g, 0), lambda g, x, y: np.where(x > y, g, 0)
        x = entrywise(np.minimum, [x, max], *sides, kind=_numeric(x, max))
    return x


@operation
def clamp_min(x: Tensor, min: Operand) -> Tensor:
    return clamp(x, min)


@operation
def clamp_max(x: Tensor, max: Operand) -> Tensor:
    return clamp(x, None, max)


@operation
def where(condition: Tensor, x: Operand | None = None, other: Operand | None = None) -> Any:
    if x is None and other is None:
        return condition.nonzero(as_tuple=True)
    if condition.dtype not in (BOOL, BYTE):
        refuse(f"where expected condition to be a boolean tensor, but got {condition.dtype.title}")
    kind = result_type(x, other)
    for number in (value for value in (x, other) if not isinstance(value, Tensor)):
        if kind is not HALF:
            check_fits(number, kind)  # type: ignore[arg-type]
    sides = lambda g, x: np.where(x, g, 0), lambda g, x: np.where(x, 0, g)
    return entrywise(np.where, [condition, x, other], _flat, *sides, kind=kind)


@operation
def lerp(x: Tensor, end: Tensor, weight: Operand) -> Tensor:
    if x.dtype is not end.dtype or not x.dtype.is_floating_point:
        lack("lerp(…)")
    return x + weight * (end - x)


@operation
def addcmul(x: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: float = 1) -> Tensor:
    return add(x, tensor1 * tensor2, alpha=value)


@operation
def addcdiv(x: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: float = 1) -> Tensor:
    return add(x, tensor1 / tensor2, alpha=value)


@operation
def nan_to_num(
    x: Tensor, nan: float | None = None, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    mended = np.nan_to_num(x._array, nan=nan or 0.0, posinf=posinf, neginf=neginf)
    return derived(mended, (x, lambda g: g * np.isfinite(x._array), x))


@operation
def isclose(
    x: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    if x.dtype is not other.dtype:
        refuse(f"{x.dtype.title} did not match {other.dtype.title}")
    return entrywise(lambda x, y: np.isclose(x, y, rtol, atol, equal_nan), [x, other])


@operation
def allclose(
    x: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    return bool(isclose(x, other, rtol, atol, equal_nan)._array.all())


@operation
def equal(x: Tensor, other: Tensor) -> bool:
    return bool(np.array_equal(x._array, other._array))


@operation
def isin(elements: Tensor, test_elements: Tensor) -> Tensor:
    return wrap(np.isin(elements._array, test_elements._array))


operation(clamp, "clip")
operation(neg, "negative")
operation(sub, "subtract")
operation(mul, "multiply")
operation(div, "divide", "true_divide")
