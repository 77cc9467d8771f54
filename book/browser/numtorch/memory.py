"""Where a tensor's entries lie in memory, which decides what `view` and in-place changes may do."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from numtorch.graph import Array


def address(array: Array) -> int:
    return array.__array_interface__["data"][0]


def span(array: Array) -> int:
    """The number of places from the first entry to the last."""
    steps = zip(array.shape, array.strides, strict=True)
    return array.size and 1 + sum((size - 1) * stride for size, stride in steps) // array.itemsize


def repeats_itself(array: Array) -> bool:
    """Whether entries share a place, as after `expand`."""
    steps = zip(array.shape, array.strides, strict=True)
    return array.size > 0 and any(size > 1 and not stride for size, stride in steps)


def is_dense(array: Array) -> bool:
    return span(array) == array.size and not repeats_itself(array)


def places(view: Array, whole: Array) -> Array:
    """For each entry of a view, its index in the flattened `whole`."""
    size = whole.itemsize
    lookup = np.zeros(span(whole), np.intp)

    def seen_as(array: Array) -> Array:
        strides = [stride // size * lookup.itemsize for stride in array.strides]
        return as_strided(lookup[(address(array) - address(whole)) // size :], array.shape, strides)

    seen_as(whole)[...] = np.arange(whole.size).reshape(whole.shape)
    return seen_as(view)


def copy_with_strides(array: Array) -> Array:
    copy = as_strided(np.empty(span(array), array.dtype), array.shape, array.strides)
    copy[...] = array
    return copy


def laid_out_like(result: Array, operands: list[Array]) -> Array:
    """torch orders a result's axes as its first operand does, and asks the next only in a tie."""
    if all(operand.flags.c_contiguous for operand in operands):
        return result
    strides = [np.broadcast_to(operand, result.shape).strides for operand in operands]
    order = [axis for axis in reversed(range(result.ndim)) if result.shape[axis] > 1]
    for end in range(1, len(order)):
        later = end
        for earlier in reversed(range(end)):
            pairs = [(steps[order[earlier]], steps[order[later]]) for steps in strides]
            gap = next((a - b for a, b in pairs if a and b and a != b), 0)
            if gap < 0:
                break
            if gap > 0:
                order[earlier], order[later], later = order[later], order[earlier], earlier
    return in_order(result, [a for a in range(result.ndim) if a not in order] + order[::-1])


def in_order(array: Array, axes: list[int]) -> Array:
    """The same entries, stored with the last of these axes changing fastest."""
    return np.asarray(array.transpose(axes), order="C").transpose(np.argsort(axes))
