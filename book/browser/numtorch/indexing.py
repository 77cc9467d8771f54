"""Reading and writing chosen entries."""

from collections.abc import Callable
from typing import Any

import numpy as np

from numtorch import memory
from numtorch.dispatch import Operand, axis, broadcast, operation
from numtorch.dtypes import BOOL, INT, LONG, check_fits
from numtorch.errors import lack, refuse
from numtorch.graph import Array
from numtorch.tensor import Tensor, derived, moved, overwrite, stored_like, view_of, wrap

Pick = Callable[[Array], Array]
_ALL = slice(None)


def _item(given: Any) -> Any:
    """One index, as an int, a slice, None, an ellipsis or a tensor."""
    if isinstance(given, list | tuple | range | np.ndarray):
        array = np.asarray(given)
        given = wrap(array if array.size else array.astype("int64"))
    if isinstance(given, Tensor):
        if given.dtype.is_floating_point:
            refuse("tensors used as indices must be long, int, byte or bool tensors", IndexError)
        if given.dtype not in (LONG, INT, BOOL) or (given.dtype is BOOL and not given.ndim):
            lack(f"Tensor[{given.dtype}]")
        return given if given.ndim else int(given)
    if isinstance(given, slice):
        for bound in (given.start, given.stop, given.step):
            if bound is not None and not hasattr(bound, "__index__"):
                refuse("slice indices must be integers or None", TypeError)
        if given.step is not None and given.step <= 0:
            refuse("step must be greater than zero", ValueError)
    elif isinstance(given, bool):
        lack("Tensor[bool]")
    elif not (given is None or given is ... or isinstance(given, int | np.integer)):
        refuse(
            f"only integers, slices and tensors are valid indices, not {given!r:.30}", IndexError
        )
    return given


def _located(x: Tensor, key: Any) -> tuple[Tensor, tuple[Any, ...], list[Tensor]]:
    """A view for the plain indices, and what to pick from it. Unlike in NumPy, ints go first."""
    if isinstance(key, list) and not all(isinstance(item, int) for item in key):
        lack("Tensor[list]")  # which torch may read as a tuple
    items = [_item(given) for given in (key if isinstance(key, tuple) else [key])]
    widths = list(map(_width, items))
    if (spare := x.ndim - sum(widths)) < 0:
        refuse(f"too many indices for tensor of dimension {x.ndim}", IndexError)
    plain, chosen, dim = list[Any](), list[Any](), 0
    for item, width in zip(items, widths, strict=True):
        if item is ...:
            width, spare = spare, 0
        if isinstance(item, Tensor) and item.dtype is BOOL:
            if item.shape != x.shape[dim : dim + width]:
                refuse(
                    f"The shape of the mask {list(item.shape)} does not match the shape of the "
                    f"indexed tensor {list(x.shape)}",
                    IndexError,
                )
            plain, chosen = plain + [_ALL] * width, chosen + list(item._array.nonzero())
        elif isinstance(item, Tensor):
            plain, chosen = [*plain, _ALL], [*chosen, _within(item._array, x, dim, IndexError)]
        elif item is ...:
            plain, chosen = plain + [_ALL] * width, chosen + [_ALL] * width
        elif item is None or isinstance(item, slice):
            plain, chosen = [*plain, item], [*chosen, _ALL]
        else:
            plain.append(int(_within(np.asarray(item), x, dim, IndexError)))
        dim += width
    tensors = [item for item in items if isinstance(item, Tensor)]
    if len(tensors) > 1:
        try:
            np.broadcast_shapes(*(index.shape for index in chosen if index is not _ALL))
        except ValueError:
            refuse("shape mismatch: indexing tensors could not be broadcast together", IndexError)
    return view_of(x, x._array[(*plain, ...)]), tuple(chosen), tensors


def _width(item: Any) -> int:
    """How many axes an index takes up."""
    if isinstance(item, Tensor):
        return item.ndim if item.dtype is BOOL else 1
    return 0 if item is None or item is ... else 1


def _within(index: Array, x: Tensor, dim: int, error: type, negative: bool = True) -> Array:
    size = x.shape[dim]
    if (outside := index[(index < -size * negative) | (index >= size)]).size:
        refuse(f"index {outside[0]} is out of bounds for dimension {dim} with size {size}", error)
    return index.astype(np.intp)


@operation
def __getitem__(x: Tensor, key: Any) -> Tensor:
    view, chosen, tensors = _located(x, key)
    if not tensors:
        return view
    picked = moved(view, lambda array: array[chosen], *tensors)
    picked._array = memory.laid_out_like(picked._array, _seen_from_result(view._array, chosen))
    return picked


def _seen_from_result(array: Array, chosen: tuple[Any, ...]) -> list[Array]:
    """The array and its indices, each with the result's axes, whose layout they decide."""
    used = [dim for dim, index in enumerate(chosen) if index is not _ALL]
    indices = np.broadcast_arrays(*(chosen[dim] for dim in used))
    start = used[0] if used[-1] - used[0] < len(used) else 0
    rest = (
        array[tuple(0 if dim in used else _ALL for dim in range(array.ndim))]
        if array.size
        else np.empty(())
    )
    after = (None,) * (np.ndim(rest) - start)
    source = (
        np.expand_dims(rest, tuple(range(start, start + indices[0].ndim))) if array.size else rest
    )
    return [source, *(index[(..., *after)] for index in indices if array.size)]


@operation
def __setitem__(x: Tensor, key: Any, value: Any) -> None:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, Tensor | int | float):
        refuse(f"can't assign a {type(value).__name__} to a torch.{x.dtype.title}Tensor", TypeError)
    view, chosen, tensors = _located(x, key)
    if not isinstance(value, Tensor):
        value = x.new_full((), value)
    while value.ndim > (0 if tensors else view.ndim) and value.shape[0] == 1:
        value = value[0]
    if not tensors:
        view.copy_(value)
        return
    if value.dtype is not x.dtype:
        if not value.ndim:
            lack("Tensor[…] = Tensor")  # it depends on the kind of index
        refuse(
            "Index put requires the source and destination dtypes match, got "
            f"{x.dtype.title} for the destination and {value.dtype.title} for the source."
        )
    if memory.repeats_itself(view._array):
        lack("Tensor.expand(…)[…] = …")
    overwrite(view, lambda old: _written(old, lambda array: array[chosen], value, False, *tensors))


def _written(x: Tensor, pick: Pick, values: Tensor, add: bool, *needed: Tensor) -> Tensor:
    """A copy of `x`, with `values` put into the places that `pick` would read, or added to them."""
    places = pick(np.arange(x._array.size).reshape(x.shape))
    if broadcast(places.shape, values.shape) != places.shape:
        shapes = f"{list(values.shape)} cannot be broadcast to {list(places.shape)}"
        refuse(f"shape mismatch: value tensor of shape {shapes}")
    result = x._array.copy("C")
    if add:
        np.add.at(result.reshape(-1), places, values._array)
    else:
        result.reshape(-1)[places] = values._array

    def rest(gradient: Array) -> Array:
        gradient = np.array(gradient, order="C")
        gradient.reshape(-1)[places if not add else []] = 0
        return gradient

    return derived(result, (x, rest, *needed), (values, lambda g: np.ravel(g)[places], *needed))


def _same_dtype(name: str, x: Tensor, values: Tensor) -> Tensor:
    if values.dtype is not x.dtype:
        refuse(f"{name}(): Expected self.dtype to be equal to src.dtype")
    return values


def _whole(name: str, index: Tensor) -> Array:
    if index.dtype not in (LONG, INT):
        refuse(f"{name}(): Expected dtype int32/int64 for index")
    return index._array


def _entry_by_entry(name: str, x: Tensor, dim: int, index: Tensor) -> Pick:
    along = axis(dim, x.ndim)
    if not index._array.size:
        return lambda array: array.ravel()[:0].reshape(index.shape)
    places = _whole(name, index) if x.ndim and index.ndim else lack(f"{name}(…)")
    if index.ndim != x.ndim:
        refuse("Index tensor must have the same number of dimensions as input tensor")
    if any(index.shape[a] > x.shape[a] for a in range(x.ndim) if a != along):
        sizes = f"index {list(index.shape)} to be no larger than self {list(x.shape)}"
        refuse(f"Expected {sizes} apart from dimension {along}")
    grid = list(np.indices(index.shape, sparse=True))
    grid[along] = _within(places, x, along, RuntimeError, negative=False)
    return lambda array: array[tuple(grid)]


def _slice_by_slice(name: str, x: Tensor, dim: int, index: Tensor) -> Pick:
    along = axis(dim, x.ndim)
    if index.ndim > 1:
        refuse(f"{name}(): Index is supposed to be a vector", IndexError)
    places = _within(_whole(name, index).reshape(-1), x, along, IndexError, name == "index_fill")
    return lambda array: array.take(places, along)


@operation
def gather(x: Tensor, dim: int, index: Tensor) -> Tensor:
    return moved(x, _entry_by_entry("gather", x, dim, index), x, index)


@operation
def take_along_dim(x: Tensor, indices: Tensor, dim: int) -> Tensor:
    along = axis(dim, x.ndim)
    return moved(
        x, lambda a: np.take_along_axis(a, indices._array.astype(np.intp), along), x, indices
    )


def _scattered(x: Tensor, dim: int, index: Tensor, src: Operand, add: bool) -> Tensor:
    pick = _entry_by_entry("scatter", x, dim, index)
    if not index._array.size:
        return x.clone()
    if not isinstance(src, Tensor):
        return _written(x, pick, x.new_full((), src), add, index)
    if src.ndim != index.ndim or any(a > b for a, b in zip(index.shape, src.shape, strict=True)):
        refuse(f"Expected index {list(index.shape)} to be no larger than src {list(src.shape)}")
    used = _same_dtype("scatter", x, src)[tuple(map(slice, index.shape))]
    return _written(x, pick, used, add, index)


@operation
def scatter(x: Tensor, dim: int, index: Tensor, src: Any = None, *, value: Any = None) -> Tensor:
    return _scattered(x, dim, index, value if src is None else src, False)


@operation
def scatter_add(x: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return _scattered(x, dim, index, src, True)


@operation
def index_select(x: Tensor, dim: int, index: Tensor) -> Tensor:
    return moved(x, _slice_by_slice("index_select", x, dim, index), index)


@operation
def index_add(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    pick = _slice_by_slice("index_add", x, dim, index)
    if pick(x._array).shape != source.shape:
        refuse("source tensor shape must match self tensor shape, excluding the given dimension")
    return _written(x, pick, _same_dtype("index_add", x, source), True, index)


@operation
def index_fill(x: Tensor, dim: int, index: Tensor, value: float) -> Tensor:
    pick = _slice_by_slice("index_fill", x, dim, index)
    return stored_like(x, _written(x, pick, x.new_full((), value), False, index))


@operation
def index_put(x: Tensor, indices: Any, values: Tensor, accumulate: bool = False) -> Tensor:
    _, chosen, tensors = _located(x, tuple(indices))
    values = _same_dtype("index_put", x, values)
    return stored_like(x, _written(x, lambda array: array[chosen], values, accumulate, *tensors))


def _beside_mask(name: str, x: Tensor, mask: Tensor) -> tuple[Tensor, Array]:
    if mask.dtype is not BOOL:
        refuse(f"{name} only supports boolean masks, but got mask with dtype {mask.dtype}")
    shape = broadcast(mask.shape, x.shape)
    return x if shape == x.shape else x.expand(shape), np.broadcast_to(mask._array, shape)


@operation
def masked_fill(x: Tensor, mask: Tensor, value: Operand) -> Tensor:
    x, chosen = _beside_mask("masked_fill", x, mask)
    if isinstance(value, Tensor) and value.ndim:
        refuse("masked_fill only supports a 0-dimensional value tensor")
    check_fits(number := value.item() if isinstance(value, Tensor) else value, x.dtype)
    result = x._array.copy("C")
    np.copyto(result, number, "unsafe", where=chosen)
    sides = (x, lambda g: np.where(chosen, 0, g), mask), (value, lambda g: g[chosen].sum(), mask)
    return derived(result, *sides)


@operation
def masked_select(x: Tensor, mask: Tensor) -> Tensor:
    x, chosen = _beside_mask("masked_select", x, mask)
    return moved(x, lambda array: array[chosen], x, mask)


@operation
def masked_scatter(x: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    x, chosen = _beside_mask("masked_scatter", x, mask)
    used = _same_dtype("masked_scatter", x, source).flatten().narrow(0, 0, int(chosen.sum()))
    return _written(x.contiguous(), lambda array: array[chosen], used, False, mask)


@operation
def nonzero(x: Tensor, *, as_tuple: bool = False) -> Any:
    found = wrap(np.argwhere(x._array).astype("int64"))
    return (found.unbind(1) or lack("nonzero(…)")) if as_tuple else found
