"""The results of runs that are too long for a chapter."""

import json
import textwrap
from typing import Any

from minitx.errors import InputError
from minitx.messages import tr
from minitx.resources import bundled


def recorded(name: str) -> list[dict[str, Any]]:
    """The runs of an experiment. Prints how they were made, and the command that repeats them."""
    files = {path.stem: path for path in bundled("experiments/results").glob("*.json")}
    if name not in files:
        raise InputError(
            tr(
                "there is no result {name!r}; there are {names}",
                name=name,
                names=", ".join(sorted(files)),
            )
        )
    result = json.loads(files[name].read_text(encoding="utf-8"))
    print(textwrap.fill(tr("Recorded: {method}.", method=tr(result["method"])), 88))
    print(tr("To repeat it in a clone: {command}", command=result["command"]))
    return result["runs"]
