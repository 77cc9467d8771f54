"""Operations along an axis: sums, extremes, softmax and sorting."""

import math
from collections import namedtuple
from typing import Any

import numpy as np

from numtorch.dispatch import Dims, Function, axes, axis, operation, require_float
from numtorch.dtypes import BOOL, BYTE, HALF, LONG, dtype
from numtorch.errors import lack, refuse
from numtorch.graph import Array
from numtorch.tensor import RESULT, Tensor, derived, moved, needing, stored_like, wrap

# Python's messages show this name, and the checker recognises it.
_PAIRS = {
    name: type(f"torch.return_types.{name}", (namedtuple(name, "values indices"),), {})  # noqa
    for name in ("max", "min", "sort", "topk", "cummax")
}


def _reduced(
    x: Tensor, how: Function, dim: Dims, keepdim: bool, derivative: Function, *needed: Any
) -> Tensor:
    """The derivative is given the gradient and the result, both with all their axes."""
    along = axes(dim, x.ndim)
    array = x._array.astype("float32") if x.dtype is HALF else x._array
    kept = np.asarray(how(array, along, keepdims=True), order="C")
    kept = kept.astype("float16") if x.dtype is HALF and kept.dtype.kind == "f" else kept
    result = kept if keepdim else kept.squeeze(along)
    return derived(result, (x, lambda g: derivative(g.reshape(kept.shape), kept), *needed))


def _at(x: Tensor, dim: int, found: Tensor) -> Tensor:
    """`gather`, with a derivative that needs only the indices."""
    along, places = axis(dim, x.ndim), found._array.astype(np.intp)
    return moved(x, lambda array: np.take_along_axis(array, places, along), found)


def _widened(x: Tensor, dtype: dtype | None) -> Tensor:
    if dtype and x.requires_grad and not dtype.is_floating_point:
        lack(f"dtype={dtype}")
    return x.to(dtype or (x.dtype if x.dtype.is_floating_point else LONG))


def _count(x: Tensor, dim: Dims) -> int:
    return math.prod(x.shape[a] for a in axes(dim, x.ndim))


def _require_entries(x: Tensor, dim: Dims) -> None:
    if not _count(x, dim):
        refuse(
            "Expected reduction dim to have non-zero size",
            RuntimeError if dim is None else IndexError,
        )


@operation
def sum(
    x: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtype | None = None
) -> Tensor:
    x = _widened(x, dtype)
    return _reduced(x, np.sum, dim, keepdim, lambda g, _: g).to(x.dtype)


@operation
def mean(
    x: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtype | None = None
) -> Tensor:
    require_float("mean", x := x.to(dtype or x.dtype))
    count = _count(x, dim)
    return _reduced(
        x, lambda *a, **k: np.sum(*a, **k) / count, dim, keepdim, lambda g, _: g / count
    )


@operation
def prod(x: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    x = _widened(x, None)
    back = lambda g, r: g * r / x._array if x._array.all() else lack("prod(…)")  # noqa: E731
    return _reduced(x, np.prod, dim, keepdim, back, x, RESULT)


def _extremes(name: str, how: Function, which: Function) -> None:
    def values(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
        def shared_by_ties(gradient: Array, result: Array) -> Array:
            hits = x._array == result
            return gradient * hits / hits.sum(axes(dim, x.ndim), keepdims=True)

        _require_entries(x, dim)
        return _reduced(x, how, dim, keepdim, shared_by_ties, x, RESULT)

    def indices(x: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        if x.dtype is BOOL:
            refuse("argmax(): does not support bool input")
        _require_entries(x, dim)
        along = None if dim is None or not x.ndim else axis(dim, x.ndim)
        return wrap(np.array(which(x._array, along, keepdims=keepdim), "int64", order="C"))

    def either(x: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
        if dim is None:
            return lack(f"{name}(…)") if keepdim else values(x)
        if isinstance(dim, Tensor):
            return getattr(x, f"{name}imum")(dim)
        if not isinstance(dim, int):
            refuse(f"{name}() received an invalid combination of arguments", TypeError)
        found = indices(x.long() if x.dtype is BOOL else x, dim, True)
        pair = _at(x, dim, found), found
        return _PAIRS[name](*(part if keepdim else part.squeeze(dim).clone() for part in pair))

    operation(values, f"a{name}")
    operation(indices, f"arg{name}")
    operation(either, name)


_extremes("max", np.max, np.argmax)
_extremes("min", np.min, np.argmin)


@operation
def aminmax(x: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Any:
    if x.requires_grad:
        lack("aminmax(…)")
    return namedtuple("aminmax", "min max")(x.amin(dim, keepdim), x.amax(dim, keepdim))  # type: ignore[call-arg]


def _logical(how: Function) -> None:
    def test(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
        return _reduced(x, how, dim, keepdim, how).to(BYTE if x.dtype is BYTE else BOOL)

    operation(test, how.__name__)


_logical(np.all)
_logical(np.any)


@operation
def count_nonzero(x: Tensor, dim: Dims = None) -> Tensor:
    return sum(x != 0, dim)


def _spread(name: str, root: bool = False, with_mean: bool = False) -> None:
    def spread(
        x: Tensor,
        dim: Dims = None,
        unbiased: bool = True,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> Any:
        require_float("var", x)
        lost = int(unbiased) if correction is None else correction
        wide = x.float() if x.dtype is HALF else x
        squares = sum((wide - mean(wide, dim, True)).square(), dim, keepdim)
        variance = needing((squares / max(_count(x, dim) - lost, 0)).to(x.dtype), x)
        result = _root(variance, 2) if root else variance
        return (result, needing(mean(x, dim, keepdim), x)) if with_mean else result

    operation(spread, name)


_spread("var")
_spread("std", root=True)
_spread("var_mean", with_mean=True)
_spread("std_mean", root=True, with_mean=True)


def _root(x: Tensor, degree: float) -> Tensor:
    """In `std` and `norm`, torch takes the derivative at zero to be zero."""
    root = np.asarray(x._array ** (1 / degree))
    back = lambda g: np.where(root == 0, 0, g * root ** (1 - degree) / degree)  # noqa: E731
    return derived(root, (x, back, RESULT))


@operation
def vector_norm(x: Tensor, ord: float = 2, dim: Dims = None, keepdim: bool = False) -> Tensor:
    require_float("norm", x)
    if ord == math.inf:
        return x.abs().amax(dim, keepdim)
    if ord <= 0:
        lack("norm(…)")
    if x.dtype is HALF:
        return needing(vector_norm(x.float(), ord, dim, keepdim).half(), x, RESULT)
    return _root(sum(x.abs() ** ord, dim, keepdim), ord)


@operation
def norm(x: Tensor, p: Any = "fro", dim: Dims = None, keepdim: bool = False) -> Tensor:
    return vector_norm(x, 2 if p in ("fro", None) else p, dim, keepdim)


@operation
def matrix_norm(A: Tensor, ord: Any = "fro", dim: Dims = (-2, -1), keepdim: bool = False) -> Tensor:
    if ord == "fro":
        return vector_norm(A, 2, dim, keepdim)
    norms = np.linalg.norm(A._array, ord, axes(dim, A.ndim), keepdim)
    return derived(np.asarray(norms, order="C"), (A, lambda _: lack("matrix_norm(…)")))


def linalg_norm(x: Tensor, ord: Any = None, dim: Dims = None, keepdim: bool = False) -> Tensor:
    if ord not in (None, "fro") and len(axes(dim, x.ndim)) > 1:
        lack("torch.linalg.norm(ord=…)")  # of a matrix
    return norm(x, ord, dim, keepdim)


operation(linalg_norm)


@operation
def logsumexp(x: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    def stably(array: Array, along: Any, keepdims: bool) -> Array:
        top = np.nan_to_num(array.max(along, keepdims=True), posinf=0, neginf=0)
        return np.log(np.exp(array - top).sum(along, keepdims=True)) + top

    x = x if x.dtype.is_floating_point else x.float()
    return _reduced(x, stably, dim, keepdim, lambda g, r: g * np.exp(x._array - r), x, RESULT)


def _shifted(x: Tensor, dim: int) -> tuple[Array, tuple[int, ...]]:
    require_float("softmax", x)
    along, array = axes(dim, x.ndim), x._array.astype("float32") if x.dtype is HALF else x._array
    return array - array.max(along, keepdims=True, initial=-np.inf), along


@operation
def softmax(x: Tensor, dim: int, dtype: dtype | None = None) -> Tensor:
    shifted, along = _shifted(x := x.to(dtype or x.dtype), dim)
    exps = np.exp(shifted)
    r = np.asarray(exps / exps.sum(along, keepdims=True), x._array.dtype, order="C")
    return derived(r, (x, lambda g: r * (g - (g * r).sum(along, keepdims=True)), RESULT))


@operation
def log_softmax(x: Tensor, dim: int, dtype: dtype | None = None) -> Tensor:
    shifted, along = _shifted(x := x.to(dtype or x.dtype), dim)
    total = np.exp(shifted).sum(along, keepdims=True)
    r = np.asarray(shifted - np.log(total), x._array.dtype, order="C")
    return derived(r, (x, lambda g: g - np.exp(r) * g.sum(along, keepdims=True), RESULT))


@operation
def cumsum(x: Tensor, dim: int, *, dtype: dtype | None = None) -> Tensor:
    x, along = _widened(x, dtype), axis(dim, x.ndim or lack("cumsum(…)"))
    sums = np.asarray(x._array.cumsum(along).reshape(x.shape), x._array.dtype, order="C")
    return derived(sums, (x, lambda g: np.flip(np.flip(g, along).cumsum(along), along)))


@operation
def cumprod(x: Tensor, dim: int) -> Tensor:
    products = _widened(x, None)._array.cumprod(axis(dim, x.ndim)).reshape(x.shape)
    return derived(np.asarray(products, order="C"), (x, lambda _: lack("cumprod(…)")))


@operation
def cummax(x: Tensor, dim: int) -> Any:
    along = axis(dim, x.ndim)
    records = x._array == np.maximum.accumulate(x._array, along)
    found = np.maximum.accumulate(np.indices(x.shape, "int64")[along] * records, along)
    return _PAIRS["cummax"](x.gather(dim, wrap(found)), wrap(found))


@operation
def diff(x: Tensor, n: int = 1, dim: int = -1) -> Tensor:
    for _ in range(n):
        later, earlier = (x.narrow(dim, start, x.size(dim) - 1) for start in (1, 0))
        x = later != earlier if x.dtype is BOOL else later - earlier
    return x


@operation
def argsort(x: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Tensor:
    along = axis(dim, x.ndim or lack("argsort(…)"))
    if descending:  # from the back, so that ties keep their order
        order = (
            x.shape[along]
            - 1
            - np.flip(np.argsort(np.flip(x._array, along), along, "stable"), along)
        )
    else:
        order = np.argsort(x._array, along, "stable")
    return stored_like(x, wrap(order.astype("int64", order="C")))


@operation
def sort(x: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Any:
    order = argsort(x, dim, descending)
    return _PAIRS["sort"](stored_like(x, _at(x, dim, order)), order)


@operation
def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    """torch promises no order among ties. Here the earlier entry wins."""
    if not 0 <= k <= x.shape[axis(dim, x.ndim)]:
        refuse("selected index k out of range")
    if x.dtype is BOOL or not sorted:
        lack("topk(…)")
    best = argsort(x, dim, largest).narrow(dim, 0, k).contiguous()
    return _PAIRS["topk"](_at(x, dim, best), best)


@operation
def bincount(x: Tensor, *, minlength: int = 0) -> Tensor:
    if x.ndim != 1 or x.dtype.rank != 1 or (x._array < 0).any():
        refuse("bincount only supports 1-d non-negative integral inputs.")
    return wrap(np.bincount(x._array.astype(np.intp), minlength=minlength).astype("int64"))


@operation
def unique(x: Tensor, *, return_counts: bool = False) -> Any:
    values, counts = np.unique(
        lack("unique(…)") if x.requires_grad else x._array, return_counts=True
    )
    return (wrap(values), wrap(counts.astype("int64"))) if return_counts else wrap(values)
