"""Matrix products."""

import functools
import string
from collections import namedtuple
from typing import Any

import numpy as np

from numtorch import memory
from numtorch.dispatch import broadcast, operation
from numtorch.dtypes import BOOL, HALF
from numtorch.errors import lack, refuse
from numtorch.graph import Array
from numtorch.tensor import RESULT, Tensor, derived, needing, perhaps_needing, wrap


def _product(a: Array, b: Array) -> Array:
    if a.dtype == HALF.numpy:
        return _product(a.astype("float32"), b.astype("float32")).astype("float16")
    return np.asarray(a @ b, order="C")


@operation
def matmul(x: Tensor, other: Tensor) -> Tensor:
    if not (x.ndim and other.ndim):
        refuse("both arguments to matmul need to be at least 1D")
    if x.ndim == 1:
        return matmul(x[None], other).squeeze(-2 if other.ndim > 1 else -1).clone()
    if other.ndim == 1:
        return matmul(x, other[:, None]).squeeze(-1).clone()
    a, b = x._array, other._array
    batch = int(np.prod(broadcast(a.shape[:-2], b.shape[:-2])))
    if b.ndim > 2 and a.shape[-1] != b.shape[-2]:
        refuse(
            f"Expected size for first two dimensions of batch2 tensor to be: [{batch}, "
            f"{a.shape[-1]}] but got: [{batch}, {b.shape[-2]}]."
        )
    if x.dtype is not other.dtype:
        kinds = x.dtype.title, other.dtype.title
        refuse("mat1 and mat2 must have the same dtype, but got {} and {}".format(*kinds))
    if a.shape[-1] != b.shape[-2]:
        shapes = f"{x.shape[:-1].numel()}x{a.shape[-1]} and {b.shape[0]}x{b.shape[1]}"
        refuse(f"mat1 and mat2 shapes cannot be multiplied ({shapes})")
    if x.dtype is BOOL:
        refuse("\"matmul\" not implemented for 'Bool'", NotImplementedError)
    sides = (x, lambda g: _product(g, b.mT), other), (other, lambda g: _product(a.mT, g), x)
    product = derived(_product(a, b), *sides)
    if max(a.ndim, b.ndim) == 2:
        return product
    # torch may copy these to fold their batch axes into one.
    folded = [
        t
        for t in (x, other)
        if not t.is_contiguous() or t.ndim > 2 and t.shape[:-2].numel() != batch
    ]
    return perhaps_needing(product, *folded) if folded else product


def _with_axes(name: str, count: int) -> None:
    def multiply(x: Tensor, mat2: Tensor) -> Tensor:
        if x.ndim != count or mat2.ndim != count or x.shape[:-2] != mat2.shape[:-2]:
            refuse(f"{name} needs two {count}D tensors, not {list(x.shape)} and {list(mat2.shape)}")
        return matmul(x, mat2)

    def multiply_and_add(
        x: Tensor, a: Tensor, b: Tensor, *, beta: float = 1, alpha: float = 1
    ) -> Tensor:
        product = multiply(a, b)
        return alpha * product + beta * x.expand_as(product) if beta else lack("beta=0")

    operation(multiply, name)
    if count > 1:
        operation(multiply_and_add, name.replace("mm", "addmm").replace("baddmm", "baddbmm"))


_with_axes("dot", 1)
_with_axes("mm", 2)
_with_axes("bmm", 3)


@operation
def matrix_power(x: Tensor, n: int) -> Tensor:
    return (
        functools.reduce(matmul, [x] * n).clone()
        if n > 1 and x.ndim > 1
        else lack("matrix_power(…)")
    )


@operation
def mv(x: Tensor, vec: Tensor) -> Tensor:
    return (
        matmul(x, vec) if (x.ndim, vec.ndim) == (2, 1) else refuse("mv needs a matrix and a vector")
    )


@operation
def outer(x: Tensor, vec2: Tensor) -> Tensor:
    if x.ndim != 1 or vec2.ndim != 1:
        refuse("outer: Expected 1-D arguments")
    return x[:, None] * vec2


@operation
def einsum(equation: str, *operands: Any) -> Tensor:
    """By products, as torch does it, since that decides whether `view` can take the result."""
    tensors = list(operands[0] if isinstance(operands[0], list | tuple) else operands)
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if len(terms) != len(tensors) or not all(isinstance(x, Tensor) for x in tensors):
        refuse("einsum(): the equation needs as many tensors as it has terms")
    if not set(inputs + output) <= set(string.ascii_letters + ".,"):
        refuse("einsum(): subscripts must be in [a-zA-Z]")
    if not arrow:
        output = "..." + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    # Digits name the axes of an ellipsis.
    counts = [
        x.ndim - len(term) + 3 if "..." in term else 0
        for term, x in zip(terms, tensors, strict=True)
    ]
    digits = string.digits[: max(counts)]
    terms = [
        t.replace("...", digits[len(digits) - n :]) for t, n in zip(terms, counts, strict=True)
    ]
    output = output.replace("...", digits)
    for term, x in zip(terms, tensors, strict=True):
        if len(term) != x.ndim:
            refuse(f"einsum(): the subscripts do not match the number of dimensions ({x.ndim})")
        if len(set(term)) < len(term) or x.dtype is BOOL:
            lack("einsum(…)")
    if len(set(output)) < len(output) or not set(output) <= set("".join(terms)):
        refuse("einsum(): an output subscript appears twice, or in no input")
    labels = output + "".join(sorted(set("".join(terms)) - set(output)))
    aligned = [
        x.permute([term.index(c) for c in labels if c in term])[
            tuple(slice(None) if c in term else None for c in labels)
        ]
        for term, x in zip(terms, tensors, strict=True)
    ]
    for label, sizes in zip(labels, zip(*(x.shape for x in aligned), strict=True), strict=True):
        if len(set(sizes) - {1}) > 1:
            refuse(f"einsum(): subscript {label} has sizes that do not broadcast: {list(sizes)}")
    result, summed = aligned[0], tuple(range(len(output), len(labels)))
    contracts = len(aligned) == 2 and any(
        result.shape[a] == aligned[1].shape[a] > 1 for a in summed
    )
    if len(kinds := [*dict.fromkeys(x.dtype.title for x in tensors)]) > 1:
        refuse("expected scalar type {} but found {}".format(*kinds)) if contracts else lack(
            "einsum(…)"
        )
    for x in aligned[1:]:
        result = result * x
    if not summed:
        return result
    result = result.sum(summed, dtype=result.dtype)
    if contracts:
        result._array = memory.in_order(result._array, _order(aligned[0], aligned[1], len(output)))
    elif len(aligned) == 2:
        rests = [
            x._array[(..., *[0] * len(summed))]
            if x.shape[len(output) :].numel() == 1
            else x.sum(summed)._array
            for x in aligned
        ]
        result._array = memory.laid_out_like(result._array, rests)
    return perhaps_needing(result, *tensors) if len(tensors) > 1 else result


def _order(left: Tensor, right: Tensor, count: int) -> list[int]:
    """The axes of a batched product: those of both tensors, and then each one's own."""
    own_left = [a for a in range(count) if right.shape[a] == 1 < left.shape[a]]
    own_right = [a for a in range(count) if left.shape[a] == 1]
    if own_left and own_right and own_right[-1] < own_left[0]:
        own_left, own_right = own_right, own_left
    return [a for a in range(count) if a not in own_left + own_right] + own_left + own_right


@operation
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    left, right = (range(-dims, 0), range(dims)) if isinstance(dims, int) else dims
    a = a.movedim(tuple(left), tuple(range(-len(left), 0)))
    b = b.movedim(tuple(right), tuple(range(count := len(right))))
    if not count or a.shape[-count:] != b.shape[:count]:
        lack("tensordot(…)")
    size = b.shape[:count].numel()
    product = matmul(a.reshape(-1, size), b.reshape(size, -1))
    return perhaps_needing(product.view((*a.shape[:-count], *b.shape[count:])), a, b)


@operation
def dist(x: Tensor, other: Tensor, p: float = 2) -> Tensor:
    return needing((x - other).norm(p), x, other, RESULT)


@operation
def cdist(x1: Tensor, x2: Tensor, p: float = 2) -> Tensor:
    if min(x1.ndim, x2.ndim) < 2 or x1.shape[-1] != x2.shape[-1]:
        refuse("cdist needs two tensors of at least 2D, with the same number of columns")
    return perhaps_needing(
        (x1[..., None, :] - x2[..., None, :, :]).norm(p, -1).contiguous(), x1, x2, RESULT
    )


@operation
def lstsq(A: Tensor, B: Tensor) -> Any:
    if (
        A.requires_grad
        or B.requires_grad
        or A.dtype is not B.dtype
        or B.ndim != A.ndim
        and B.shape != A.shape[:-1]
    ):
        lack("lstsq(…)")
    columns = B._array if B.ndim == A.ndim else B._array[..., None]
    if np.any(np.linalg.matrix_rank(A._array) < A.shape[-1]):
        lack("lstsq(…)")  # there are many solutions
    solution = (np.linalg.pinv(A._array.astype("float64")) @ columns).astype(A._array.dtype)
    solution = solution.mT.copy().mT if B.ndim == A.ndim else solution[..., 0]
    return _Fit(wrap(solution))


class _Fit(namedtuple("_Fit", "solution")):
    def __iter__(self) -> Any:
        lack("lstsq(…).residuals")

    residuals = rank = singular_values = property(__iter__)
