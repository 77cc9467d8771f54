"""The part of torch's interface that the exercises use, over NumPy. It is not PyTorch.

`install` makes `import torch` find it. It either does what torch does, errors included, or raises
`NotInBrowser`. Nothing here is in a module named ``torch``, since the checker would then take the
steps inside an operation for calls by the learner.
"""

import math
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from numtorch import (  # noqa: F401  each offers its operations as it is imported
    creation,
    dispatch,
    dtypes,
    elementwise,
    functional,
    graph,
    indexing,
    layers,
    meta,
    methods,
    module,
    products,
    reductions,
    rng,
    shapes,
)
from numtorch.dispatch import FUNCTIONAL, OPERATIONS
from numtorch.errors import Missing, refuse
from numtorch.tensor import REAL, Tensor


class _Namespace(ModuleType):
    """A name that it lacks is a gap, unless the real module lacks it too."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name not in REAL.get(self.__name__, [name]):
            raise AttributeError(f"module '{self.__name__}' has no attribute '{name}'")
        return Missing(f"{self.__name__}.{name}")


class _Finder:
    """Finds an empty namespace for any module of these packages."""

    def __init__(self, packages: list[str]) -> None:
        self._packages = packages

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        parent, _dot, own = name.rpartition(".")
        exists = name.partition(".")[0] in self._packages and own in REAL.get(parent, [own])
        return ModuleSpec(name, self, is_package=True) if exists else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Namespace(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        module.__path__ = [f"<{module.__name__}>"]


def install(real: dict[str, Any], absent: list[str]) -> None:
    """`real` has the real torch's names, by module. The `absent` packages can only be imported."""
    REAL.update({place: n if place == "keywords" else set(n) for place, n in real.items()})
    np.seterr(all="ignore")
    methods.attach()
    dtypes.device.shapes_only = meta.ShapesOnly()
    sys.meta_path.insert(0, _Finder(["torch", *absent]))
    for place, members in _namespaces().items():
        offer(place, {n: m for n, m in members.items() if n in REAL.get(place, members)})


def offer(place: str, members: dict[str, Any]) -> None:
    """Put these into a module of torch, or of an absent package."""
    __import__(place)
    vars(sys.modules[place]).update(members)
    for member in members.values():
        # A kept part imports a function from its `__module__`, and must also run in JupyterLab.
        if callable(member) and str(vars(member).get("__module__", member.__module__)).startswith(
            "numtorch"
        ):
            member.__module__ = place


def _picked(source: Any, names: str) -> dict[str, Any]:
    return {
        name: (source if isinstance(source, dict) else vars(source))[name] for name in names.split()
    }


def _of_a_sequence(name: str) -> Any:
    """Only the method also takes its numbers one by one."""

    def function(input: Any, *given: Any, **named: Any) -> Any:
        if len(given) > 1 or not all(isinstance(numbers, list | tuple) for numbers in given):
            refuse(f"{name}(): the second argument must be a tuple of ints", TypeError)
        return OPERATIONS[name](input, *given, **named)

    function.__name__ = name
    return function


def _namespaces() -> dict[str, dict[str, Any]]:
    kinds = {kind.numpy.name: kind for kind in dtypes.DTYPES.values()}
    kinds |= {kind.title.lower(): kind for kind in dtypes.DTYPES.values()}
    legacy = {
        f"{kind.title}Tensor": lambda *given, kind=kind: Tensor(0).to(kind).new(*given)
        for kind in dtypes.DTYPES.values()
    }
    return {
        "torch": OPERATIONS
        | kinds
        | legacy
        | {
            name: _of_a_sequence(name)
            for name in ("reshape", "permute", "flip", "tile", "broadcast_to")
        }
        | _picked(dtypes, "dtype device Size finfo iinfo promote_types result_type")
        | _picked(graph, "no_grad enable_grad set_grad_enabled is_grad_enabled")
        | _picked(rng, "Generator default_generator")
        | _picked(math, "pi e inf nan")
        | {
            "__version__": "numtorch",
            "Tensor": Tensor,
            "newaxis": None,
            "inference_mode": graph.no_grad,
            "manual_seed": lambda seed: rng.default_generator.manual_seed(seed),
            "is_tensor": lambda given: isinstance(given, Tensor),
            "get_default_dtype": lambda: dtypes.FLOAT,
            "set_printoptions": lambda *_, **__: None,
        },
        "torch.autograd": _picked(methods, "backward grad"),
        "torch.autograd.function": {"once_differentiable": lambda function: function},
        "torch.backends.mps": {"is_available": lambda: False},
        "torch.compiler": {"is_compiling": lambda: False},
        "torch.cuda": {"is_available": lambda: False, "device_count": lambda: 0},
        "torch.linalg": _picked(OPERATIONS, "vector_norm matrix_norm lstsq matmul matrix_power")
        | {"norm": OPERATIONS["linalg_norm"]},
        "torch.nn": layers.LAYERS,
        "torch.nn.functional": FUNCTIONAL | _picked(OPERATIONS, "tanh sigmoid"),
        "torch.nn.init": layers.INIT,
        "torch.nn.modules.module": _picked(
            module, "register_module_forward_pre_hook register_module_parameter_registration_hook"
        ),
        "torch.nn.utils": _picked(functional, "clip_grad_norm_"),
        "torch.nn.utils.rnn": _picked(OPERATIONS, "pad_sequence"),
        "torch.overrides": _picked(dispatch, "TorchFunctionMode"),
        "torch.random": _picked(rng, "fork_rng"),
        "torch.special": _picked(OPERATIONS, "entr expit xlogy logsumexp softmax log_softmax"),
    }
