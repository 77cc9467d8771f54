"""The verdict on a solution, and an explanation of an exception in it."""

import dis
import html
import inspect
import re
import sysconfig
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from torch import Tensor

from minitx.errors import InputError
from minitx.messages import N_, tr

_NOT_THEIRS = (
    str(Path(__file__).parents[1]) + str(Path("/")),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    str(Path(inspect.__file__).parent),  # in the browser, the standard library is in a zip file
)
_TORCH_ATTENTION = N_(
    "Attention is called as torch's nn.MultiheadAttention is, with a query, a key and a value. "
    "This course's is called as attention(x, memory, mask), and self-attention has no memory."
)
# Errors of torch and Python that beginners often meet, and what they usually mean here.
_CAUSES = {
    r"torch.return_types.(max|min|sort|topk)": N_(
        "Along an axis, max, min, sort and topk return a pair of values and indices. Take the one "
        "that you need, with .values or .indices."
    ),
    r"(not |got \(|')(ReLU|GELU|SiLU|Sigmoid|Tanh|Softmax|Dropout)\b": N_(
        "A class such as nn.ReLU makes a module, and does not apply it. Call the module that it "
        "makes, or use the function, as in torch.relu(x)."
    ),
    "'tuple' object has no attribute|Tensor, not tuple": N_(
        "A pair is used where one tensor is needed. Attention returns (output, weights), so unpack "
        "it."
    ),
    "unexpected keyword argument '(query|key|value|attn_mask|key_padding_mask|need_weights)'": (
        _TORCH_ATTENTION
    ),
    "on the same device|but found at least two devices": N_(
        "A tensor is made on another device than the arguments. The checker's cases are on the "
        "CPU, so take the device from an argument."
    ),
    "Boolean value of Tensor": N_(
        "A tensor is used as true or false. Did you mean to ask whether it is None? To choose "
        "entry by entry, use torch.where."
    ),
    "bitwise_(and|or).* not implemented": N_(
        "The operators & and | are applied before < and >=. Put each comparison in brackets."
    ),
    "'Tensor' object is not callable": N_(
        "A result is passed where a function is wanted. Residual calls the sublayer itself."
    ),
    "same dtype.*Bool": N_(
        "A mask is given where vectors are needed. Is it passed by position, in the place of "
        "memory?"
    ),
    "of batch2 tensor|cannot be multiplied": N_(
        "The shapes in a matrix product do not fit, so print them. There must be as many values as "
        "keys, and .T would reverse all axes."
    ),
    "view size is not compatible": N_(
        "The method view cannot join axes that have been transposed."
    ),
    "must match the size of tensor": N_(
        "Two shapes cannot be broadcast together. Has a sum or a mean lost its axis, or is a new "
        "axis in the wrong place?"
    ),
}

# What a saved notebook records of a report. The names are stored, so they never change.
Verdict = Literal["passed", "unkept", "failed", "unattempted"]


@dataclass(frozen=True)
class Fault:
    """Why a solution does not pass. Code reads this, since a report's message is translated."""

    lines: Sequence[str] = ()  # what is wrong, without the case's arguments and results
    case: str = ""  # the label of the case that shows it
    stub: str = ""  # the function that still raises NotImplementedError


@dataclass(frozen=True, repr=False)
class Report:
    """Whether a solution `passed`, and a `message` that says why not."""

    passed: bool
    message: str
    attempted: bool = True
    # Saved in the output's metadata: `progress` reads the verdict, and `minitx grade` can run a
    # solution that passed even if its cell was changed later.
    _record: dict[str, str] = field(default_factory=dict, compare=False)
    _fault: Fault = field(default=Fault(), compare=False)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.message

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        return {}, {"minitx": self._record} if self._record else {}

    def _repr_html_(self) -> str:
        colour = "#14996f" if self.passed else "#d9730d" if self.attempted else "#808a99"
        verdict, _, rest = html.escape(self.message).partition("\n")
        plain = "white-space: pre-wrap; overflow-wrap: anywhere; font: 0.92em/1.4 monospace"
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="border-left: 5px solid {colour}; '
            f'padding: 0.3em 0.8em"><b>{verdict}</b><div style="{plain}">{rest}</div></div>'
        )


def likely(mistake: str) -> str:
    """The line of a report for a mistake that is marked with `N_`."""
    return tr("Likely mistake: {mistake}", mistake=tr(mistake))


def describe(error: Exception) -> list[str]:
    """The lines of a report on an error: where it arose and, if it is a familiar one, why."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        given = frame.f_locals
        if frame.f_code.co_qualname == "MultiHeadAttention.forward" and not is_learners(
            frame.f_code.co_filename
        ):
            memory, mask = given.get("memory"), given.get("mask")
            if mask is not None and getattr(mask, "shape", 0) == getattr(memory, "shape", 1):
                # The error itself would advise converting the values into a mask.
                return [likely(_TORCH_ATTENTION), _their_line(error)]
    causes = [cause for pattern, cause in _CAUSES.items() if re.search(pattern, str(error))]
    return [explain(error), *map(likely, causes)]


def stray_tensors(solution: Any) -> list[str]:
    """A chapter's cells define many short names, so using one by mistake raises no NameError."""
    functions = vars(solution).values() if isinstance(solution, type) else [solution]
    names = {
        step.argval
        for function in filter(inspect.isfunction, functions)
        for step in dis.get_instructions(function)
        if step.opname == "LOAD_GLOBAL"
        and isinstance(function.__globals__.get(step.argval), Tensor)
    }
    return [
        tr(
            "It reads the tensor {name} from the notebook, and not from its arguments. Is that "
            "intended?",
            name=name,
        )
        for name in sorted(names)
    ]


def is_learners(filename: str) -> bool:
    """Whether a file is neither the package's, nor Python's, nor an installed library's."""
    return not filename.startswith(_NOT_THEIRS)


def unwritten(error: Exception | None) -> str | None:
    """The name of the stub that raised this error, if a stub did."""
    if not isinstance(error, NotImplementedError) or str(error):
        return None
    return traceback.extract_tb(error.__traceback__)[-1].name


def explain(error: BaseException) -> str:
    """The error, and the last line of the learner's that ran."""
    if isinstance(error, InputError):
        return f"{str(error)[:1].upper()}{str(error)[1:]}"
    where = "" if isinstance(error, SyntaxError) else f"\n{_their_line(error)}"  # it names its line
    return tr("It raised {kind}: {error}", kind=type(error).__name__, error=error) + where


def _their_line(error: BaseException) -> str:
    theirs = [f for f in traceback.extract_tb(error.__traceback__) if is_learners(f.filename)]
    if not theirs:
        return tr("Check that its arguments and results are those that the exercise names.")
    last = theirs[-1]
    return "  " + tr(
        "in {function}, line {number}:  {code}",
        function=last.name,
        number=last.lineno,
        code=last.line,
    )
