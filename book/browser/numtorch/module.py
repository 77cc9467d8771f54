"""`nn.Module`: parameters and submodules by name, and hooks around `forward`."""

from collections.abc import Iterator
from typing import Any

from numtorch.dispatch import Function, watched
from numtorch.errors import Missing, lack, refuse
from numtorch.graph import no_grad
from numtorch.methods import Handle
from numtorch.tensor import REAL, Parameter, Tensor

_before_every_module: dict[Any, Function] = {}
_at_every_parameter: dict[Any, Function] = {}
_KINDS = "_parameters", "_buffers", "_modules"


def register_module_forward_pre_hook(hook: Function) -> Handle:
    return Handle(_before_every_module, hook)


def register_module_parameter_registration_hook(hook: Function) -> Handle:
    return Handle(_at_every_parameter, hook)


class Module:
    def __init__(self) -> None:
        hooks = "_forward_pre_hooks", "_forward_hooks"
        vars(self).update({name: {} for name in (*_KINDS, *hooks)}, training=True, _unsaved=set())

    def __getattr__(self, name: str) -> Any:
        for kind in _KINDS:
            if name in (members := self.__dict__.get(kind, ())):
                return members[name]
        known = REAL["layers" if type(self).__module__.startswith("torch.") else "Module"]
        if name in known and not name.startswith("__"):
            return Missing(f"Module.{name}")
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def __setattr__(self, name: str, value: Any) -> None:
        own = vars(self)
        kind = next((kind for kind in _KINDS if name in own.get(kind, ())), None)
        if isinstance(value, Parameter | Module):
            if "_modules" not in own:
                refuse("cannot assign a member before Module.__init__() call", AttributeError)
            new = "_modules" if isinstance(value, Module) else "_parameters"
            if kind != new:
                (own[kind] if kind else own).pop(name, None)
            own[new][name] = value
            for hook in _at_every_parameter.values() if new == "_parameters" else ():
                hook(self, name, value)
        elif kind is None:
            object.__setattr__(self, name, value)
        elif value is None or (kind == "_buffers" and isinstance(value, Tensor)):
            own[kind][name] = value
        else:
            refuse(f"cannot assign '{type(value).__name__}' as the member '{name}'", TypeError)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        for hook in [*_before_every_module.values(), *self._forward_pre_hooks.values()]:
            if (new := hook(self, args)) is not None:
                args = new if isinstance(new, tuple) else (new,)
        result = self.forward(*args, **kwargs)
        for hook in list(self._forward_hooks.values()):
            result = result if (new := hook(self, args, result)) is None else new
        return result

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(self._modules)})"

    def forward(self, *_: Any, **__: Any) -> Any:
        message = f'Module [{type(self).__name__}] is missing the required "forward" function'
        raise NotImplementedError(message)

    def register_forward_hook(self, hook: Function, **options: Any) -> Handle:
        return lack(", ".join(options)) if options else Handle(self._forward_hooks, hook)

    def register_forward_pre_hook(self, hook: Function, **options: Any) -> Handle:
        return lack(", ".join(options)) if options else Handle(self._forward_pre_hooks, hook)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        if name in vars(self):
            refuse(f"attribute '{name}' already exists", KeyError)
        self._buffers[name] = tensor
        (self._unsaved.discard if persistent else self._unsaved.add)(name)

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        self._parameters[name] = None
        setattr(self, name, param)

    def add_module(self, name: str, module: "Module") -> None:
        if not isinstance(module, Module):
            refuse(f"{type(module).__name__} is not a Module subclass", TypeError)
        self._modules[name] = module

    def named_modules(self, *, remove_duplicate: bool = True) -> Iterator[tuple[str, "Module"]]:
        waiting, seen = [("", self)], set[Module]()
        while waiting:
            path, module = waiting.pop()
            if module is not None and not (remove_duplicate and module in seen):
                seen.add(module)
                yield path, module
                waiting += [(_joined(path, n), m) for n, m in reversed(module._modules.items())]

    def _members(self, kind: str, recurse: bool, once: bool = True) -> Iterator[tuple[str, Any]]:
        seen = set[int]()
        for path, module in self.named_modules(remove_duplicate=once) if recurse else [("", self)]:
            for name, member in vars(module)[kind].items():
                if member is not None and not (once and id(member) in seen):
                    seen.add(id(member))
                    yield _joined(path, name), member

    @watched
    def named_parameters(self, *, recurse: bool = True, remove_duplicate: bool = True) -> Any:
        return self._members("_parameters", recurse, remove_duplicate)

    @watched
    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        return (parameter for _, parameter in self._members("_parameters", recurse))

    def named_buffers(self, *, recurse: bool = True) -> Iterator[tuple[str, Tensor]]:
        return self._members("_buffers", recurse)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (buffer for _, buffer in self._members("_buffers", recurse))

    def named_children(self) -> Iterator[tuple[str, "Module"]]:
        return self._members("_modules", False)

    def children(self) -> Iterator["Module"]:
        return (child for _, child in self.named_children())

    def modules(self) -> Iterator["Module"]:
        return (module for _, module in self.named_modules())

    def get_submodule(self, target: str) -> Any:
        found = self
        for name in target.split(".") if target else ():
            found = getattr(found, name)
        return found

    get_parameter = get_submodule

    def set_submodule(self, target: str, module: "Module") -> None:
        owner, _, name = target.rpartition(".")
        setattr(self.get_submodule(owner), name, module)

    @watched
    def state_dict(self, *, keep_vars: bool = False) -> dict[str, Tensor]:
        return {
            _joined(path, name): tensor if keep_vars else tensor.detach()
            for path, module in self.named_modules(remove_duplicate=False)
            for name, tensor in (module._parameters | module._buffers).items()
            if tensor is not None and name not in module._unsaved
        }

    def load_state_dict(self, state_dict: Any, strict: bool = True, assign: bool = False) -> None:
        own = self.state_dict(keep_vars=True)
        if {n: t.shape for n, t in own.items()} != {n: t.shape for n, t in state_dict.items()}:
            lack("load_state_dict(…)") if not strict else refuse("Error(s) in loading state_dict")
        with no_grad():
            for name, tensor in own.items():
                tensor.copy_(state_dict[name])

    def train(self, mode: bool = True) -> "Module":
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> "Module":
        return self.train(False)

    def apply(self, fn: Function) -> "Module":
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def to(self, *args: Any, **kwargs: Any) -> "Module":
        for _, tensor in [*self._members("_parameters", True), *self._members("_buffers", True)]:
            if tensor.is_floating_point() and (new := tensor.to(*args, **kwargs)) is not tensor:
                tensor.data = new
        return self

    def requires_grad_(self, requires_grad: bool = True) -> "Module":
        for _, parameter in self._members("_parameters", True):
            parameter.requires_grad = requires_grad
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        for _, p in self._members("_parameters", True):
            p.grad = None if set_to_none or p.grad is None else p.grad.zero_()

    cpu = to


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name
