"""A learner's progress, from their kept parts and their saved chapters."""

import html
import itertools
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from minitx.aliases import RENAMED
from minitx.errors import InputError
from minitx.exercises.catalogue import EXERCISES
from minitx.exercises.kept_parts import FOLDER, examine, is_printed, kept_file, read_kept
from minitx.exercises.report import Verdict
from minitx.messages import N_, tr
from minitx.resources import bundled

State = Literal["kept", "printed", "broken", "unkept", "started", "open"]
# For each state: its sign, its colour, and the label of an exercise in it.
_STATES: dict[State, tuple[str, str, str]] = {
    "kept": ("✓", "#14996f", ""),
    "printed": ("✓", "#14996f", N_("{name} (the printed solution)")),
    "broken": ("!", "#d9730d", N_("{name} (its kept file fails)")),
    "unkept": ("!", "#d9730d", N_("{name} (passed, but not kept)")),
    "started": ("…", "#d9730d", N_("{name} (started)")),
    "open": ("·", "#808a99", ""),
}
# In order of priority: work that is nearly done comes first.
_NEXT: dict[State, str] = {
    "broken": N_("Next: Pass {name} again in {file}."),
    "unkept": N_("Next: Run the check of {name} again in {file}."),
    "started": N_("Next: Finish {name} in {file}."),
    "open": N_("Next: Write {name} in {file}."),
}
_ALL_DONE = N_("Next: Build a model of your own in {file}.")
# The state of an exercise that has no kept file, by the last verdict on it.
_WITHOUT_FILE: dict[Verdict, State] = {"passed": "unkept", "unkept": "unkept", "failed": "started"}


@dataclass(frozen=True)
class _Standing:
    name: str
    state: State
    chapter: Path  # the course's original
    why: str = ""

    def __str__(self) -> str:
        label = _STATES[self.state][2]
        return tr(label, name=self.name) if label else self.name


@dataclass(frozen=True, repr=False)
class Progress:
    """Every exercise by chapter, with what to do next. Print it, or end a cell with it."""

    _folder: Path
    _standings: list[_Standing]

    def __repr__(self) -> str:
        lines = []
        for title, standings in self._chapters():
            lines += [title, "    " + "  ".join(f"{_STATES[s.state][0]} {s}" for s in standings)]
        return "\n".join([*lines, "", self._total(), self._next()])

    def _repr_html_(self) -> str:
        rows = [
            '<div style="display: flex; flex-wrap: wrap; margin: 0.3em 0">'
            f'<span style="flex: 0 1 18em">{html.escape(title)}</span><span style="flex: 1 1 16em; '
            f'padding-left: 1em">{" ".join(map(_html, standings))}</span></div>'
            for title, standings in self._chapters()
        ]
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(self._total())}</p>'
            f'<p style="white-space: pre-wrap"><b>{self._next(as_html=True)}</b></p>'
            f'<div style="font-size: 0.95em">{"".join(rows)}</div></div>'
        )

    def _chapters(self) -> list[tuple[str, list[_Standing]]]:
        grouped = itertools.groupby(self._standings, lambda standing: standing.chapter)
        return [(_title(chapter), list(standings)) for chapter, standings in grouped]

    def _total(self) -> str:
        done = sum(standing.state in ("kept", "printed") for standing in self._standings)
        return tr(
            "{count} of {total} exercises are passed and kept in {folder}.",
            count=done,
            total=len(self._standings),
            folder=self._folder,
        )

    def _next(self, as_html: bool = False) -> str:
        advice, name, file, why = _ALL_DONE, "", "capstone.ipynb", ""
        if waiting := [standing for standing in self._standings if standing.state in _NEXT]:
            first = min(waiting, key=lambda standing: list(_NEXT).index(standing.state))
            advice, name, file, why = _NEXT[first.state], first.name, first.chapter.name, first.why
        if as_html:
            name, file, why = f"<code>{name}</code>", f"<code>{file}</code>", html.escape(why)
        return f"{tr(advice, name=name, file=file)}\n{why}".rstrip()


def progress(folder: str | Path = ".") -> Progress:
    """What is passed, kept and still to do in a course folder. It runs the kept parts."""
    if not (course := Path(folder).expanduser()).is_dir():
        raise InputError(
            tr("there is no folder {course}; name the one that holds your chapters", course=course)
        )
    course = course.parent if course.name == FOLDER else course
    notebooks = bundled("chapters").glob("*.ipynb")
    chapters = {path.stem.removeprefix("appendix-").split("-")[0]: path for path in notebooks}
    saved = _saved_verdicts(course)
    standings = []
    for name, exercise in EXERCISES.items():
        state, why = saved.get(name, "open"), ""
        if path := kept_file(course / FOLDER, name):
            if report := examine(path)[1]:
                state = "printed" if is_printed(name, read_kept(path)) else "kept"
            else:
                state, why = "broken", report.message
        standings.append(_Standing(name, state, chapters[exercise.chapter_key], why))
    return Progress(course / FOLDER, sorted(standings, key=lambda standing: standing.chapter))


def _saved_verdicts(course: Path) -> dict[str, State]:
    """What the checker last said in the saved notebooks, for each exercise that was attempted."""
    verdicts: dict[str, State] = {}
    for path in sorted(course.glob("*.ipynb")):
        try:
            for cell in json.loads(path.read_bytes())["cells"]:
                if "demonstration" in cell["metadata"].get("tags", []):
                    continue
                for output in cell.get("outputs", []):
                    record = output.get("metadata", {}).get("minitx", {})
                    record = record if "verdict" in record else _record_of_release_0_1_0(output)
                    if record and (state := _WITHOUT_FILE.get(record["verdict"])):
                        verdicts[RENAMED.get(record["exercise"], record["exercise"])] = state
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            print(
                tr("{path} cannot be read as a notebook, so its checks are not counted.", path=path)
            )
    return verdicts


def _record_of_release_0_1_0(output: dict[str, Any]) -> dict[str, Any]:
    """That release saved only a report's English text. No other code may read such text."""
    text = "".join(output.get("data", {}).get("text/plain", ""))
    if said := re.match(r"(\w+): (passed|not yet)\.", text):
        return {"exercise": said[1], "verdict": "passed" if said[2] == "passed" else "failed"}
    return {}


def _title(chapter: Path) -> str:
    text = "".join(json.loads(chapter.read_bytes())["cells"][0]["source"])
    return tr(text.partition("\n")[0].lstrip("# "))


def _html(standing: _Standing) -> str:
    sign, colour, *_ = _STATES[standing.state]
    return (
        f'<span style="display: inline-block; margin-right: 1em"><b style="color: {colour}">'
        f"{sign}</b> {html.escape(str(standing))}</span>"
    )
