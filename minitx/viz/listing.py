"""Show the package's real code inside a chapter."""

import inspect
import textwrap
from typing import Any

from IPython.display import Markdown


def source(*objects: Any) -> Markdown:
    """The source of functions, classes or methods, highlighted, under the name of its file."""
    blocks, shown = [], None
    for thing in objects:
        path = f"{thing.__module__.replace('.', '/')}.py"
        code = textwrap.dedent(inspect.getsource(thing))
        owner = thing.__qualname__.rpartition(".")[0]
        where = f"# {path}, in class {owner}\n" if owner else f"# {path}\n"
        blocks.append(code if where == shown else where + code)
        shown = where
    return Markdown("````python\n" + "\n\n".join(blocks) + "````")
