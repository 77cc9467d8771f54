"""torch's random numbers on the CPU, so that the checker draws the same cases as in JupyterLab."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from numtorch.dispatch import operation, require_float, wholes
from numtorch.dtypes import DOUBLE, FLOAT, LONG, dtype
from numtorch.errors import lack, refuse
from numtorch.graph import Array
from numtorch.tensor import Tensor, wrap


class Generator:
    """The Mersenne Twister, which NumPy's old generator seeds as torch does."""

    def __init__(self, device: Any = "cpu") -> None:
        self._twister = np.random.RandomState(0)
        self._spare: float | None = None  # normal numbers come in pairs

    def manual_seed(self, seed: int) -> "Generator":
        self._twister.seed(seed % 2**32)
        self._spare = None
        return self

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name[0] == "_" else lack(f"Generator.{name}")

    def _bits(self, count: int) -> Array:
        return self._twister.randint(0, 2**32, count, "uint32").astype("int64")

    def _uniform(self, count: int, kind: dtype) -> Array:
        if kind is not DOUBLE:
            return (self._bits(count) % 2**24 / 2**24).astype("float32")
        high, low = self._bits(2 * count).reshape(-1, 2).T
        return (high % 2**21 * 2**32 + low) / 2**53

    def _normal(self, count: int, kind: dtype) -> Array:
        """The Box-Muller transform: sixteen at a time, or one by one if there are fewer."""
        if count < 16:
            return np.array([self._one_normal() for _ in range(count)])
        numbers = self._uniform(count, kind)
        numbers[: count - count % 16] = _box_muller(numbers[: count - count % 16])
        if count % 16:
            numbers[-16:] = _box_muller(self._uniform(16, kind))
        return numbers

    def _one_normal(self) -> float:
        if (spare := self._spare) is not None:
            self._spare = None
            return spare
        turn, size = self._uniform(2, DOUBLE)
        radius, angle = math.sqrt(-2 * math.log1p(-size)), 2 * math.pi * turn
        self._spare = radius * math.sin(angle)
        return radius * math.cos(angle)


def _box_muller(uniform: Array) -> Array:
    size, turn = uniform.reshape(-1, 2, 8).swapaxes(0, 1)
    radius, angle = np.sqrt(-2 * np.log(1 - size)), 2 * math.pi * turn
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1).ravel()


default_generator = Generator()


@contextmanager
def fork_rng(devices: Any = None) -> Iterator[None]:
    state = default_generator._twister.get_state(), default_generator._spare
    try:
        yield
    finally:
        default_generator._twister.set_state(state[0])
        default_generator._spare = state[1]


def _distribution(name: str, method: str) -> None:
    def plain(*size: Any, generator: Any = None, dtype: dtype | None = None) -> Tensor:
        shape, kind = wholes(*size), dtype or FLOAT
        numbers = getattr(generator or default_generator, method)(math.prod(shape), kind)
        require_float(name, drawn := wrap(numbers.astype(kind.numpy).reshape(shape)))
        return drawn

    def like(x: Tensor, *, dtype: dtype | None = None) -> Tensor:
        return plain(x.shape, dtype=dtype or x.dtype)

    operation(plain, name)
    operation(like, f"{name}_like")


_distribution("rand", "_uniform")
_distribution("randn", "_normal")


@operation
def uniform_(x: Tensor, a: float = 0, b: float = 1, *, generator: Any = None) -> Tensor:
    numbers = (generator or default_generator)._uniform(x._array.size, x.dtype)
    return x.copy_(wrap(numbers.reshape(x.shape) * (b - a) + a))


@operation
def normal_(x: Tensor, mean: float = 0, std: float = 1, *, generator: Any = None) -> Tensor:
    numbers = (generator or default_generator)._normal(x._array.size, x.dtype)
    return x.copy_(wrap(numbers.reshape(x.shape) * std + mean))


@operation
def randint(*given: Any, size: Any = None, generator: Any = None, dtype: dtype = LONG) -> Tensor:
    *bounds, shape = given if size is None else (*given, size)
    low, high = wholes(0, *bounds)[-2:]
    if low >= high:
        refuse("random_ expects 'from' to be less than 'to'")
    if high - low >= 2**28:
        lack("randint(…)")
    bits = (generator or default_generator)._bits(math.prod(shape))
    return wrap((bits % (high - low) + low).astype(dtype.numpy).reshape(shape))


@operation
def randperm(n: int, *, generator: Any = None) -> Tensor:
    order = np.arange(n, dtype="int64")
    for place, bits in enumerate((generator or default_generator)._bits(max(n - 1, 0)).tolist()):
        other = place + bits % (n - place)
        order[[place, other]] = order[[other, place]]
    return wrap(order)
