"""The notebook inside `my_parts.zip`, with a cell for each exercise that was worked on.

`minitx grade` marks it like any other. The site and `minitx lab` put its cells back in place.
"""

import importlib.metadata
import json
import re
from pathlib import Path
from typing import Any

from minitx.aliases import RENAMED
from minitx.exercises.catalogue import EXERCISES
from minitx.files import write_atomically
from minitx.messages import tr
from minitx.resources import bundled

NAME = "answers.ipynb"
Cell = dict[str, Any]
_CHECK = re.compile(r'^exercises\.check\(\s*"(\w+)",\s*\1,?\s*\)\s*\Z', re.MULTILINE)
_IMPORT = re.compile(r"^(?:import|from) .*", re.MULTILINE)


def exercise_of(cell: Cell) -> str | None:
    """The exercise whose stub this cell of a chapter holds, if any."""
    found = cell["cell_type"] == "code" and _CHECK.search("".join(cell["source"]))
    return found[1] if found and "demonstration" not in cell["metadata"].get("tags", []) else None


def as_cell(name: str, kept: str) -> str:
    """A kept file's source, without its title and with its check."""
    code = re.sub(r'\A""".*"""\n', "", kept).strip()
    return f'{code}\n\n\nexercises.check("{name}", {name})'


def write(kept: dict[str, str], drafts: dict[str, str]) -> bytes:
    """From each exercise's kept source, and the text of its cell, which need not pass."""
    drafts = {name: as_cell(name, source) for name, source in kept.items()} | drafts
    cells, left = [], dict(drafts)
    for _, chapter in _chapters():
        if names := [name for name in map(exercise_of, chapter) if name in left]:
            first = next(cell for cell in chapter if cell["cell_type"] == "code")
            cells.append(_cell("\n".join(_IMPORT.findall("".join(first["source"])))))
            cells += [_cell(left.pop(name), name, kept.get(name)) for name in names if name]
    cells += [_cell(source, name, kept.get(name)) for name, source in left.items()]  # former names
    record = {"version": importlib.metadata.version("minitx"), "exercises": list(drafts)}
    notebook = {"cells": cells, "metadata": {"minitx": record}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, indent=1).encode()


def _cell(source: str, name: str | None = None, kept: str | None = None) -> Cell:
    record = {"minitx": {"exercise": name, "verdict": "passed", "passed_source": kept}}
    text = {"text/plain": tr("{name}: passed.", name=name)}
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {"minitx": {"exercise": name}} if name else {},
        "source": source,
        "outputs": [{"output_type": "display_data", "data": text, "metadata": record}] * bool(kept),
    }


def read(content: bytes) -> dict[str, str]:
    """The text of each exercise's cell."""
    cells = json.loads(content)["cells"]
    found = {c["metadata"].get("minitx", {}).get("exercise"): "".join(c["source"]) for c in cells}
    return {name: text for name, text in found.items() if RENAMED.get(name, name) in EXERCISES}


def put_into_chapters(drafts: dict[str, str], folder: Path) -> list[str]:
    """Replace the stubs in a learner's copies. Returns the exercises whose cell was edited."""
    left = dict(drafts)
    for path, chapter in _chapters():
        stubs = {"".join(c["source"]): name for c in chapter if (name := exercise_of(c)) in drafts}
        try:
            notebook = json.loads((folder / path.name).read_bytes()) if stubs else {"cells": []}
            sources = [(cell, "".join(cell["source"])) for cell in notebook["cells"]]
        except (OSError, ValueError, KeyError, TypeError):
            continue  # its exercises stay in the list
        changed = False
        for cell, source in sources:
            if (name := stubs.get(source)) and name in left:
                cell |= {"source": left.pop(name).splitlines(True), "outputs": []}
                changed = True
            left = {name: draft for name, draft in left.items() if draft != source}
        if changed:
            text = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
            write_atomically(folder / path.name, text.encode(errors="replace"))
    return list(left)


def _chapters() -> list[tuple[Path, list[Cell]]]:
    paths = sorted(bundled("chapters").glob("*.ipynb"))
    return [(path, json.loads(path.read_bytes())["cells"]) for path in paths]
