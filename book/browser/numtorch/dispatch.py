"""The way into every operation: its arguments are checked, and the checker can watch it.

An operation's annotations say what torch accepts. Any failure that is not a known refusal of
torch's counts as a gap, so that a fault of the imitation never becomes a verdict.
"""

import inspect
import operator
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np

from numtorch.dtypes import BOOL, DOUBLE, LONG, dtype, require_cpu
from numtorch.errors import Missing, lack, refuse
from numtorch.tensor import REAL, Tensor

Function = Callable[..., Any]
Operand = Tensor | float
Dims = int | Sequence[int] | None
Tensors = Sequence[Tensor]

# By name. `install` puts each where the real torch has that name: in `torch`, on Tensor, or both.
OPERATIONS: dict[str, Function] = {}
FUNCTIONAL: dict[str, Function] = {}
_NUMPY_NAMES = {"axis": "dim", "keepdims": "keepdim"}
_modes: list["TorchFunctionMode"] = []
_inside = False  # of an operation, whose own steps are neither checked nor watched


class TorchFunctionMode:
    __torch_function__: Function

    def __enter__(self) -> "TorchFunctionMode":
        _modes.append(self)
        return self

    def __exit__(self, *_: Any) -> None:
        _modes.pop()


def watched(function: Function) -> Function:
    """Show each call to the modes that are on."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if _inside or not _modes:
            return function(*args, **kwargs)
        mode = _modes.pop()
        try:
            return mode.__torch_function__(call, (), args, kwargs)
        finally:
            _modes.append(mode)

    return call


def operation(function: Function, *names: str, table: dict[str, Function] = OPERATIONS) -> Function:
    """Offer a function under these names, or else its own. It is returned as it is."""
    for name in names or [function.__name__]:
        table[name] = watched(_checked(function, name, table is OPERATIONS))
    return function


def functional(function: Function) -> Function:
    """Offer a function in `torch.nn.functional`."""
    return operation(function, table=FUNCTIONAL)


def _checked(function: Function, name: str, built_in: bool) -> Function:
    parameters = inspect.signature(function).parameters
    positional = [p for p in parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
    rest = [p for p in parameters.values() if p.kind is p.VAR_POSITIONAL]
    required = [p.name for p in positional if p.default is p.empty]
    renamed = {"input": "x"} if "x" in parameters else {}

    def call(*args: Any, **kwargs: Any) -> Any:
        global _inside
        if _inside:
            return function(*args, **kwargs)
        if len(args) > len(positional) and not rest:
            lack(f"{name}(…)")
        taken = positional + rest * len(args)
        given = [_parsed(name, p, value) for p, value in zip(taken, args, strict=False)]
        named, learns = {}, False
        for key, value in kwargs.items():
            if built_in and name not in REAL["in Python"]:
                key = _NUMPY_NAMES.get(key, key)
            key = renamed.get(key, key)
            if key in parameters and parameters[key] not in rest:
                named[key] = _parsed(name, parameters[key], value)
            elif rest and key == rest[0].name:
                given.append(value)
            elif key not in REAL["keywords"].get(name, [key]):
                refuse(f"{name}() got an unexpected keyword argument '{key}'", TypeError)
            elif key == "requires_grad":
                learns = value
            elif key == "device":
                require_cpu(value)
            elif value is not None:
                lack(f"{name}({key}=…)")
        if absent := [key for key in required[len(args) :] if key not in named]:
            refuse(f"{name}() missing 1 required positional argument: '{absent[0]}'", TypeError)
        _inside = True
        try:
            result = function(*given, **named)
        except Exception as error:
            if not hasattr(error, "_as_torch"):
                lack(f"{name}(…)")
            raise
        finally:
            _inside = False
        return result.requires_grad_() if learns else result

    call.__name__ = call.__qualname__ = name
    return call


def _parsed(name: str, parameter: inspect.Parameter, value: Any) -> Any:
    wanted = parameter.annotation
    if isinstance(value, Missing):
        value()
    if value is parameter.default or wanted is Any:
        return value
    if isinstance(value, np.ndarray):
        lack(f"{name}(numpy.ndarray)")
    value = value.item() if isinstance(value, np.generic) else value
    title, parse = _PARSERS[wanted]
    if (parsed := parse(value)) is None:
        kind = type(value).__name__
        refuse(f"{name}(): argument '{parameter.name}' must be {title}, not {kind}", TypeError)
    return parsed


def whole(value: Any) -> int | None:
    """What torch takes for an int."""
    if isinstance(value, bool) or (isinstance(value, Tensor) and value.dtype is BOOL):
        lack(repr(value))  # it is one in some places only
    if isinstance(value, Tensor) and (value._array.size != 1 or value.dtype.rank != 1):
        return None
    return operator.index(value) if hasattr(value, "__index__") else None


def wholes(*given: Any) -> tuple[int, ...]:
    """Sizes or axes, given one by one or as a sequence."""
    listed = given[0] if len(given) == 1 and isinstance(given[0], list | tuple) else given
    found = [whole(value) for value in listed]
    if None in found:
        kind = type(listed[found.index(None)]).__name__
        refuse(
            f"the argument must be a tuple of ints, but found an element of type {kind}", TypeError
        )
    return tuple(found)  # type: ignore[arg-type]


def _number(value: Any) -> float | None:
    if isinstance(value, Tensor):
        return value._array.item() if not (value.ndim or value.requires_grad) else lack("Tensor")
    return value if isinstance(value, int | float) else None


def _tensors(value: Any) -> list[Tensor] | None:
    if not isinstance(value, list | tuple):
        return None
    for place, item in enumerate(value):
        if not isinstance(item, Tensor):
            kind = type(item).__name__
            refuse(f"expected Tensor as element {place} in argument 0, but got {kind}", TypeError)
    return list(value)


def _of(*kinds: type) -> Function:
    return lambda value: value if isinstance(value, kinds) else None


_PYTHON_TYPES: dict[Any, dtype] = {bool: BOOL, int: LONG, float: DOUBLE}
_PARSERS: dict[Any, tuple[str, Function]] = {
    Tensor: ("Tensor", _of(Tensor)),
    Operand: ("Tensor", _of(Tensor, int, float)),
    Tensors: ("tuple of Tensors", _tensors),
    int: ("int", whole),
    float: ("Number", _number),
    bool: ("bool", _of(bool)),
    str: ("str", _of(str)),
    dtype: ("torch.dtype", lambda v: _PYTHON_TYPES.get(v) if type(v) is type else _of(dtype)(v)),
    Dims: ("tuple of ints", lambda v: wholes(v) if isinstance(v, list | tuple) else whole(v)),
}
_PARSERS |= {kind | None: parser for kind, parser in _PARSERS.items()}


def axis(dim: int, count: int) -> int:
    """One of `count` axes, counted from the front."""
    count = max(count, 1)
    if not -count <= dim < count:
        allowed = f"expected to be in range of [{-count}, {count - 1}], but got {dim}"
        refuse(f"Dimension out of range ({allowed})", IndexError)
    return dim % count


def axes(dims: Dims, count: int) -> tuple[int, ...]:
    """The axes to reduce. None stands for all."""
    if dims is None or dims == ():
        return tuple(range(count))
    found = [axis(dim, count) for dim in ([dims] if isinstance(dims, int) else dims)]
    if len(set(found)) < len(found):
        refuse("a dim appears multiple times in the list of dims")
    return tuple(found) if count else ()


def broadcast(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that these broadcast to."""
    result = shapes[0]
    for shape in shapes[1:]:
        if shape and shape != result:
            count = max(len(result), len(shape))
            pairs = [
                *zip(*((1,) * (count - len(s)) + tuple(s) for s in (result, shape)), strict=True)
            ]
            for dim, (a, b) in reversed(list(enumerate(pairs))):
                if a != b and 1 not in (a, b):
                    refuse(
                        f"The size of tensor a ({a}) must match the size of tensor b ({b}) at "
                        f"non-singleton dimension {dim}"
                    )
            result = tuple(b if a == 1 else a for a, b in pairs)
    return result


def require_float(name: str, x: Tensor) -> None:
    if not x.dtype.is_floating_point:
        refuse(f"{name}(): the input must have a floating point dtype. Got: {x.dtype.title}")
