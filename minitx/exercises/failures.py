"""Trace an exception back to the learner's own line."""

import sysconfig
import traceback
from pathlib import Path

from minitx.errors import InputError

_NOT_THEIRS = (
    str(Path(__file__).parents[1]) + str(Path("/")),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
)


def unwritten(error: Exception | None) -> str | None:
    """The name of the stub that raised this error, if a stub did."""
    if not isinstance(error, NotImplementedError) or str(error):
        return None
    return traceback.extract_tb(error.__traceback__)[-1].name


def explain(error: Exception) -> str:
    """The error, and the last line of the learner's that ran."""
    if isinstance(error, InputError):
        return f"{str(error)[:1].upper()}{str(error)[1:]}"
    frames = traceback.extract_tb(error.__traceback__)
    text = f"It raised {type(error).__name__}: {error}"
    theirs = [frame for frame in frames if not frame.filename.startswith(_NOT_THEIRS)]
    if not theirs:
        return f"{text}\nCheck that its arguments and results are those that the exercise names."
    return f"{text}\n  in {theirs[-1].name}, line {theirs[-1].lineno}:  {theirs[-1].line}"
