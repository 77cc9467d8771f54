"""A learner's own copies of the chapters. Unedited ones follow the package; a handout's do not."""

import hashlib
import importlib.metadata
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from minitx.editions import LANGUAGE_KEY, images, translated, translated_notebook
from minitx.errors import InputError
from minitx.files import write_atomically
from minitx.messages import ENGLISH, N_, languages, tr
from minitx.resources import bundled

RECORD = ".minitx-chapters.json"
BACKUPS = "before-update"
# The first release recorded no cells. These are those of its chapters, by the hash of each file.
_RELEASED_CELLS = Path(__file__).with_name("released_cells.json")
_NOT_A_NOTEBOOK = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError)


@dataclass
class _Record:
    """What each copy was made from. The copy itself cannot tell, once it has been edited."""

    answers: bool  # false in a handout
    versions: dict[str, str] = field(default_factory=dict)  # a hash of each original file
    cells: dict[str, str] = field(default_factory=dict)  # and one of its cells alone
    minitx: str = "0.1.0"  # the version that began the folder; the first one did not say
    language: str = ENGLISH


def originals() -> list[Path]:
    """The course's notebooks, in order."""
    return sorted(bundled("chapters").glob("*.ipynb"))


def installed_version() -> str:
    """The version of minitx that is running."""
    return importlib.metadata.version("minitx")


def course_around(folder: Path) -> Path | None:
    """The course folder that `folder` is, or lies in."""
    for one in [folder.resolve(), *folder.resolve().parents]:
        # One chapter of a handout, among someone's downloads, makes no course.
        if (one / RECORD).exists() or ((one / "slides.css").exists() and _record_of_handout(one)):
            return one
    return None


def language_of(folder: Path) -> str | None:
    """That of its chapters, if it has any."""
    record = _read_record(folder)
    return record.language if record else None


def copy_chapters(folder: Path, answers: bool = True, language: str | None = None) -> list[str]:
    """Copy what `folder` lacks, and update what was not edited. Returns what to tell the learner.

    A folder that began without answers is a handout, and keeps the version and the language that
    it began with. Any other keeps its language until another is given.
    """
    before = _read_record(folder)
    record = before or _Record(answers, minitx=installed_version(), language=language or ENGLISH)
    record = replace(record, versions=dict(record.versions), cells=dict(record.cells))
    texts = _texts(folder, record.language)
    if record.answers and language and language != record.language:
        old, texts, record.language = texts, _texts(folder, language), language
        _change_language(old, texts, record)
    notices = _update(texts, record, folder) if record.answers else _complete(texts, record)
    if record != before:
        write_atomically(folder / RECORD, json.dumps(asdict(record), indent=1).encode())
    return notices


def _texts(folder: Path, language: str) -> dict[Path, str]:
    """What each of the folder's files holds before anyone edits it."""
    chapters, texts = bundled("chapters"), {}
    for path in [*originals(), chapters / "glossary.md", chapters / "names.md"]:
        translate = translated if path.suffix == ".md" else translated_notebook
        texts[folder / path.name] = translate(_read(path), language, f"chapters/{path.stem}")
    texts[folder / "slides.css"] = _read(chapters / "slides.css")
    diagrams = sorted(images(language).glob("*.svg"))
    return texts | {folder / "images" / path.name: _read(path) for path in diagrams}


def _change_language(old: dict[Path, str], new: dict[Path, str], record: _Record) -> None:
    """A chapter keeps its code, its outputs, and each cell of text that the learner has edited."""
    for copy, text in new.items():
        if not copy.exists() or record.versions.get(copy.name) != _hash(
            before := old.get(copy, "")
        ):
            continue  # `_update` sees to it
        with suppress(*_NOT_A_NOTEBOOK):
            mine = _read(copy)
            _write(copy, text if mine == before else _with_prose(mine, before, text))
            record.versions[copy.name], record.cells[copy.name] = _hash(text), _cells(text)


def _with_prose(mine: str, before: str, after: str) -> str:
    notebook, old, new = map(json.loads, (mine, before, after))
    pairs = zip(old["cells"], new["cells"], strict=True)
    prose = {"".join(a["source"]): b["source"] for a, b in pairs if a["cell_type"] == "markdown"}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = prose.get("".join(cell["source"]), cell["source"])
    notebook["metadata"][LANGUAGE_KEY] = new["metadata"].get(LANGUAGE_KEY, ENGLISH)
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _update(texts: dict[Path, str], record: _Record, folder: Path) -> list[str]:
    updated, saved, edited = [], [], []
    for copy, text in texts.items():
        had = record.versions.get(copy.name)
        if not copy.exists():
            _write(copy, text)
        elif had == _hash(text):
            pass
        elif (mine := _read(copy)) == text or _cells(mine) == (_cells(text) or None):
            pass  # it is the new one already
        elif had is None:
            continue
        elif _hash(mine) == had:
            _write(copy, text)
            updated.append(copy.name)
        elif _cells(mine) == _cells_of_original(record, copy.name):
            # Its outputs may hold results, answers to a quiz, or the source of a passed exercise.
            backup = folder / BACKUPS / f"{copy.stem}.{_hash(mine):.8}.ipynb"
            backup.parent.mkdir(exist_ok=True)
            write_atomically(backup, copy.read_bytes())
            _write(copy, text)
            saved.append(copy.name)
        else:
            edited.append(copy.name)
            continue
        record.versions[copy.name], record.cells[copy.name] = _hash(text), _cells(text)
    ran = tr(
        "You had only run these, so they were updated too. Their outputs are kept in {folder}.",
        folder=BACKUPS,
    )
    stay = tr(
        "You edited these, so they stay, but they have newer versions. "
        "To get one, rename your copy and run this again."
    )
    # A list of every diagram would bury the chapters.
    updated = [name for name in updated if not name.endswith(".svg")]
    return [
        *_listed(tr("You had not edited these, so they were updated."), updated),
        *_listed(ran, saved),
        *_listed(stay, edited),
    ]


def _complete(texts: dict[Path, str], record: _Record) -> list[str]:
    """Give a handout the files that it lacks, if the package still has its version of them."""
    now = {copy.name: _hash(text) for copy, text in texts.items()}
    installed = installed_version()
    if not record.versions and record.minitx == installed:
        record.versions = now
    for copy, text in texts.items():
        if not copy.exists() and record.versions.get(copy.name) == now[copy.name]:
            from minitx.classroom.handouts import as_handout  # it imports the checker

            _write(copy, as_handout(text, record.minitx) if copy.suffix == ".ipynb" else text)
    if (record.minitx, record.versions) == (installed, now):
        return []
    folder = next(iter(texts)).parent
    lost = [n for n in record.versions if n.endswith(".ipynb") and not (folder / n).exists()]
    differs = (
        N_("This handout was made with minitx {made}, and {installed} is installed.")
        if installed != record.minitx
        else N_(
            "This handout was made with minitx {made}, and one with other chapters is installed."
        )
    )
    advice = tr("A handout is never updated. Ask your lecturer which version to install.")
    return [
        f"{tr(differs, made=record.minitx, installed=installed)} {advice}",
        *_listed(tr("These are missing; copy them again from your lecturer's handout."), lost),
    ]


def _listed(sentence: str, names: list[str]) -> list[str]:
    return ["\n  ".join([sentence, *names])] if names else []


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode())


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _cells(text: str) -> str:
    """A hash of what a person can edit in a notebook, or nothing if it is no notebook.

    Running a chapter adds outputs, metadata and perhaps an empty last cell. None of them counts.
    """
    with suppress(*_NOT_A_NOTEBOOK):
        edited = [
            [cell["cell_type"], source, cell["metadata"].get("tags", []), _slide_type(cell)]
            for cell in json.loads(text)["cells"]
            if (source := "".join(cell["source"]).strip())
        ]
        return _hash(json.dumps(edited))[:16]
    return ""


def _slide_type(cell: dict[str, Any]) -> str:
    return cell["metadata"].get("slideshow", {}).get("slide_type", "")


def _cells_of_original(record: _Record, name: str) -> str | None:
    released = json.loads(_RELEASED_CELLS.read_bytes())
    return record.cells.get(name) or released.get(record.versions[name][:16])


def _read_record(folder: Path) -> _Record | None:
    path = folder / RECORD
    if not path.exists():
        return _record_of_handout(folder)
    try:
        found = json.loads(path.read_bytes())
        versions, cells = dict(found["versions"]), dict(found.get("cells", {}))
        version, language = found.get("minitx", _Record.minitx), found.get("language", ENGLISH)
        language = language if language in languages() else ENGLISH
        return _Record(bool(found["answers"]), versions, cells, version, language)
    except (ValueError, KeyError, TypeError):
        raise InputError(
            tr(
                "{path} is damaged; delete it, which loses only the updates of your chapters",
                path=path,
            )
        ) from None


def _record_of_handout(folder: Path) -> _Record | None:
    """From its notebooks, since a hidden file is easily lost when a folder is passed on."""
    for original in originals():
        with suppress(*_NOT_A_NOTEBOOK):
            about = json.loads((folder / original.name).read_bytes())["metadata"]
            language = about[LANGUAGE_KEY] if about.get(LANGUAGE_KEY) in languages() else ENGLISH
            return _Record(False, minitx=str(about["minitx"]["version"]), language=language)
    return None
