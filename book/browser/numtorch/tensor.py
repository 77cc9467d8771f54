"""The tensor: an array, its node in the graph, and the tensor that it is a view of."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from numtorch import memory
from numtorch.dtypes import DTYPES, Size, device
from numtorch.errors import Missing, refuse
from numtorch.graph import Array, Clock, Edge, Node, is_grad_enabled

REAL: dict[str, Any] = {}  # the names that the real torch has; `install` fills it
RESULT: Any = object()  # among the tensors that a derivative needs
_Open: Any = object  # most methods are attached later, which mypy cannot follow


class Tensor(_Open):
    __array_priority__ = 1000  # so that NumPy's numbers leave arithmetic to us
    _array: Array
    _clock: Clock
    _node: Node | None = None
    _source: "Tensor | None" = None  # what it is a view of
    _above: Node | None = None  # the source's node when `_node` was made
    _one_of_many = False  # from split, chunk or unbind
    grad: "Tensor | None" = None
    device, is_meta, is_cuda, is_cpu = device(), False, False, True

    def __init__(self, *given: Any) -> None:
        self._array, self._clock = wrap(np.zeros(0, "float32")).new(*given)._array, [0]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name not in REAL["Tensor"]:
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        return Missing(f"Tensor.{name}")

    shape = property(lambda self: Size(self._array.shape))
    dtype = property(lambda self: DTYPES[self._array.dtype])
    ndim = property(lambda self: self._array.ndim)
    nbytes = property(lambda self: self._array.nbytes)
    is_leaf = property(lambda self: self.grad_fn is None)

    def _live_node(self) -> Node | None:
        """A view's node is made when it is needed, since its source may change in place."""
        if self._source is not None and (above := self._source._live_node()) is not self._above:
            back = partial(_to_source, self._array, self._source._array)
            self._above, self._node = above, above and Node(self._array, [Edge(above, back, [])])
        return self._node

    @property
    def grad_fn(self) -> Node | None:
        return node if (node := self._live_node()) and node.edges else None

    @property
    def requires_grad(self) -> bool:
        return self._live_node() is not None

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if wanted and not self.dtype.is_floating_point:
            refuse("only Tensors of floating point dtype can require gradients")
        if self.grad_fn and not wanted:
            refuse("you can only change requires_grad flags of leaf variables")
        if wanted != self.requires_grad:
            self._source, self._node = None, Node(self._array, keeper=self) if wanted else None

    @property
    def data(self) -> "Tensor":
        return wrap(self._array)

    @data.setter
    def data(self, new: "Tensor") -> None:
        self._array, self._source = new._array, None
        if self._node:
            self._node.shape, self._node.dtype = new._array.shape, new._array.dtype

    def __deepcopy__(self, _: Any) -> "Tensor":
        if self.grad_fn:
            refuse("Only Tensors created explicitly by the user support the deepcopy protocol")
        copy = wrap(memory.copy_with_strides(self._array), type(self))
        copy.requires_grad = self.requires_grad
        if self.grad is not None and type(self) is Tensor:
            copy.grad = self.grad.clone()
        return copy

    def __len__(self) -> int:
        return len(self._array) if self.ndim else refuse("len() of a 0-d tensor", TypeError)

    def __iter__(self) -> Iterator["Tensor"]:
        return (
            iter(self.unbind()) if self.ndim else refuse("iteration over a 0-d tensor", TypeError)
        )

    def __reversed__(self) -> "Tensor":
        return self.flip(0)

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    def __bool__(self) -> bool:
        if self._array.size != 1:
            count = "more than one value" if self._array.size else "no values"
            refuse(f"Boolean value of Tensor with {count} is ambiguous")
        return bool(self._array.item())

    def __float__(self) -> float:
        if self._array.size != 1:
            refuse("only one element tensors can be converted to Python scalars", ValueError)
        return float(self._array.item())

    def __int__(self) -> int:
        return int(float(self) if self._array.size != 1 else self._array.item())

    def __index__(self) -> int:
        if self._array.size != 1 or self.dtype.is_floating_point:
            refuse(
                "only integer tensors of a single element can be converted to an index", TypeError
            )
        return int(self)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.array(self.numpy(), dtype, copy=copy)

    def __array_wrap__(self, array: Array, *_: Any) -> "Tensor":
        return wrap(array.astype("uint8") if array.dtype == bool else array)

    def __format__(self, how: str) -> str:
        return object.__format__(self, how) if self.ndim else format(self._array.item(), how)

    def __repr__(self) -> str:
        numbers = np.array2string(
            self._array, 80, 4, True, ", ", "tensor(", floatmode="maxprec_equal"
        )
        usual = self._array.dtype.name in ("float32", "int64", "bool")
        return f"tensor({numbers}{'' if usual else f', dtype={self.dtype}'})"


class Parameter(Tensor):
    def __init__(self, data: Tensor, requires_grad: bool = True) -> None:
        self._array, self._clock = data.detach()._array, data._clock
        self.requires_grad = requires_grad


def wrap(array: Array, kind: type[Tensor] = Tensor) -> Tensor:
    """A tensor on this memory, with no history."""
    tensor = object.__new__(kind)
    tensor._array, tensor._clock = np.asarray(array), [0]
    return tensor


def derived(array: Array, *inputs: tuple[Any, ...]) -> Tensor:
    """A result. Each input is (tensor, derivative, *the tensors that torch's derivative needs)."""
    result = wrap(array)
    if is_grad_enabled() and result.dtype.is_floating_point:
        edges = [
            Edge(node, derivative, versions([result if t is RESULT else t for t in needed]))
            for given, derivative, *needed in inputs
            if isinstance(given, Tensor) and (node := given._live_node())
        ]
        result._node = Node(result._array, edges) if edges else None
    return result


def needing(result: Tensor, *needed: Any) -> Tensor:
    """For an operation composed of others: what torch's own derivative needs besides."""
    return derived(result._array, (result, lambda gradient: gradient, *needed))


def perhaps_needing(result: Tensor, *needed: Any) -> Tensor:
    """The same, where that depends on which of its kernels torch chooses."""
    if node := (result := needing(result, *needed))._node:
        node.edges = [edge._replace(certain=False) for edge in node.edges]
    return result


def versions(tensors: list[Any]) -> list[tuple[Clock, int]]:
    return [(t._clock, t._clock[0]) for t in tensors if isinstance(t, Tensor)]


def view_of(x: Tensor, array: Array) -> Tensor:
    view = wrap(array)
    view._clock, view._one_of_many = x._clock, x._one_of_many
    if is_grad_enabled():
        # A place in an expanded tensor stands for many entries, so its gradient goes further up.
        overlaps = memory.repeats_itself(x._array) or memory.span(x._array) < x._array.size
        view._source = x._source if overlaps and x._source is not None else x
    return view


def moved(x: Tensor, move: Callable[[Array], Array], *needed: Any) -> Tensor:
    """The result of an operation that only picks, repeats or reorders entries."""
    shape, size = x._array.shape, x._array.size
    picked = lambda: move(np.arange(size).reshape(shape))  # noqa: E731
    result = np.array(move(x._array), order="C")
    return derived(result, (x, lambda g: _added_at(picked(), g, shape), *needed))


def stored_like(x: Tensor, new: Tensor) -> Tensor:
    """Give a new result the layout of `x`."""
    new._array = memory.laid_out_like(new._array, [x._array])
    return new


def _added_at(places: Array, gradient: Array, shape: tuple[int, ...]) -> Array:
    size = int(np.prod(shape))
    return np.bincount(np.ravel(places), np.ravel(gradient), size).reshape(shape)


def _to_source(view: Array, source: Array, gradient: Array) -> Array:
    return _added_at(memory.places(view, source), gradient, source.shape)


def overwrite(x: Tensor, compute: Callable[[Tensor], Tensor]) -> Tensor:
    """Every in-place operation: `x` takes the values and the history of `compute(x)`."""
    base, old = x, wrap(x._array)
    while base._source is not None:
        base = base._source
    if recording := is_grad_enabled():
        if base.requires_grad and base.is_leaf:
            kind = "a leaf Variable" if base is x else "a view of a leaf Variable"
            refuse(f"{kind} that requires grad is being used in an in-place operation.")
        old._array, old._node = x._array.copy(), x._live_node()
    new = compute(old)
    if x._one_of_many and new._live_node():
        refuse("Output of a function that returns multiple views is being modified inplace.")
    if new._array.shape != x._array.shape:
        shapes = f"{list(x.shape)} doesn't match the broadcast shape {list(new.shape)}"
        refuse(f"output with shape {shapes}")
    if new.dtype.rank > x.dtype.rank:
        kinds = f"{new.dtype.title} can't be cast to the desired output type {x.dtype.title}"
        refuse(f"result type {kinds}")
    x._array[...] = new._array
    x._clock[0] += 1
    if recording and (node := new._live_node()):
        # A derivative that needs the result now needs `x`.
        for edge in node.edges:
            edge.saved[:] = [versions([x])[0] if s[0] is new._clock else s for s in edge.saved]
        places = memory.places(x._array, base._array)

        def untouched(gradient: Array) -> Array:
            rest = np.array(gradient, order="C")
            rest.reshape(-1)[places] = 0
            return rest

        once = [] if base is x else [([0], 0)]  # torch frees the node of a write into a view
        edges = [Edge(node, lambda gradient: np.ravel(gradient)[places], once)]
        edges += [Edge(base._node, untouched, [])] if base._node else []
        base._node = Node(base._array, edges)
    return x
