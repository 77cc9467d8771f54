"""The layers of `torch.nn`, and `torch.nn.init`."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from numtorch.dispatch import FUNCTIONAL, OPERATIONS, Function
from numtorch.dtypes import DOUBLE, FLOAT, HALF
from numtorch.errors import lack, refuse
from numtorch.graph import no_grad
from numtorch.module import Module
from numtorch.tensor import Parameter, Tensor

for _kind in (HALF, FLOAT, DOUBLE):
    setattr(Module, _kind.title.lower(), lambda self, kind=_kind: self.to(kind))


def _filled(value: float, *shape: int) -> Parameter:
    return Parameter(OPERATIONS["full"](shape, float(value)))


def _only_defaults(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if value is not None and str(value) != "cpu":
            lack(f"{name}=…")


class Linear(Module):
    def __init__(self, in_features: int, out_features: int, bias: bool = True, **more: Any) -> None:
        super().__init__()
        _only_defaults(more)
        self.in_features, self.out_features = in_features, out_features
        self.weight = _filled(0, out_features, in_features)
        self.register_parameter("bias", _filled(0, out_features) if bias else None)
        bound = 1 / math.sqrt(max(in_features, 1))
        for parameter in filter(lambda p: p is not None, self._parameters.values()):
            parameter.data.uniform_(-bound, bound)

    def forward(self, input: Tensor) -> Tensor:
        return FUNCTIONAL["linear"](input, self.weight, self.bias)


class Embedding(Module):
    def __init__(self, num_embeddings: int, embedding_dim: int, *rest: Any, **more: Any) -> None:
        super().__init__()
        _only_defaults(more | {"padding_idx": rest[0]} if rest else more)
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.weight = Parameter(OPERATIONS["randn"](num_embeddings, embedding_dim))

    @staticmethod
    def from_pretrained(*_: Any, **__: Any) -> Any:
        lack("nn.Embedding.from_pretrained")

    def forward(self, input: Tensor) -> Tensor:
        return FUNCTIONAL["embedding"](input, self.weight)


class LayerNorm(Module):
    def __init__(
        self,
        normalized_shape: Any,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        **more: Any,
    ) -> None:
        super().__init__()
        _only_defaults(more)
        shape = (normalized_shape,) if isinstance(normalized_shape, int) else normalized_shape
        self.normalized_shape, self.eps = tuple(shape), eps
        self.register_parameter("weight", _filled(1, *shape) if elementwise_affine else None)
        self.register_parameter("bias", _filled(0, *shape) if elementwise_affine and bias else None)

    def forward(self, input: Tensor) -> Tensor:
        return FUNCTIONAL["layer_norm"](
            input, self.normalized_shape, self.weight, self.bias, self.eps
        )


class Dropout(Module):
    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        if not 0 <= p <= 1:
            refuse(f"dropout probability has to be between 0 and 1, but got {p}", ValueError)
        self.p, self.inplace = p, inplace

    def forward(self, input: Tensor) -> Tensor:
        return FUNCTIONAL["dropout"](input, self.p, self.training, self.inplace)


class Identity(Module):
    def __init__(self, *_: Any, **__: Any) -> None:
        super().__init__()

    def forward(self, input: Tensor) -> Tensor:
        return input


class ModuleList(Module):
    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        self.extend(modules or ())

    def append(self, module: Module) -> Any:
        self.add_module(str(len(self)), module)
        return self

    def extend(self, modules: Iterable[Module]) -> Any:
        for module in modules:
            self.append(module)
        return self

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Module]:
        return iter(self._modules.values())

    def __getitem__(self, index: int | slice) -> Any:
        found = list(self)[index]
        return type(self)().extend(found) if isinstance(found, list) else found

    def __setitem__(self, index: int, module: Module) -> None:
        self.add_module(list(self._modules)[index], module)

    def __add__(self, *_: Any) -> Any:
        lack(f"nn.{type(self).__name__}")

    insert = pop = __iadd__ = __mul__ = __delitem__ = __add__


class Sequential(ModuleList):
    def __init__(self, *modules: Any) -> None:
        named = len(modules) == 1 and isinstance(modules[0], dict)
        super().__init__(() if named else modules)
        for name, module in modules[0].items() if named else ():
            self.add_module(name, module)

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input


def _layer_of(name: str, function: str, *settings: str) -> type:
    """A layer that only calls a function. `settings` are its constructor's arguments, in order."""

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        Module.__init__(self)
        if len(args) > len(settings):
            lack(f"nn.{name}(…)") if "Loss" in name else refuse(
                f"{name}() got too many arguments", TypeError
            )
        vars(self).update(given := dict(zip(settings, args, strict=False)) | kwargs, _given=given)

    def forward(self: Any, *inputs: Tensor) -> Tensor:
        return (FUNCTIONAL.get(function) or OPERATIONS[function])(*inputs, **self._given)

    return type(name, (Module,), {"__init__": __init__, "forward": forward})


LAYERS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(
            Module,
            Parameter,
            Linear,
            Embedding,
            LayerNorm,
            Dropout,
            Identity,
            ModuleList,
            Sequential,
        ),
        _layer_of("ReLU", "relu", "inplace"),
        _layer_of("LeakyReLU", "leaky_relu", "negative_slope", "inplace"),
        _layer_of("ELU", "elu", "alpha", "inplace"),
        _layer_of("SiLU", "silu", "inplace"),
        _layer_of("GELU", "gelu", "approximate"),
        _layer_of("Tanh", "tanh"),
        _layer_of("Sigmoid", "sigmoid"),
        _layer_of("Softmax", "softmax", "dim"),
        _layer_of("LogSoftmax", "log_softmax", "dim"),
        _layer_of("CrossEntropyLoss", "cross_entropy"),
        _layer_of("NLLLoss", "nll_loss"),
        _layer_of("KLDivLoss", "kl_div"),
        _layer_of("MSELoss", "mse_loss"),
    )
}


def _xavier_uniform_(tensor: Tensor, gain: float = 1.0) -> Tensor:
    bound = gain * math.sqrt(6 / sum(tensor.shape if tensor.ndim == 2 else lack("xavier_uniform_")))
    return tensor.uniform_(-bound, bound)


_INITIALISERS: dict[str, Function] = {
    "xavier_uniform_": _xavier_uniform_,
    "uniform_": lambda tensor, a=0.0, b=1.0: tensor.uniform_(a, b),
    "normal_": lambda tensor, mean=0.0, std=1.0: tensor.normal_(mean, std),
    "constant_": lambda tensor, val: tensor.fill_(val),
    "zeros_": lambda tensor: tensor.fill_(0),
    "ones_": lambda tensor: tensor.fill_(1),
}
INIT = {name: no_grad(function) for name, function in _INITIALISERS.items()}
