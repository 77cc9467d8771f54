"""The learner's copies of the chapters, and the copy that a lecturer hands out."""

import ast
import inspect
import json
import re
import shutil
from pathlib import Path

import nbformat
import pytest

from minitx import InputError, decoding
from minitx.classroom import copies
from minitx.classroom.handouts import as_handout
from minitx.classroom.slicing import Program, parse
from minitx.exercises import archive
from minitx.exercises.catalogue import EXERCISES
from minitx.exercises.kept_parts import printed_solutions
from tests.notebooks import CHAPTERS, ROOT, cells


@pytest.fixture
def lab(command, monkeypatch):
    """`minitx lab`, up to the point where it would become JupyterLab."""
    monkeypatch.setattr("os.execv", lambda *_: None)
    monkeypatch.setattr("subprocess.call", lambda *_: 0)
    return lambda *arguments: command("lab", *arguments)


@pytest.fixture
def release(tmp_path, monkeypatch):
    """The installed chapters, where a test can bring out newer ones."""
    folder = shutil.copytree(ROOT / "chapters", tmp_path / "release")
    monkeypatch.setattr(copies, "bundled", lambda _: folder)
    monkeypatch.setattr(copies, "images", lambda _: folder / "images")
    return folder


def bring_out(release, name="04-masks.ipynb"):
    """A newer version of a chapter, with one more cell."""
    notebook = nbformat.read(release / name, as_version=4)
    notebook.cells.append(nbformat.v4.new_markdown_cell("A new remark."))
    nbformat.write(notebook, release / name)


def save(path, change=lambda cells: None):
    """As JupyterLab does after a run: with outputs, more metadata, and an empty last cell."""
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata.language_info = {"name": "python"}
    for count, cell in enumerate(notebook.cells):
        cell.metadata = {"tags": [], "slideshow": {"slide_type": ""}} | cell.metadata
        if cell.cell_type == "code":
            cell.execution_count = count
            cell.outputs = [nbformat.v4.new_output("stream", text="my result")]
    notebook.cells.append(nbformat.v4.new_code_cell())
    change(notebook.cells)
    path.write_text(nbformat.writes(notebook), encoding="utf-8", newline="\r\n")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_an_untouched_chapter_and_picture_follow_the_package(lab, release):
    lab("mine")
    (release / "images/cache.svg").write_text("<svg/>")
    for remarks in (1, 2):
        bring_out(release)
        assert "updated.\n  04-masks.ipynb" in lab("mine").err
        assert Path("mine/04-masks.ipynb").read_text("utf-8").count("A new remark.") == remarks
    assert Path("mine/images/cache.svg").read_text(encoding="utf-8") == "<svg/>"
    assert not Path("mine", copies.BACKUPS).exists()
    assert "updated" not in lab("mine").err


def test_a_chapter_that_was_only_run_is_updated_and_its_outputs_are_kept(lab, release):
    lab("mine")
    chapter, runs = Path("mine/04-masks.ipynb"), set()
    for _ in range(2):
        save(chapter)
        runs.add(chapter.read_bytes())
        assert "updated" not in lab("mine").err  # nothing is newer yet
        bring_out(release)
        assert copies.BACKUPS in lab("mine").err
        assert chapter.read_text("utf-8") == (release / chapter.name).read_text("utf-8")
    assert set(contents(Path("mine", copies.BACKUPS)).values()) == runs


@pytest.mark.parametrize(
    "change",
    [
        lambda cells: cells[-1].update(source="1 + 1"),
        lambda cells: cells[1].update(source=cells[1].source + " Why?"),
        lambda cells: cells.pop(3),
        lambda cells: cells.insert(1, cells.pop(2)),
        lambda cells: cells[1].metadata.update(slideshow={"slide_type": "skip"}),
    ],
    ids=["new cell", "note", "deleted cell", "moved cell", "slide type"],
)
def test_an_edited_chapter_is_never_touched(lab, release, change):
    lab("mine")
    save(Path("mine/04-masks.ipynb"), change)
    bring_out(release)
    before = contents("mine")
    assert "rename your copy and run this again.\n  04-masks.ipynb" in lab("mine").err
    assert contents("mine") == before


@pytest.mark.parametrize("place", ["minitx-course", "minitx-course/images"])
@pytest.mark.parametrize("arguments", [(), ("minitx-course",), ("--", "--no-browser")])
def test_lab_from_inside_the_course_opens_that_course(lab, monkeypatch, place, arguments):
    lab()
    course = Path("minitx-course").resolve()
    before = contents(course)
    monkeypatch.chdir(place)
    assert lab(*arguments).err == f"Your copies of the chapters are in {course}.\n"
    assert contents(course) == before


def test_a_course_that_an_earlier_version_made_inside_another_is_pointed_out(lab, monkeypatch):
    lab("mine")
    lab("mine/minitx-course")
    monkeypatch.chdir("mine")
    assert "a second course" in lab().err


@pytest.mark.parametrize("record_lost", [False, True])
def test_a_handout_is_never_updated(command, lab, release, monkeypatch, record_lost):
    command("handout", "students")
    made_with = copies.installed_version()
    assert "This handout" not in lab("students").err
    for name in ["03-attention.ipynb", "04-masks.ipynb"]:
        bring_out(release, name)
    shutil.copy(release / "04-masks.ipynb", release / "25-more.ipynb")
    assert "one with other chapters is installed" in lab("students").err

    monkeypatch.setattr(copies, "installed_version", lambda: "9.0")
    Path("students/03-attention.ipynb").unlink()
    if record_lost:
        Path("students", copies.RECORD).unlink()
    monkeypatch.chdir("students")
    before = contents(".")
    said = lab().err
    assert f"made with minitx {made_with}, and 9.0 is installed" in said
    assert record_lost or "handout.\n  03-attention.ipynb" in said
    assert contents(".") == before


def test_a_second_lab_keeps_edits_and_names_only_the_newer_chapters(lab, release):
    assert "newer" not in lab("我的 course").err
    mine = Path("我的 course")
    for name in ("03-attention.ipynb", "04-masks.ipynb"):
        (mine / name).write_text("my edits")
    (mine / "images/pre-post-norm.svg").unlink()
    assert "newer" not in lab(str(mine)).err
    assert (mine / "images/pre-post-norm.svg").exists()

    newer = release / "04-masks.ipynb"
    newer.write_bytes(newer.read_bytes().replace(b"Masks", b"Better masks"))
    for _ in range(2):
        assert re.findall(r"\S+\.ipynb", lab(str(mine)).err) == ["04-masks.ipynb"]
        assert (mine / newer.name).read_text(encoding="utf-8") == "my edits"

    (mine / newer.name).rename(mine / "old.ipynb")
    assert "newer" not in lab(str(mine)).err
    assert b"Better masks" in (mine / newer.name).read_bytes()


def test_other_line_endings_are_no_newer_version(lab, release):
    lab()
    chapter = release / "04-masks.ipynb"
    chapter.write_text(chapter.read_text(encoding="utf-8"), encoding="utf-8", newline="\r\n")
    assert "newer" not in lab().err


def test_a_damaged_record_is_named_and_can_be_deleted(tmp_path):
    copies.copy_chapters(tmp_path)
    (tmp_path / copies.RECORD).write_text("[")
    with pytest.raises(InputError, match="delete it"):
        copies.copy_chapters(tmp_path)
    (tmp_path / copies.RECORD).unlink()
    assert copies.copy_chapters(tmp_path) == []


def statements(code):
    return [statement for cell in code for statement in parse(cell, 0)]


def without_listings(code):
    return [s.text for s in statements(code) if not s.text.startswith("viz.source(")]


def listings(path, unfolded_only=False):
    """The source that each `viz.source` of a notebook would print, without running the rest."""
    notebook = nbformat.read(path, as_version=4)
    program = Program(statements(c.source for c in notebook.cells if c.cell_type == "code"))
    for index, statement in enumerate(program.statements):
        for call in ast.walk(statement.node):
            if isinstance(call, ast.Call) and ast.unparse(call.func) == "viz.source":
                if unfolded_only and "folded=True" in ast.unparse(call):
                    continue
                for argument in map(ast.unparse, call.args):
                    namespace = {}
                    for needed in program.needed_for([argument.split(".")[0]], index):
                        needed.run(namespace)
                    yield inspect.getsource(eval(argument, namespace))


def test_the_source_of_an_answer_is_folded_and_a_handout_prints_all_but_that(command):
    command("handout", "students")
    answers = [exercise.reference for exercise in EXERCISES.values()]
    answers = list(map(inspect.getsource, [*answers, decoding.token_by_token, decoding.Beam]))
    withheld = 0
    for path in CHAPTERS.values():
        everything = list(listings(path))
        others = [s for s in everything if not any(s in a or a in s for a in answers)]
        assert list(listings(Path("students", path.name))) == others
        assert set(listings(path, unfolded_only=True)) <= set(others)
        explained = "This handout leaves out" in Path("students", path.name).read_text("utf-8")
        assert explained == (others != everything)
        withheld += len(everything) - len(others)
    assert withheld > 30


def test_a_handout_has_all_the_code_and_hints_and_no_answer(command):
    assert command("handout", "students").status == 0
    for chapter, path in CHAPTERS.items():
        copy = nbformat.read(Path("students", path.name), as_version=4)
        nbformat.validate(copy)
        text, whole = "\n".join(cell.source for cell in copy.cells), "\n".join(cells(chapter))
        code = [cell.source for cell in copy.cells if cell.cell_type == "code"]
        assert without_listings(code) == without_listings(cells(chapter, "code"))
        assert copy.metadata.minitx.version == copies.installed_version()
        own = {n for n, exercise in EXERCISES.items() if exercise.chapter_key == chapter}
        assert set(copy.metadata.minitx.exercises) == own
        kept = re.findall('<details class="(?:hint|aside)">', whole)
        assert text.count("<details") == text.count("</details>") == len(kept)
        assert not any(code in text for code in printed_solutions().values())
        assert "```diff" not in text
        assert re.findall("^#+ .*", text, re.MULTILINE) == re.findall("^#+ .*", whole, re.MULTILINE)


def test_a_handout_goes_by_the_kind_of_a_fold_and_not_by_its_heading():
    folds = {"solution": "Hint of a kind", "aside": "Solution in general", "hint": "Tipp"}
    texts = [f'<details class="{k}">\n<summary>{v}</summary>\n</details>' for k, v in folds.items()]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("\n\n".join(texts))])
    (cell,) = nbformat.reads(as_handout(nbformat.writes(notebook), "1"), as_version=4).cells
    assert cell.source == "\n\n".join(texts[1:])


def test_a_course_and_a_handout_have_every_file_that_their_links_name(command, lab):
    lab("mine")
    command("handout", "students")
    for folder in Path("mine"), Path("students"):
        texts = [
            path.read_text("utf-8") for path in [*folder.glob("*.ipynb"), *folder.glob("*.md")]
        ]
        links = set(re.findall(r"\]\(([\w/-]+\.(?:md|svg|ipynb))", "".join(texts)))
        assert {"glossary.md", "names.md"} <= links
        assert [link for link in links if not (folder / link).is_file()] == []


def test_lab_brings_no_answers_into_a_handout(command, lab):
    command("handout", "students")
    Path("students/03-attention.ipynb").unlink()
    assert "newer" not in lab("students").err
    assert b">Solution<" not in Path("students/03-attention.ipynb").read_bytes()


def test_a_handout_is_not_mixed_into_a_folder_that_has_answers(command, lab):
    lab("mine")
    assert "not empty" in command("handout", "mine").status


def test_a_zip_of_work_fills_the_stubs_and_leaves_an_edited_cell(lab, tmp_path):
    def sources():
        cells = json.loads((tmp_path / "c" / CHAPTERS["04"].name).read_bytes())["cells"]
        return ["".join(cell["source"]) for cell in cells]

    (parts := tmp_path / "parts").mkdir()
    kept = "import torch\n\n\n" + printed_solutions()["causal_mask"]
    (parts / "causal_mask.py").write_text(kept, encoding="utf-8")
    (tmp_path / "My_Parts.ZIP").write_bytes(archive.packed(parts, {"padding_mask": "# first"}))
    assert "cells: padding_mask, causal_mask." in lab("c", "My_Parts.ZIP").err
    assert "# first" in sources() and any(text.startswith(kept.strip()) for text in sources())
    assert (tmp_path / "c/my_parts/causal_mask.py").read_text(encoding="utf-8") == kept

    (tmp_path / "later.zip").write_bytes(archive.packed(parts, {"padding_mask": "# second"}))
    said = lab("later.zip", "c").err
    assert "so they stay: padding_mask." in said and "cells: causal_mask." in said
    assert "# first" in sources() and "# second" not in sources()
    assert "cannot be read as a zip" in lab("c", "absent.zip").status
