"""A learner's folder and a handout in Chinese, and work that changes its language."""

import csv
import json
import os

import pytest
from typer.testing import CliRunner

from minitx import messages
from minitx.classroom.copies import RECORD, copy_chapters, language_of
from minitx.cli import app
from minitx.errors import InputError
from minitx.exercises.kept_parts import printed_solutions
from tests.notebooks import CHAPTERS

pytestmark = pytest.mark.slow
NAME = CHAPTERS["03"].name


@pytest.fixture(autouse=True)
def minitx(monkeypatch, tmp_path):
    """Runs a command as a new process would, and stops short of JupyterLab."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "execv", lambda *_: None)
    monkeypatch.setattr("subprocess.call", lambda *_: 0)
    monkeypatch.setenv("MINITX_LANG", "en")
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", "")

    def minitx(*words):
        messages.use("en")
        return CliRunner().invoke(app, words, catch_exceptions=False).output

    yield minitx
    messages.catalogue.cache_clear()


def cells(path, kind):
    return [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == kind]


def title(path):
    return "".join(cells(path, "markdown")[0]["source"])


def solve(path):
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        if "".join(cell["source"]).endswith('exercises.check("softmax", softmax)'):
            cell["source"] = [printed_solutions()["softmax"], "\n", cell["source"][-1]]
    notebook["cells"][1]["source"] = ["My own note."]
    path.write_text(json.dumps(notebook), encoding="utf-8")


def test_the_chapters_have_the_same_code_and_the_folder_remembers_its_language(minitx, tmp_path):
    minitx("lab", "course", "--lang", "zh-CN")
    course = tmp_path / "course"
    assert title(course / NAME) == "# 03 · 注意力"
    for path in CHAPTERS.values():
        assert cells(course / path.name, "code") == cells(path, "code")
    assert "查询" in (course / "images/03-one-query.svg").read_text(encoding="utf-8")
    said = minitx("lab", "course")
    assert len(said.splitlines()) == 1 and not said.isascii()
    assert os.environ["MINITX_LANG"] == "zh"
    assert "03 · 注意力" in minitx("progress", "course")


def test_a_change_of_language_keeps_the_learners_code_and_notes(tmp_path):
    copy_chapters(tmp_path)
    solve(tmp_path / NAME)
    before = cells(tmp_path / NAME, "code"), cells(tmp_path / NAME, "markdown")
    assert copy_chapters(tmp_path, language="zh") == []
    assert title(tmp_path / NAME) == "# 03 · 注意力"
    assert cells(tmp_path / NAME, "code") == before[0]
    assert copy_chapters(tmp_path, language="en") == []
    assert (cells(tmp_path / NAME, "code"), cells(tmp_path / NAME, "markdown")) == before
    assert (tmp_path / CHAPTERS["04"].name).read_bytes() == CHAPTERS["04"].read_bytes()


def test_a_chinese_handout_has_no_solutions_and_is_marked_with_an_english_one(minitx, tmp_path):
    (handins := tmp_path / "handins").mkdir()
    for language in ("en", "zh"):
        minitx("handout", language, "--lang", language)
        solve(tmp_path / language / NAME)
        (handins / f"{language}.ipynb").write_bytes((tmp_path / language / NAME).read_bytes())
    text = (tmp_path / "zh" / CHAPTERS["04"].name).read_text(encoding="utf-8")
    assert "提示 1" in text and "参考答案" not in text and "详细解答" not in text
    minitx("grade", "handins")
    with (tmp_path / "grades.csv").open(encoding="utf-8-sig") as file:
        marks = [(r["softmax"], r["scaled_dot_product_attention"]) for r in csv.DictReader(file)]
    assert marks == [("1", "0")] * 2

    (tmp_path / "zh" / RECORD).unlink()
    assert language_of(tmp_path / "zh") == "zh"
    assert "A handout keeps its language" in minitx("lab", "zh", "--lang", "en")
    assert title(tmp_path / "zh" / NAME) == "# 03 · 注意力"


@pytest.mark.parametrize("command", ["lab", "handout"])
def test_an_unknown_language_is_refused_before_anything_is_written(minitx, tmp_path, command):
    with pytest.raises(InputError, match="no edition in 'fr'; choose from en, zh"):
        minitx(command, "course", "--lang", "fr")
    assert not (tmp_path / "course").exists()
