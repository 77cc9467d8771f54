"""New tensors, and conversions between dtypes and to Python's types."""

import math
from typing import Any

import numpy as np

from numtorch import memory
from numtorch.dispatch import Function, axis, operation, wholes
from numtorch.dtypes import (
    DTYPES,
    FLOAT,
    LONG,
    Size,
    check_fits,
    dtype,
    promote_types,
    require_cpu,
    result_type,
)
from numtorch.errors import lack, refuse
from numtorch.graph import is_grad_enabled
from numtorch.tensor import Tensor, derived, wrap


def _plain(data: Any, kinds: set[dtype], depth: int = 0) -> Any:
    """Nested lists of numbers. The dtypes that were met are added to `kinds`."""
    if isinstance(data, Tensor | np.generic):
        kinds.add(DTYPES[np.dtype(data._array.dtype if isinstance(data, Tensor) else data.dtype)])
        if isinstance(data, Tensor) and data._array.size != 1:
            refuse("only one element tensors can be converted to Python scalars", ValueError)
        return lack("torch.tensor([Tensor])") if data.ndim else data.item()
    if isinstance(data, int | float):
        kinds.add(result_type(data))
        return data
    if isinstance(data, np.ndarray | str):
        lack(f"torch.tensor([{type(data).__name__}])")
    if not isinstance(data, list | tuple | range):
        refuse(f"Could not infer dtype of {type(data).__name__}")
    rows = [_plain(item, kinds, depth + 1) for item in data]
    lengths = [len(row) if isinstance(row, list) else None for row in rows]
    if other := [n for n in lengths if n != lengths[0]]:
        if not (lengths[0] and other[0] is not None):
            lack("torch.tensor(…)")  # torch looks no further than an empty first row
        found = f"{lengths[0]} at dim {depth + 1} (got {other[0]})"
        refuse(f"expected sequence of length {found}", ValueError)
    return rows


@operation
def tensor(data: Any, *, dtype: dtype | None = None) -> Tensor:
    if isinstance(data, Tensor | np.ndarray):
        copy = wrap(np.array(data._array if isinstance(data, Tensor) else data))
        return to(copy, dtype or copy.dtype)
    kinds = set[Any]()
    numbers, kind = _plain(data, kinds), kinds.pop() if kinds else FLOAT
    for other in kinds:
        kind = promote_types(kind, other)
    return wrap(np.array(numbers, (dtype or kind).numpy))


@operation
def as_tensor(data: Any, dtype: dtype | None = None) -> Tensor:
    return to(data, dtype or data.dtype) if isinstance(data, Tensor) else tensor(data, dtype=dtype)


@operation
def from_numpy(array: Any) -> Tensor:
    return (
        wrap(array)
        if array.dtype in DTYPES and min(array.strides, default=0) >= 0
        else lack("from_numpy(…)")
    )


@operation
def new_tensor(x: Tensor, data: Any, *, dtype: dtype | None = None) -> Tensor:
    return tensor(data, dtype=dtype or x.dtype)


@operation
def new(x: Tensor, *given: Any) -> Tensor:
    """The old constructor, which takes sizes or data."""
    if given and all(isinstance(size, int) for size in given):
        return x.new_empty(given)
    if len(given) != 1 or not isinstance(given[0], list | range | np.ndarray):
        lack("torch.Tensor(…)")
    return new_tensor(x, given[0])


@operation
def full(size: Any, fill_value: float, *, dtype: dtype | None = None) -> Tensor:
    if not isinstance(size, list | tuple):
        refuse("full(): argument 'size' must be tuple of ints, not int", TypeError)
    if min(shape := wholes(size), default=0) < 0:
        refuse(f"Trying to create tensor with negative dimension: {list(shape)}")
    check_fits(fill_value, kind := dtype or result_type(fill_value))
    return wrap(np.full(shape, fill_value, kind.numpy))


@operation
def full_like(x: Tensor, fill_value: float, *, dtype: dtype | None = None) -> Tensor:
    filled = full(x.shape, fill_value, dtype=dtype or x.dtype)
    return wrap(memory.laid_out_like(filled._array, [x._array]))


@operation
def new_full(x: Tensor, size: Any, fill_value: float, *, dtype: dtype | None = None) -> Tensor:
    return full(size, fill_value, dtype=dtype or x.dtype)


def _constant(name: str, value: float) -> None:
    def plain(*size: Any, dtype: dtype | None = None) -> Tensor:
        return full(wholes(*size), value, dtype=dtype or FLOAT)

    def like(x: Tensor, *, dtype: dtype | None = None) -> Tensor:
        return full_like(x, value, dtype=dtype)

    def new(x: Tensor, *size: Any, dtype: dtype | None = None) -> Tensor:
        return plain(*size, dtype=dtype or x.dtype)

    operation(plain, name)
    operation(like, f"{name}_like")
    operation(new, f"new_{name}")


_constant("zeros", 0)
_constant("ones", 1)
_constant("empty", 77)  # not zero, so that code which relies on it fails here too


@operation
def arange(
    start: float = 0, end: float | None = None, step: float = 1, *, dtype: dtype | None = None
) -> Tensor:
    start, end = (0, start) if end is None else (start, end)
    if not step or (end - start) * step < 0:
        refuse("upper bound and lower bound inconsistent with step sign")
    kind = promote_types(LONG, result_type(start, end, step))
    if dtype and dtype.rank < kind.rank:
        lack("arange(dtype=…)")
    steps = np.arange(math.ceil((end - start) / step), dtype="int64")
    return wrap((start + step * steps).astype((dtype or kind).numpy))


@operation
def linspace(start: float, end: float, steps: int, *, dtype: dtype | None = None) -> Tensor:
    return wrap(np.linspace(start, end, steps).astype((dtype or FLOAT).numpy))


@operation
def eye(n: int, m: int | None = None, *, dtype: dtype | None = None) -> Tensor:
    return wrap(np.eye(n, m, dtype=(dtype or FLOAT).numpy))


@operation
def to(x: Tensor, *targets: Any, dtype: dtype | None = None) -> Tensor:
    for target in targets:
        if isinstance(target, Tensor) or type(target) is type(FLOAT):
            dtype = target.dtype if isinstance(target, Tensor) else target
        else:
            require_cpu(target)
    if dtype in (None, x.dtype):
        return x
    converted = memory.laid_out_like(x._array.astype(dtype.numpy), [x._array])
    return derived(converted, (x, lambda g: g))


def _conversion(kind: dtype) -> Function:
    def convert(x: Tensor) -> Tensor:
        return to(x, dtype=kind)

    return convert


for _kind in DTYPES.values():
    operation(_conversion(_kind), _kind.title.lower())
operation(to, "cpu", "type_as")


def type_(x: Tensor, dtype: Any = None) -> Tensor:
    return to(x, dtype) if dtype else lack("Tensor.type()")


operation(type_, "type")


@operation
def detach(x: Tensor) -> Tensor:
    detached = wrap(x._array)
    detached._clock = x._clock
    return detached


@operation
def numpy(x: Tensor) -> Any:
    if x.requires_grad and is_grad_enabled():
        refuse(
            "Can't call numpy() on Tensor that requires grad. Use tensor.detach().numpy() instead."
        )
    return x._array


@operation
def item(x: Tensor) -> Any:
    if x._array.size != 1:
        refuse(f"a Tensor with {x._array.size} elements cannot be converted to Scalar")
    return x._array.item()


@operation
def size(x: Tensor, dim: int | None = None) -> Any:
    if dim is not None and not x.ndim:
        refuse(f"Dimension specified as {dim} but tensor has no dimensions", IndexError)
    return Size(x._array.shape) if dim is None else x._array.shape[axis(dim, x.ndim)]


def _fact(names: str, read: Function) -> None:
    def fact(x: Tensor) -> Any:
        return read(x._array)

    operation(fact, *names.split())


_fact("tolist", lambda array: array.tolist())
_fact("dim ndimension", lambda array: array.ndim)
_fact("numel nelement", lambda array: array.size)
_fact("element_size", lambda array: array.itemsize)
_fact("is_floating_point", lambda array: array.dtype.kind == "f")
_fact("is_contiguous", lambda array: array.flags.c_contiguous)
