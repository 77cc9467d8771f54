"""The solutions that the chapters print."""

import ast
import json
import re
from functools import cache

from minitx.resources import bundled

_SOLUTION = re.compile(r"<summary>Solution</summary>\s*```python\n(.*?)```", re.DOTALL)


@cache
def printed_solutions() -> dict[str, str]:
    """The source of each, by the name that it defines."""
    found = {}
    for path in sorted(bundled("chapters").glob("*.ipynb")):
        for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]:
            for code in _SOLUTION.findall("".join(cell["source"])):
                found[_definitions(code)[-1].name] = code
    return found


def is_printed(name: str, source: str) -> bool:
    """Whether `source` holds the printed solution, apart from comments and layout."""
    printed = {ast.dump(node) for node in _definitions(printed_solutions().get(name, ""))}
    return bool(printed) and printed <= {ast.dump(node) for node in _definitions(source)}


def _definitions(source: str) -> list[ast.FunctionDef | ast.ClassDef]:
    return [n for n in ast.parse(source).body if isinstance(n, ast.FunctionDef | ast.ClassDef)]
