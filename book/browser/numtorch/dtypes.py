"""What describes a tensor: its dtype with torch's rules of promotion, its size and its device."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from numtorch.errors import lack, refuse


class dtype:
    def __init__(self, name: str, title: str) -> None:
        self.numpy, self.title = np.dtype(name), title  # the title is for error messages
        self.is_floating_point, self.itemsize = self.numpy.kind == "f", self.numpy.itemsize
        self.rank = {"b": 0, "f": 2}.get(self.numpy.kind, 1)

    def __repr__(self) -> str:
        return f"torch.{self.numpy.name}"

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name[0] == "_" else lack(f"dtype.{name}")

    def __deepcopy__(self, _: Any) -> "dtype":
        return self


_TITLES = {"bool": "Bool", "uint8": "Byte", "int8": "Char", "int16": "Short", "int32": "Int"}
_TITLES |= {"int64": "Long", "float16": "Half", "float32": "Float", "float64": "Double"}
DTYPES = {np.dtype(name): dtype(name, title) for name, title in _TITLES.items()}
BOOL, BYTE, _, _, INT, LONG, HALF, FLOAT, DOUBLE = DTYPES.values()


def promote_types(type1: dtype, type2: dtype) -> dtype:
    """Unlike in NumPy, an integer never widens a float."""
    if type1.rank != type2.rank:
        return max(type1, type2, key=lambda kind: kind.rank)
    return DTYPES[np.promote_types(type1.numpy, type2.numpy)]


def result_type(*operands: Any) -> dtype:
    """A tensor with no axes, and then a number, counts only if it is of a higher kind."""
    groups: list[dtype | None] = [None, None, None]
    for operand in operands:
        if isinstance(operand, int | float):
            group = 2
            kind = (
                BOOL if isinstance(operand, bool) else LONG if isinstance(operand, int) else FLOAT
            )
        else:
            group, kind = (0 if operand._array.ndim else 1), operand.dtype
        before = groups[group]
        groups[group] = kind if before in (None, kind) else promote_types(before, kind)
    return max(filter(None, groups), key=lambda kind: kind.rank)


def check_fits(number: float, kind: dtype) -> None:
    """Refuse to fill with a number that the dtype cannot hold."""
    if kind is not BOOL and (math.isfinite(number) or not kind.is_floating_point):
        limits = finfo(kind) if kind.is_floating_point else iinfo(kind)
        if kind is BYTE and number < 0:
            lack("torch.uint8")  # some negative numbers wrap around
        if not limits.min <= number <= limits.max:
            refuse(f"value cannot be converted to type {kind.numpy.name} without overflow")


def finfo(type: dtype = FLOAT) -> Any:
    if not _known(type).is_floating_point:
        refuse("torch.finfo() requires a floating point input type", TypeError)
    limits = np.finfo(type.numpy)
    names = "min", "max", "eps", "tiny", "smallest_normal", "resolution"
    return SimpleNamespace(bits=limits.bits, **{n: float(getattr(limits, n)) for n in names})


def iinfo(type: dtype) -> Any:
    if _known(type).rank != 1:
        refuse("torch.iinfo() requires an integer input type", TypeError)
    return np.iinfo(type.numpy)


def _known(kind: Any) -> dtype:
    return kind if isinstance(kind, dtype) else lack(getattr(kind, "_name", repr(kind)))


class Size(tuple[int, ...]):
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Size(found) if isinstance(index, slice) else found

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"

    def numel(self) -> int:
        return math.prod(self)


class device:
    """The CPU. The meta device can only be used in a `with` statement."""

    index = None
    shapes_only: Any  # the mode for that; `install` sets it

    def __init__(self, type: Any = "cpu") -> None:
        self.type = str(type) if str(type) in ("cpu", "meta") else lack(f"torch.device({type!r})")

    def __str__(self) -> str:
        return self.type

    def __repr__(self) -> str:
        return f"device(type={self.type!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and other.type == self.type

    def __hash__(self) -> int:
        return 0

    def __enter__(self) -> None:
        if self.type == "meta":
            self.shapes_only.__enter__()

    def __exit__(self, *_: Any) -> None:
        if self.type == "meta":
            self.shapes_only.__exit__()


def require_cpu(place: Any) -> None:
    if place is not None and str(place) != "cpu":
        lack(getattr(place, "_name", f"device={place!r}"))
