"""The computation graph, and backpropagation through it, as in appendix A.

MyGrad and autograd differentiate through a tensor that is later changed in place. torch refuses,
and the checker reports that, so here each edge remembers the versions of the tensors that it needs.
"""

import heapq
import itertools
from collections.abc import Callable, Iterable
from contextlib import ContextDecorator
from typing import Any, NamedTuple

import numpy as np

from numtorch.errors import lack, refuse

Array = Any  # of any shape and dtype
Clock = list[int]  # counts the changes to some memory. All its views share the one list
_ORDER = itertools.count()


class Edge(NamedTuple):
    node: "Node"
    derivative: Callable[[Array], Array]  # from the result's gradient to this input's
    saved: list[tuple[Clock, int]]
    certain: bool = True  # that torch needs these tensors, and not copies of them


class Node:
    """How a tensor was made. That of a leaf holds the leaf, which collects the gradient."""

    def __init__(self, like: Array, edges: Iterable[Edge] = (), keeper: Any = None) -> None:
        self.shape, self.dtype, self.edges, self.keeper = like.shape, like.dtype, [*edges], keeper
        self.order, self.freed = next(_ORDER), False
        self.hooks: dict[object, Callable[[Array], Array]] = {}


class set_grad_enabled(ContextDecorator):
    enabled = True

    def __init__(self, mode: bool) -> None:
        self._mode, self._before = mode, set_grad_enabled.enabled
        set_grad_enabled.enabled = mode  # it is also a plain function

    def __call__(self, function: Any) -> Any:
        self.__exit__()
        return super().__call__(function)

    def _recreate_cm(self) -> "set_grad_enabled":
        return set_grad_enabled(self._mode)

    def __enter__(self) -> None:
        set_grad_enabled.enabled = self._mode

    def __exit__(self, *_: Any) -> None:
        set_grad_enabled.enabled = self._before


def no_grad(function: Any = None) -> Any:
    return set_grad_enabled(False)(function) if callable(function) else set_grad_enabled(False)


def enable_grad(function: Any = None) -> Any:
    return set_grad_enabled(True)(function) if callable(function) else set_grad_enabled(True)


def is_grad_enabled() -> bool:
    return set_grad_enabled.enabled


def backpropagate(roots: list[tuple[Node, Array]], retain: bool) -> dict[Node, Array]:
    """The gradient at every node. Later nodes come first, so each is complete when it is used."""
    gradients: dict[Node, Array] = {}
    waiting: list[tuple[int, Node]] = []

    def send(node: Node, gradient: Array) -> None:
        if node not in gradients:
            heapq.heappush(waiting, (-node.order, node))
        total = gradients.get(node, 0) + summed_to(np.asarray(gradient), node.shape)
        gradients[node] = np.asarray(total, node.dtype)

    for root in roots:
        send(*root)
    while waiting:
        _, node = heapq.heappop(waiting)
        for hook in list(node.hooks.values()):
            gradients[node] = hook(gradients[node])
        if node.freed:
            refuse("Trying to backward through the graph a second time")
        for edge in node.edges:
            if any(clock[0] != version for clock, version in edge.saved):
                if not edge.certain:
                    lack("Tensor.backward()")
                refuse(
                    "one of the variables needed for gradient computation has been modified by an "
                    "inplace operation"
                )
            send(edge.node, edge.derivative(gradients[node]))
            node.freed |= bool(edge.saved) and not retain
    return gradients


def summed_to(array: Array, shape: tuple[int, ...]) -> Array:
    """Undo broadcasting."""
    if array.shape == shape:
        return array
    array = np.broadcast_to(array, np.broadcast_shapes(array.shape, shape))
    array = array.sum(tuple(range(array.ndim - len(shape))))
    return array.sum(tuple(i for i, size in enumerate(shape) if size == 1), keepdims=True)
