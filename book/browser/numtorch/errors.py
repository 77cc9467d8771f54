"""The two ways to fail: as torch would, or because it is not known what torch would do."""

from typing import Any, NoReturn

# Every gap that was met. It survives a bare `except:` in the learner's code.
gaps: list[str] = []


class NotInBrowser(BaseException):
    """Not an Exception, which the checker would report as a fault of the solution."""


def lack(what: str) -> NoReturn:
    """Give up. `what` is code, such as ``torch.fft.fft``."""
    gaps.append(what)
    raise NotInBrowser(what)


def refuse(message: str, kind: type[Exception] = RuntimeError) -> NoReturn:
    """Raise what torch raises. The checker recognises some of torch's messages by their words."""
    error = kind(message)
    vars(error)["_as_torch"] = True
    raise error


class Missing:
    """Something that exists outside the browser. It can be imported and subclassed, no more."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> "Missing":
        if name.startswith("_"):
            raise AttributeError(name)
        return Missing(f"{self._name}.{name}")

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        lack(self._name)

    def __mro_entries__(self, _: Any) -> tuple[type]:
        return (type("Missing", (), {"__new__": self, "apply": self}),)

    def __instancecheck__(self, _: Any) -> bool:
        return False

    def __or__(self, _: Any) -> Any:  # in an annotation
        return Any

    __ror__ = __or__


for _use in (
    *("bool", "float", "index", "iter", "len", "getitem", "enter", "exit", "neg", "lt", "gt"),
    *("add", "radd", "sub", "rsub", "mul", "rmul", "truediv", "rtruediv", "pow", "matmul"),
):
    setattr(Missing, f"__{_use}__", Missing.__call__)
