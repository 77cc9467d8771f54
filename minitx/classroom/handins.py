"""Find who has handed in what, and read the code out of their notebooks."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from minitx.classroom.archives import File, file_at, files_in_folder, files_in_zip
from minitx.classroom.platforms import Student, recognise
from minitx.errors import InputError
from minitx.exercises import answer_notebook
from minitx.exercises.kept_parts import FOLDER
from minitx.messages import N_, ntr, tr

_MOST_BYTES = 50_000_000  # of one notebook
# For each student. They count notebooks and zips, since no other file is read.
_MOST_BYTES_IN_ALL, _MOST_FILES, _DEEPEST_ZIP = 500_000_000, 200, 3
_NOTEBOOK = re.compile(r"\.ipynb(\.txt|\.json)?$", re.IGNORECASE)  # browsers add the second ending
_OTHER_ARCHIVE = re.compile(r"\.(rar|7z|tar|tgz|tar\.\w+)$", re.IGNORECASE)
_CHECK = re.compile(r"""\bcheck\(\s*(?:name\s*=\s*)?["'](\w+)["']\s*,\s*(\w*)""")
_NO_ZIP = N_("{name} cannot be read as a zip ({error}).")
_NO_NOTEBOOK = N_("{name} cannot be read as a notebook ({error}).")


@dataclass
class Cell:
    """A code cell. `saved` has each exercise and source that the checker left in its outputs."""

    source: str
    execution_count: int = 0
    saved: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Notebook:
    """Its code cells, and the version and exercises that it records if it is from a handout."""

    name: str
    cells: list[Cell]
    version: str = ""
    recorded: list[str] = field(default_factory=list)
    first_release: bool = False  # nothing in it comes from a later handout or checker

    def checked(self) -> list[tuple[str, str]]:
        """For each plainly written call of `check`, the exercise and the answer's name."""
        return [found for cell in self.cells for found in _CHECK.findall(cell.source)]

    def exercises(self) -> set[str]:
        """The names of all exercises that it shows any sign of."""
        saved = [pair for cell in self.cells for pair in cell.saved]
        return {*self.recorded, *(name for name, _ in [*self.checked(), *saved])}


@dataclass
class Handin:
    """One student's notebooks, and what the lecturer should know, such as an unreadable file."""

    student: str
    platform: str = ""
    notebooks: list[Notebook] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def read_handins(source: Path, ignore: list[Path]) -> list[Handin]:
    """One for each student in a folder or a zip, even for a student with no notebook."""
    files, late = dict[Student, list[File]](), set[Student]()
    for student, own in _by_student(_top(source, {path.resolve() for path in ignore})):
        files.setdefault(student, []).extend(own)
        late |= {student} if student.late else set()
    namesakes, handins = Counter(student.name for student in files), []
    for student in sorted(files, key=lambda student: (student.name.casefold(), student.key)):
        key = f" ({student.key})" if student.key and namesakes[student.name] > 1 else ""
        handin = Handin(student.name + key, student.platform)
        _read_files(files[student], handin)
        if not handin.notebooks and not handin.problems:
            handin.problems.append(tr("No .ipynb file was handed in."))
        if student in late:
            handin.problems.append(tr("{platform} marks it as late.", platform=student.platform))
        handins.append(handin)
    if not any(handin.notebooks for handin in handins):
        faults = [f"{handin.student}: {handin.problems[0]}" for handin in handins]
        problem = tr("{source} holds no readable .ipynb file.", source=source)
        raise InputError("\n  ".join([problem, *faults[:5]]))
    return handins


def _top(source: Path, ignore: set[Path]) -> list[File]:
    if source.is_dir():
        return files_in_folder(source, ignore)
    whole = file_at(source, (source.name,))
    if not whole.is_zip:
        raise InputError(
            tr("there is no folder or zip at {source}; put the notebooks in one", source=source)
        )
    try:
        files = files_in_zip(whole)
    except Exception as error:
        raise InputError(
            tr(
                "{source} cannot be read as a zip ({error}); download it again",
                source=source,
                error=error,
            )
        ) from None
    if any(file.path == (FOLDER, answer_notebook.NAME) for file in files):
        return [whole]  # one learner's my_parts.zip
    # Whoever compresses a folder gets a zip with that one folder in it.
    wrapped = len({file.path[0] for file in files}) == 1 and not recognise(files)
    return (wrapped and _inside(files)) or files


def _inside(files: list[File]) -> list[File]:
    return [replace(file, path=file.path[1:]) for file in files if len(file.path) > 1]


def _by_student(files: list[File]) -> Iterator[tuple[Student, list[File]]]:
    """Each file or folder at the top is one student's, unless it is a platform's whole download."""
    entries, known = dict[str, list[File]](), recognise(files)
    for file in files:
        entries.setdefault(file.path[0], []).append(file)
    for name, own in entries.items():
        if name in known:
            yield known[name], own
        elif download := _download_in(own, alone=len(entries) == 1):
            yield from _by_student(download)
        elif own[0].open is None or len(own[0].path) > 1:
            yield Student(name), own
        else:
            yield Student(PurePosixPath(_NOTEBOOK.sub(".ipynb", name)).stem), own


def _download_in(files: list[File], alone: bool) -> list[File]:
    """What a folder or zip holds, if a platform named those files."""
    inside = _inside(files)
    if files[0].is_zip and (files[0].on_disk or files[0].size <= _MOST_BYTES_IN_ALL and alone):
        with suppress(Exception):  # it is then one student's zip, and gets a note as that
            inside = files_in_zip(files[0])
    while len({file.path[0] for file in inside}) == 1 and not recognise(inside):
        inside = _inside(inside)
    # One such name among other students' folders is more likely the student's own invention.
    return inside if len(set(recognise(inside).values())) >= (1 if alone else 2) else []


def _read_files(files: list[File], handin: Handin) -> None:
    waiting, count, size = [(file, 0) for file in sorted(files, key=lambda file: file.path)], 0, 0
    for file, depth in waiting:  # it grows by what each zip holds
        name = "/".join(file.path)
        if _OTHER_ARCHIVE.search(name):
            handin.problems.append(tr("{name} is not a zip; unpack it, and mark again.", name=name))
        if file.open is None or not (file.is_zip or _NOTEBOOK.search(name)):
            continue
        if (count := count + 1) > _MOST_FILES:
            handin.problems.append(
                tr("Only the first {limit} notebooks and zips were read.", limit=_MOST_FILES)
            )
            return
        try:
            if not file.is_zip and file.size > _MOST_BYTES:
                raise InputError(
                    tr(
                        "{name} is larger than {limit} MB; clear its outputs.",
                        name=name,
                        limit=_MOST_BYTES // 10**6,
                    )
                )
            if size + file.size > _MOST_BYTES_IN_ALL:
                raise InputError(
                    tr(
                        "{name} makes the hand-in larger than {limit} MB.",
                        name=name,
                        limit=_MOST_BYTES_IN_ALL // 10**6,
                    )
                )
            size += file.size
            if not file.is_zip:
                handin.notebooks.append(read_notebook(name, file.read()))
            elif depth == _DEEPEST_ZIP:
                raise InputError(
                    ntr(
                        "{name} is inside {n} other zip, and was not opened.",
                        "{name} is inside {n} other zips, and was not opened.",
                        _DEEPEST_ZIP,
                        name=name,
                    )
                )
            else:
                members = files_in_zip(file)
                waiting += [(replace(m, path=file.path + m.path), depth + 1) for m in members]
        except InputError as error:
            handin.problems.append(str(error))
        except Exception as error:  # zipfile, zlib and json have many ways to fail
            problem = _NO_ZIP if file.is_zip else _NO_NOTEBOOK
            cause = f"{type(error).__name__}: {error}"[:120]
            handin.problems.append(tr(problem, name=name, error=cause))


def read_notebook(name: str, content: bytes) -> Notebook:
    """What marking needs of a notebook. Verdicts in its outputs are ignored."""
    notebook = json.loads(content)
    cells = [_cell(cell) for cell in notebook["cells"] if _get(cell, str, "cell_type") == "code"]
    record = _get(notebook, dict, "metadata", "minitx")
    recorded = [name for name in _get(record, list, "exercises") if isinstance(name, str)]
    later = record or any(_notes(cell) for cell in notebook["cells"])
    return Notebook(name, cells, _get(record, str, "version")[:40], recorded, not later)


def _cell(cell: dict[str, Any]) -> Cell:
    if "demonstration" in _get(cell, list, "metadata", "tags"):  # the chapter's, not the student's
        return Cell("")
    saved = [(_get(n, str, "exercise"), _get(n, str, "passed_source")) for n in _notes(cell)]
    source = "".join(cell.get("source") or "")
    return Cell(source, _get(cell, int, "execution_count"), list(filter(all, saved)))


def _notes(cell: dict[str, Any]) -> list[dict[str, Any]]:
    """What the checker left in the metadata of a cell's outputs."""
    outputs = _get(cell, list, "outputs")
    return [note for output in outputs if (note := _get(output, dict, "metadata", "minitx"))]


def _get(value: Any, kind: type, *keys: str) -> Any:
    """The value under these keys, or an empty one if an editor left something else there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, kind) else kind()
