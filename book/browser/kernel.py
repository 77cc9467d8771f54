"""Run one cell of a chapter as a kernel would, with only the earlier code that it needs."""

import ast
import builtins
import contextlib
import io
import json
import linecache
import sys
import types
from typing import Any

from numtorch import offer
from numtorch.errors import NotInBrowser, gaps

from minitx.exercises.answer_notebook import exercise_of
from minitx.exercises.catalogue import EXERCISES
from minitx.exercises.report import Report, explain
from minitx.exercises.statements import Statement, statements
from minitx.messages import tr
from minitx.resources import bundled

_MOST_PRINTED = 20_000  # characters
_ALWAYS_QUICK = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef


class _OnlyInNotebook(NotInBrowser):
    """A variable of the chapter, which may take minutes or a download to compute."""


class _Printed(io.StringIO):
    """A loop that prints must not fill the memory."""

    def write(self, text: str) -> int:
        return super().write(text[: max(0, _MOST_PRINTED - self.tell())])


class _Kernel:
    def __init__(self, chapter: str, drafts: dict[str, str]) -> None:
        cells = json.loads((bundled("chapters") / f"{chapter}.ipynb").read_bytes())["cells"]
        self.sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
        exercises = [exercise_of(cell) for cell in cells if cell["cell_type"] == "code"]
        self.drafts = {
            name: drafts.get(name, source)
            for name, source in zip(exercises, self.sources, strict=True)
            if name
        }
        self.others = [s for name, s in zip(exercises, self.sources, strict=True) if not name]
        self.history: list[str] = []
        self.started: set[str] = set()
        self.names = vars(main := types.ModuleType("__main__"))
        sys.modules["__main__"] = main
        # As much of IPython as `exercises.check` needs, to keep a solution that passes.
        record = types.SimpleNamespace(input_hist_parsed=self.history)
        shell = types.SimpleNamespace(history_manager=record, compile=None)
        offer("IPython", {"get_ipython": lambda: shell})

    def run(self, source: str, label: str) -> Any:
        """The value of the cell's last expression."""
        tree = ast.parse(source, filename := f"<{label}>")
        self.started.add(label)
        self._provide(statements(source))
        linecache.cache[filename] = len(source), None, source.splitlines(True), filename
        self.history.append(source)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, filename, "exec"), self.names)
        return last and eval(compile(ast.Expression(last.value), filename, "eval"), self.names)  # type: ignore[attr-defined]

    def _provide(self, cell: tuple[Statement, ...]) -> None:
        own = {name for statement in cell for name in statement.binds}
        for name in sorted({n for s in cell for n in s.reads_now | s.reads_later} - own):
            if name not in self.names and not hasattr(builtins, name):
                with contextlib.redirect_stdout(_Printed()):
                    self._define(name)

    def _define(self, name: str) -> None:
        """From another exercise's editor if one has the name, or else from the chapter."""
        for exercise, draft in sorted(self.drafts.items(), key=lambda pair: pair[0] != name):
            if exercise == name or any(name in s.binds for s in statements(draft)):
                if exercise not in self.started:
                    self._run_definitions(draft, exercise)
                if name in self.names:
                    return
        found = [(c, s) for c in self.others for s in statements(c) if name in s.binds]
        for cell, statement in found[-1:]:
            node = ast.parse(statement.text).body[0]
            computes = any(isinstance(part, ast.Call) for part in ast.walk(node))
            prepared = cell == self.sources[0] or statement.reads_now == {"exercises"}
            if computes and not (prepared or isinstance(node, _ALWAYS_QUICK)):
                raise _OnlyInNotebook(name)
            if (label := f"the chapter's {name}") not in self.started:
                self.run(_only(name, node) or statement.text, label)

    def _run_definitions(self, draft: str, exercise: str) -> None:
        """Leave out its check and its trials, but keep the numbers of its lines."""
        lines = draft.split("\n")
        for node in ast.parse(draft, f"<{exercise}>").body:
            tries = isinstance(node, ast.Assert | ast.Expr) and not _changes(draft, node)
            if tries and not node.col_offset:
                for number in range(node.lineno - 1, node.end_lineno or 0):
                    lines[number] = ""
        self.run("\n".join(lines), exercise)


def _changes(cell: str, node: ast.stmt) -> bool:
    return any(s.changes for s in statements(cell) if s.line == node.lineno)


def _only(name: str, node: ast.stmt) -> str | None:
    """An import of this name alone. The chapter's also brings the plots, which are slow to load."""
    if not isinstance(node, ast.ImportFrom):
        return None
    node.names = [alias for alias in node.names if name == (alias.asname or alias.name)]
    return ast.unparse(node)


def run_cell(chapter: str, label: str, source: str, drafts: dict[str, str]) -> dict[str, str]:
    """What the cell printed, a `text` for its value, and a `verdict`, such as "unavailable"."""
    gaps.clear()
    printed, verdict = _Printed(), ""
    try:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            value = (kernel := _Kernel(chapter, drafts)).run(source, label)
            # The reader may have pasted over the check, or written a trial after it.
            if label in EXERCISES and not isinstance(value, Report):
                print(*[repr(value)] * (value is not None), end="")
                value = kernel.run(f'exercises.check("{label}", {label})', "check")
        text = "" if value is None else repr(value)[:_MOST_PRINTED]
        if isinstance(value, Report):
            verdict = value._record["verdict"]
    except _OnlyInNotebook as variable:
        verdict, text = "unavailable", _not_here(variable)
    except NotInBrowser:
        pass
    except (Exception, SystemExit) as error:
        verdict, text = "error", explain(error)
        if isinstance(error, SyntaxError) and error.text:
            text += f"\n  {error.text.strip()}"
    if gaps:
        verdict = "unavailable"
        text = tr("{code} is not available in the browser; this works in JupyterLab.", code=gaps[0])
        text += "\n" + tr(
            "So your code has not been judged. Write that step in another way, or download your "
            "work and check it there."
        )
    return {"printed": printed.getvalue(), "text": text, "verdict": verdict}


def _not_here(variable: _OnlyInNotebook) -> str:
    question = tr("Did you mean to use an argument in the place of {name}?", name=variable)
    reason = tr(
        "That is a variable from an earlier cell of the chapter, and those do not run in the "
        "browser. So your code has not been judged."
    )
    return f"{question}\n{reason}"
