"""Answer the page. It holds all the reader's work, and sends that with every request."""

import base64
import contextlib
import json
import tempfile
from pathlib import Path
from typing import Any

from kernel import run_cell

from minitx.errors import InputError
from minitx.exercises import archive
from minitx.exercises.kept_parts import FOLDER, read_kept

# For each exercise: the editor's `draft`, its last `verdict`, and the source that is `kept`.
Work = dict[str, dict[str, str]]


def answer(request_as_json: str) -> str:
    """In a folder of its own, which looks like a learner's course folder."""
    request = json.loads(request_as_json)
    work: Work = request["work"]
    drafts = {name: entry["draft"] for name, entry in work.items() if "draft" in entry}
    verdicts = {name: entry.get("verdict", "") for name, entry in work.items()}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path(FOLDER).mkdir()
        for name in (name for name in work if "kept" in work[name] and name.isidentifier()):
            Path(FOLDER, f"{name}.py").write_text(work[name]["kept"], encoding="utf-8")
        try:
            if request["action"] == "export":
                content = archive.packed(Path(FOLDER), drafts)
                return json.dumps({"file": base64.b64encode(content).decode()})
            if request["action"] == "import":
                return json.dumps({"work": _unpacked(request["name"], request["file"])})
        except InputError as error:
            return json.dumps({"verdict": "error", "text": str(error)})
        Path("checks.ipynb").write_text(_checks(verdicts), encoding="utf-8")
        result: dict[str, Any] = run_cell(
            request["chapter"], request["label"], request["source"], drafts
        )
        if result["verdict"] != "unavailable":
            result["kept"] = {path.stem: read_kept(path) for path in Path(FOLDER).glob("*.py")}
        return json.dumps(result)


def _checks(verdicts: dict[str, str]) -> str:
    """A notebook from which `exercises.progress` can tell which exercises are started."""
    records = [{"exercise": name, "verdict": v} for name, v in verdicts.items() if v == "failed"]
    outputs = [{"metadata": {"minitx": record}} for record in records]
    return json.dumps({"cells": [{"metadata": {}, "outputs": outputs}]})


def _unpacked(name: str, encoded: str) -> Work:
    (file := Path(Path(name).name)).write_bytes(base64.b64decode(encoded))
    parts, drafts = archive.unpacked(file)
    work: Work = {name: {"draft": draft} for name, draft in drafts.items()}
    for own, content in parts.items():
        work.setdefault(own.removesuffix(".py"), {})["kept"] = content.decode(
            "utf-8-sig", "replace"
        )
    return work
