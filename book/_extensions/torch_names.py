"""The names in the real torch. With them, the browser tells a misspelling from what it lacks."""

import inspect
from contextlib import suppress
from typing import Any

import torch

_MODULES = torch, torch.nn, torch.nn.functional, torch.linalg, torch.special
_OF_EVERY_FUNCTION = {"input", "out", "requires_grad", "device"}


def torch_names() -> dict[str, Any]:
    """What each module and class has, and under "keywords" what each function takes."""
    names: dict[str, Any] = {module.__name__: dir(module) for module in _MODULES}
    names |= {"Tensor": dir(torch.Tensor), "Module": dir(torch.nn.Module())}
    keywords = {name: _keywords(name) for listed in names.values() for name in listed}
    in_python = [vars(home).items() for home in (torch, torch.Tensor)]
    names["in Python"] = [n for items in in_python for n, f in items if inspect.isfunction(f)]
    layers = [kind for kind in vars(torch.nn).values() if inspect.isclass(kind)]
    names["layers"] = sorted({name for kind in layers for name in dir(kind)})
    return names | {"keywords": {name: sorted(k) for name, k in keywords.items() if k}}


def _keywords(name: str) -> set[str]:
    if name.startswith("_"):
        return set()
    found = set[str]()
    for prefix in ("", "linalg_", "special_"):
        if hasattr(packet := getattr(torch.ops.aten, prefix + name, None), "overloads"):
            schemas = [getattr(packet, overload)._schema for overload in packet.overloads()]  # type: ignore[union-attr]
            found |= {argument.name for schema in schemas for argument in schema.arguments}
    for home in (*_MODULES, torch.Tensor):
        if inspect.isfunction(function := vars(home).get(name)):
            with suppress(ValueError):
                found |= set(inspect.signature(function).parameters)
    return found and found | _OF_EVERY_FUNCTION
