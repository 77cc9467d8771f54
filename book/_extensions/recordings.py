"""Where executed chapters are kept, and whether the book may show one."""

import hashlib
import html
import json
import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

_ROOT = Path(__file__).parents[2]
# All that shapes a chapter's outputs, besides the chapter.
_INPUTS = (
    "minitx/**/*",
    "experiments/results/*",
    "constraints.txt",
    "book/_extensions/recorder.py",
    "book/_extensions/message_log.py",
)
# What a chapter prints when it cannot get a corpus or weights.
_LACKING = re.compile(r"Going on without (.*?): ")
_WIDGET_STATE = re.compile(r' data-state="(\{[^"]*)"')


def path_of(chapter: Path) -> Path:
    """Where this chapter's recording belongs. Git ignores the folder."""
    return chapter.parents[1] / "book/_build/recordings" / chapter.name


def fingerprint(chapter: Path, root: Path = _ROOT) -> str:
    """A hash of the chapter and of all that it runs on."""
    digest = hashlib.sha256(chapter.read_bytes())
    for path in sorted(path for pattern in _INPUTS for path in root.glob(pattern)):
        if path.is_file() and not {"__pycache__", "locale"} & {*path.relative_to(root).parts}:
            digest.update(path.relative_to(root).as_posix().encode())
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def save(chapter: Path, executed: NotebookNode, made_from: str) -> None:
    """Keep `executed`. `made_from` is the fingerprint from before its first cell ran."""
    path = path_of(chapter)
    path.parent.mkdir(parents=True, exist_ok=True)
    forget(chapter)
    nbformat.write(executed, path)
    if not failures(executed) and not shortcomings(executed):
        _stamp(chapter).write_text(made_from, encoding="utf-8")  # last, in case we are interrupted


def forget(chapter: Path) -> None:
    """Make the book execute this chapter again."""
    _stamp(chapter).unlink(missing_ok=True)
    path_of(chapter).unlink(missing_ok=True)


def is_fresh(chapter: Path) -> bool:
    """Whether the book may show the recording in place of executing the chapter."""
    stamp = _stamp(chapter)
    kept = stamp.is_file() and path_of(chapter).is_file()
    return kept and stamp.read_text(encoding="utf-8") == fingerprint(chapter)


def failures(executed: NotebookNode) -> list[str]:
    """What went wrong in a run, though its cells passed. No site may show such a run."""
    errors = [output for output in _outputs(executed) if output.output_type == "error"]
    found = [f"it shows the error {error.ename}" for error in errors]
    for output in _outputs(executed):
        for state in _WIDGET_STATE.findall(output.get("data", {}).get("text/html", "")):
            data = json.loads(html.unescape(state))
            if "points" in data and data.get("progress", 1) < 1:  # a loss curve
                found.append(f"its training was stopped at {data['progress']:.0%}")
    return found


def shortcomings(executed: NotebookNode) -> list[str]:
    """What a run with no network, or a first one, shows. It may do better the next time."""
    found = []
    for stream in (output for output in _outputs(executed) if output.output_type == "stream"):
        found += [f"it went on without {name}" for name in _LACKING.findall(stream.text)]
        if stream.name == "stderr":
            found.append(f"it wrote to stderr, as a download does: {stream.text.strip()[:60]!r}")
    return found


def _stamp(chapter: Path) -> Path:
    return path_of(chapter).with_suffix(".sha256")


def _outputs(executed: NotebookNode) -> list[NotebookNode]:
    return [output for cell in executed.cells for output in cell.get("outputs", [])]
