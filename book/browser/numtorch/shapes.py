"""Operations that arrange entries: views of the same memory, and copies."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from numtorch.dispatch import Dims, Tensors, axes, axis, broadcast, operation, wholes
from numtorch.dtypes import dtype, result_type
from numtorch.errors import lack, refuse
from numtorch.graph import summed_to
from numtorch.tensor import Tensor, derived, moved, stored_like, view_of


def _filled_in(x: Tensor, given: tuple[Any, ...]) -> tuple[int, ...]:
    """A shape with its -1 worked out."""
    if not given or isinstance(given[0], dtype):
        lack("view(…)")
    shape, size = wholes(*given), x._array.size
    known = math.prod(n for n in shape if n != -1)
    if shape.count(-1) > 1:
        refuse("only one dimension can be inferred")
    if min(shape, default=0) < -1 or (not known or size % known if -1 in shape else known != size):
        refuse(f"shape '{list(shape)}' is invalid for input of size {size}")
    return tuple(size // known if n == -1 else n for n in shape)


@operation
def view(x: Tensor, *size: Any) -> Tensor:
    try:
        return view_of(x, np.reshape(x._array, _filled_in(x, size), copy=False))
    except ValueError:
        refuse(
            "view size is not compatible with input tensor's size and stride (at least one "
            "dimension spans across two contiguous subspaces). Use .reshape(...) instead."
        )


@operation
def reshape(x: Tensor, *shape: Any) -> Tensor:
    wanted = _filled_in(x, shape)
    try:
        return view_of(x, np.reshape(x._array, wanted, copy=False))
    except ValueError:
        return view(contiguous(x), wanted)


@operation
def view_as(x: Tensor, other: Tensor) -> Tensor:
    return view(x, other.shape)


@operation
def reshape_as(x: Tensor, other: Tensor) -> Tensor:
    return reshape(x, other.shape)


@operation
def flatten(x: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    start, end = axis(start_dim, x.ndim), axis(end_dim, x.ndim) + 1
    if start >= end:
        refuse("flatten() has invalid args: start_dim cannot come after end_dim")
    return reshape(x, (*x.shape[:start], x.shape[start:end].numel(), *x.shape[end:]))


@operation
def unflatten(x: Tensor, dim: int, sizes: Any) -> Tensor:
    along = axis(dim, x.ndim or lack("unflatten(…)"))
    return view(x, (*x.shape[:along], *sizes, *x.shape[along + 1 :]))


@operation
def squeeze(x: Tensor, dim: Dims = None) -> Tensor:
    return view_of(x, x._array.squeeze(tuple(a for a in axes(dim, x.ndim) if x.shape[a] == 1)))


@operation
def unsqueeze(x: Tensor, dim: int) -> Tensor:
    return view_of(x, x._array[(slice(None),) * axis(dim, x.ndim + 1) + (None, ...)])


@operation
def transpose(x: Tensor, dim0: int, dim1: int) -> Tensor:
    return view_of(x, x._array.swapaxes(axis(dim0, x.ndim), axis(dim1, x.ndim)))


@operation
def t(x: Tensor) -> Tensor:
    if x.ndim > 2:
        refuse(f"t() expects a tensor with <= 2 dimensions, but self is {x.ndim}D")
    return view_of(x, x._array.T)


@operation
def permute(x: Tensor, *dims: Any) -> Tensor:
    if len(order := wholes(*dims)) != x.ndim:
        refuse("permute(): the number of dimensions does not match the length of the ordering")
    return view_of(x, x._array.transpose(axes(order, x.ndim)))


@operation
def movedim(x: Tensor, source: Dims, destination: Dims) -> Tensor:
    return view_of(x, np.moveaxis(x._array, axes(source, x.ndim), axes(destination, x.ndim)))


@operation
def expand(x: Tensor, *size: Any) -> Tensor:
    wanted = wholes(*size)
    if (new := len(wanted) - x.ndim) < 0 or min(wanted[:new], default=0) < 0:
        refuse(f"expand({list(x.shape)}, size={list(wanted)}): the sizes do not fit the tensor")
    pairs = list(zip(x.shape, wanted[new:], strict=True))
    for dim, (old, n) in enumerate(pairs, new):
        if old != 1 and n not in (-1, old):
            refuse(
                f"The expanded size of the tensor ({n}) must match the existing size ({old}) at "
                f"non-singleton dimension {dim}."
            )
    shape = (*wanted[:new], *(old if n == -1 else n for old, n in pairs))
    return view_of(x, as_strided(x._array, shape, np.broadcast_to(x._array, shape).strides))


@operation
def expand_as(x: Tensor, other: Tensor) -> Tensor:
    return expand(x, other.shape)


@operation
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    return tuple(expand(x, broadcast(*(x.shape for x in tensors))) for x in tensors)


@operation
def narrow(x: Tensor, dim: int, start: int, length: int) -> Tensor:
    along = axis(dim, x.ndim)
    start += x.shape[along] if start < 0 else 0
    if not 0 <= start <= start + length <= x.shape[along]:
        refuse(f"start ({start}) + length ({length}) exceeds dimension size ({x.shape[along]}).")
    return view_of(x, x._array[(slice(None),) * along + (slice(start, start + length),)])


@operation
def select(x: Tensor, dim: int, index: int) -> Tensor:
    return x[(slice(None),) * axis(dim, x.ndim) + (index,)]


def _many(views: Any) -> tuple[Tensor, ...]:
    for one in (views := tuple(views)):
        one._one_of_many = True
    return views


@operation
def split(x: Tensor, split_size: Dims, dim: int = 0) -> tuple[Tensor, ...]:
    total, sizes = x.size(dim), split_size
    if isinstance(sizes, int):
        sizes = [min(sizes, total - start) for start in range(0, total, sizes)] or [0]
    if sizes is None or sum(sizes) != total:
        refuse(f"split_with_sizes expects split_sizes to sum exactly to {total}")
    starts = itertools.accumulate(sizes, initial=0)
    return _many(narrow(x, dim, *piece) for piece in zip(starts, sizes, strict=False))


@operation
def tensor_split(x: Tensor, indices: Any, dim: int = 0) -> tuple[Tensor, ...]:
    cuts = indices.tolist() if isinstance(indices, Tensor) else indices
    pieces = np.array_split(x._array, cuts, axis(dim, x.ndim))
    return tuple(view_of(x, piece) for piece in pieces)


@operation
def chunk(x: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    return split(x, -(-x.size(dim) // chunks), dim)


@operation
def unbind(x: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    rows = np.moveaxis(x._array, axis(dim, x.ndim), 0)
    return _many(view_of(x, rows[index, ...]) for index in range(len(rows)))


@operation
def diagonal(x: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    entries = x._array.diagonal(offset, axis(dim1, x.ndim), axis(dim2, x.ndim))
    entries.flags.writeable = True
    return view_of(x, entries)


@operation
def unfold(x: Tensor, dimension: int, size: int, step: int) -> Tensor:
    if size > x.size(along := axis(dimension, x.ndim)):
        refuse(
            f"maximum size for tensor at dimension {along} is {x.size(along)} but size is {size}"
        )
    windows = sliding_window_view(x._array, size, along)
    return view_of(x, windows[(slice(None),) * along + (slice(None, None, step),)])


@operation
def contiguous(x: Tensor) -> Tensor:
    return x if x._array.flags.c_contiguous else derived(x._array.copy("C"), (x, lambda g: g))


@operation
def clone(x: Tensor) -> Tensor:
    return stored_like(x, derived(x._array.copy("K"), (x, lambda g: g)))


@operation
def cat(tensors: Tensors, dim: int = 0) -> Tensor:
    if not tensors:
        refuse("torch.cat(): expected a non-empty list of Tensors", ValueError)
    kind = result_type(*tensors)
    tensors = [x for x in tensors if x.shape != (0,)] or tensors[:1]  # these fit any shape
    if not all(x.ndim for x in tensors):
        refuse("zero-dimensional tensor cannot be concatenated")
    along = axis(dim, tensors[0].ndim)
    if len({(x.ndim, *x.shape[:along], *x.shape[along + 1 :]) for x in tensors}) > 1:
        shapes = " and ".join(str(list(shape)) for shape in dict.fromkeys(x.shape for x in tensors))
        refuse(f"Sizes of tensors must match except in dimension {along}, but got {shapes}")
    joined = np.concatenate([x._array.astype(kind.numpy, copy=False) for x in tensors], along)
    ends = list(itertools.accumulate(x.shape[along] for x in tensors))
    pieces = [(x, lambda g, i=i: np.split(g, ends, along)[i]) for i, x in enumerate(tensors)]
    return derived(np.asarray(joined, order="C"), *pieces)


@operation
def stack(tensors: Tensors, dim: int = 0) -> Tensor:
    if not tensors:
        refuse("stack expects a non-empty TensorList")
    if len(shapes := list(dict.fromkeys(x.shape for x in tensors))) > 1:
        first, other = list(shapes[0]), list(shapes[1])
        refuse(f"stack expects each tensor to be equal size, but got {first} and {other}")
    return cat([unsqueeze(x, dim) for x in tensors], dim)


@operation
def hstack(tensors: Tensors) -> Tensor:
    return cat([x if x.ndim else x[None] for x in tensors], int(tensors[0].ndim > 1))


@operation
def column_stack(tensors: Tensors) -> Tensor:
    return cat([x if x.ndim > 1 else reshape(x, -1, 1) for x in tensors], 1)


@operation
def vstack(tensors: Tensors) -> Tensor:
    return cat([x if x.ndim > 1 else reshape(x, 1, -1) for x in tensors])


@operation
def tile(x: Tensor, *dims: Any) -> Tensor:
    return moved(x, lambda array: np.tile(array, wholes(*dims)))


@operation
def repeat(x: Tensor, *repeats: Any) -> Tensor:
    if len(wholes(*repeats)) < x.ndim:
        refuse("Number of dimensions of repeat dims can not be smaller than that of the tensor")
    return tile(x, *repeats)


@operation
def repeat_interleave(x: Tensor, repeats: Any, dim: int | None = None) -> Tensor:
    counts = repeats._array.astype(np.intp) if isinstance(repeats, Tensor) else wholes(repeats)
    along = None if dim is None else axis(dim, x.ndim or lack("repeat_interleave(…)"))
    return moved(x, lambda array: np.repeat(array, counts, along))


@operation
def roll(x: Tensor, shifts: Dims, dims: Dims = None) -> Tensor:
    along = None if dims is None else axes(dims, x.ndim)
    if np.size(shifts) != len(along or [0]):  # type: ignore[arg-type]
        refuse("shifts and dimensions must align")
    return moved(x, lambda array: np.roll(array, shifts, along))  # type: ignore[arg-type]


@operation
def flip(x: Tensor, *dims: Any) -> Tensor:
    return stored_like(x, moved(x, lambda array: np.flip(array, axes(wholes(*dims), x.ndim))))


def _triangle(keep: Any) -> None:
    def triangle(x: Tensor, diagonal: int = 0) -> Tensor:
        if x.ndim < 2:
            refuse(f"{keep.__name__}: input tensor must have at least 2 dimensions")
        return derived(keep(x._array, diagonal).copy("C"), (x, lambda g: keep(g, diagonal)))

    operation(triangle, keep.__name__)


_triangle(np.tril)
_triangle(np.triu)


@operation
def diag(x: Tensor, diagonal: int = 0) -> Tensor:
    return derived(np.diag(x._array, diagonal).copy(), (x, lambda _: lack("diag(…)")))


@operation
def block_diag(*tensors: Tensor) -> Tensor:
    blocks = [vstack([x]) for x in tensors]
    rows = [[a if a is b else a.new_zeros(len(a), b.shape[1]) for b in blocks] for a in blocks]
    return cat([cat(row, 1) for row in rows])


@operation
def meshgrid(*tensors: Tensor, indexing: str = "ij") -> tuple[Tensor, ...]:
    if indexing != "ij":
        lack("meshgrid(indexing=…)")
    return broadcast_tensors(*(view(x, -1, *[1] * n) for n, x in enumerate(tensors[::-1])))[::-1]


@operation
def cartesian_prod(*tensors: Tensor) -> Tensor:
    return squeeze(stack([flatten(grid) for grid in meshgrid(*tensors)], 1), 1)


@operation
def sum_to_size(x: Tensor, *size: Any) -> Tensor:
    if broadcast(x.shape, shape := wholes(*size)) != x.shape:
        refuse(f"size {list(shape)} is not expandable to size {list(x.shape)}")
    if shape == x.shape:
        return x
    return derived(
        np.array(summed_to(x._array, shape), x._array.dtype, order="C"), (x, lambda g: g)
    )


operation(cat, "concat", "concatenate")
operation(expand, "broadcast_to")
operation(movedim, "moveaxis")
operation(transpose, "swapaxes", "swapdims")
