"""What is built on the operations: Python's operators, in-place forms, and gradients."""

from collections.abc import Callable
from typing import Any

import numpy as np

from numtorch import memory
from numtorch.dispatch import OPERATIONS, Function, operation, watched
from numtorch.dtypes import result_type
from numtorch.errors import lack, refuse
from numtorch.graph import Array, Node, backpropagate, no_grad
from numtorch.tensor import REAL, Tensor, derived, overwrite, view_of, wrap

_OPERATORS = {name: name for name in ("add", "sub", "mul", "pow", "matmul")}
_OPERATORS |= {"truediv": "div", "floordiv": "floor_divide", "mod": "remainder"}
_OPERATORS |= {name: f"bitwise_{name}" for name in ("and", "or", "xor")}
_OPERATORS |= {"lshift": "bitwise_left_shift", "rshift": "bitwise_right_shift"}
_RESHAPING = "squeeze", "unsqueeze", "transpose", "t", "swapaxes", "swapdims", "detach"


class Handle:
    """What registering a hook returns."""

    def __init__(self, hooks: dict[Any, Any], hook: Function) -> None:
        self._hooks, hooks[self] = hooks, hook

    def remove(self, *_: Any) -> None:
        self._hooks.pop(self, None)

    def __enter__(self) -> "Handle":
        return self

    __exit__ = remove


def _refuse_overlap(x: Tensor, others: Any) -> None:
    """torch refuses to write where the result would depend on the order of writing."""
    mine = x._array
    if memory.repeats_itself(mine):
        refuse(
            "unsupported operation: more than one element of the written-to tensor refers to a "
            "single memory location. Please clone() the tensor before performing the operation."
        )
    for other in (given._array for given in others if isinstance(given, Tensor)):
        same = other.__array_interface__ == mine.__array_interface__
        if not same and np.may_share_memory(mine, other) and np.shares_memory(mine, other):
            if not (memory.is_dense(mine) and memory.is_dense(other)):
                lack("Tensor[…] = Tensor[…]")  # torch computes something, and says nothing
            refuse(
                "unsupported operation: some elements of the input tensor and the written-to "
                "tensor refer to a single memory location."
            )


@operation
def copy_(x: Tensor, src: Any) -> Tensor:
    src = src if isinstance(src, Tensor) else x.new_full((), src)
    _refuse_overlap(x, [src])
    src.expand_as(x)
    values = np.broadcast_to(src._array, x.shape).astype(x._array.dtype)
    return overwrite(x, lambda old: derived(values, (old, lambda g: 0 * g), (src, lambda g: g)))


@operation
def fill_(x: Tensor, value: float) -> Tensor:
    return lack("fill_(…)") if memory.repeats_itself(x._array) else copy_(x, value)


@operation
def zero_(x: Tensor) -> Tensor:
    return fill_(x, 0)


@operation
def fill_diagonal_(x: Tensor, fill_value: float) -> Tensor:
    fill_(x.diagonal() if x.ndim == 2 else lack("fill_diagonal_(…)"), fill_value)
    return x


def _in_place(name: str) -> Function:
    plain = OPERATIONS[name].__wrapped__  # type: ignore[attr-defined]

    def change(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if name in _RESHAPING:
            old = wrap(x._array)
            old.__dict__ |= vars(x)
            new = plain(old, *args, **kwargs)
            if x.requires_grad and x.is_leaf and name != "detach":
                lack(f"{name}_(…)")
            x._source = x._node = x._above = None
            x.__dict__ |= vars(new)
            return x
        if name == "masked_fill" and memory.repeats_itself(x._array):
            lack("masked_fill_(…)")  # torch only warns
        _refuse_overlap(x, [*args, *kwargs.values()])
        compares = name in ("eq", "ne", "lt", "le", "gt", "ge")
        if compares and x.requires_grad:
            lack(f"{name}_(…)")
        return overwrite(x, lambda old: plain(old, *args, **kwargs))

    change.__name__ = f"{name}_"
    return watched(change)


def _operator(name: str, swapped: bool = False) -> Function:
    def apply(x: Tensor, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            lack(f"{name}(numpy.ndarray)")
        if not isinstance(other, Tensor | int | float | np.generic):
            return NotImplemented
        if swapped and name == "div":
            return x.reciprocal() * other
        if swapped and name == "remainder" and x.requires_grad:
            lack("number % Tensor")
        if swapped and name.endswith("shift"):
            lack("number << Tensor")
        if swapped and name.startswith("bitwise"):
            return OPERATIONS[name](x, other)
        if swapped and name == "remainder":
            other = x.new_tensor(other, dtype=result_type(x, other))
        return OPERATIONS[name](other, x) if swapped else OPERATIONS[name](x, other)

    return apply


def _lacking(name: str) -> Function:
    return lambda *_: lack(f"Tensor.{name}")


def _inverted(x: Tensor) -> Tensor:
    if x.dtype.is_floating_point:
        refuse("~ is only implemented on integer and Boolean-type tensors", TypeError)
    return x.bitwise_not()


def _transposed(x: Tensor) -> Tensor:
    if x.ndim == 1:
        refuse("tensor.mT is only supported on matrices or batches of matrices")
    return x.transpose(-2, -1) if x.ndim else x


def _requires_grad_(x: Tensor, requires_grad: bool = True) -> Tensor:
    x.requires_grad = requires_grad
    return x


def _node_of(x: Tensor) -> Node:
    return x._live_node() or refuse("the tensor does not require grad and does not have a grad_fn")


def _retain_grad(x: Tensor) -> None:
    _node_of(x).keeper = x


def _register_hook(x: Tensor, hook: Callable[[Tensor], Tensor | None]) -> Handle:
    def on_arrays(gradient: Array) -> Array:
        return gradient if (new := hook(wrap(gradient))) is None else new._array

    return Handle(_node_of(x).hooks, on_arrays)


def _listed(given: Any) -> list[Any]:
    return [given] if given is None or isinstance(given, Tensor) else list(given)


def _gradients(outputs: Any, seeds: Any, retain: Any, create_graph: bool) -> dict[Node, Array]:
    if create_graph:
        lack("create_graph=True")
    roots, outputs = [], _listed(outputs)
    for output, seed in zip(outputs, _listed(seeds) * len(outputs), strict=False):
        if seed is None and output.numel() != 1:
            refuse("grad can be implicitly created only for scalar outputs")
        if seed is not None and seed.shape != output.shape:
            refuse("Mismatch in shape between an output and its gradient")
        roots.append((_node_of(output), np.ones(output.shape) if seed is None else seed._array))
    with no_grad():
        return backpropagate(roots, bool(retain))


@watched
def backward(
    x: Any,
    gradient: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Any = None,
) -> None:
    wanted = None if inputs is None else {_node_of(one): one for one in _listed(inputs)}
    for node, array in _gradients(x, gradient, retain_graph, create_graph).items():
        keeper = node.keeper if wanted is None else wanted.get(node)
        if keeper is not None and keeper.grad is None:
            keeper.grad = wrap(array.copy())
        elif keeper is not None:
            keeper.grad._array += array


@watched
def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    allow_unused: bool | None = None,
) -> tuple[Tensor | None, ...]:
    nodes = [_node_of(x) for x in _listed(inputs)]
    found = _gradients(outputs, grad_outputs, retain_graph, create_graph)
    if not allow_unused and any(node not in found for node in nodes):
        refuse("One of the differentiated Tensors appears to not have been used in the graph.")
    return tuple(wrap(found[node].copy()) if node in found else None for node in nodes)


def attach() -> None:
    """Give Tensor every method that it has in torch and that is imitated."""
    for name in list(OPERATIONS):
        if f"{name}_" in REAL["Tensor"] and f"{name}_" not in OPERATIONS:
            OPERATIONS[f"{name}_"] = _in_place(name)
    methods: dict[str, Any] = {n: OPERATIONS[n] for n in OPERATIONS if n in REAL["Tensor"]}
    for symbol, name in _OPERATORS.items():
        methods[f"__{symbol}__"], methods[f"__r{symbol}__"] = _operator(name), _operator(name, True)
        methods |= {f"__i{symbol}__": _operator(f"{name}_")} if name != "matmul" else {}
    methods |= {f"__{name}__": _operator(name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
    methods |= {"__neg__": methods["neg"], "__abs__": methods["abs"], "__pos__": lambda x: x}
    methods |= {"__invert__": _inverted, "mT": property(_transposed)}
    methods |= {"T": property(lambda x: view_of(x, x._array.T))}
    methods |= {"where": lambda x, condition, other: OPERATIONS["where"](condition, x, other)}
    methods |= {"backward": backward, "requires_grad_": _requires_grad_}
    methods |= {"retain_grad": _retain_grad, "register_hook": _register_hook}
    methods |= {name: _lacking(name) for name in ("__complex__", "__delitem__", "__reduce_ex__")}
    for name, method in methods.items():
        setattr(Tensor, name, method)
