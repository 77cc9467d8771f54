"""The settings by which the course is published and installed."""

import re
import subprocess
import sys
import tomllib

import nbformat
import pytest
import yaml
from launching import colab_copy
from packaging.requirements import Requirement

from scripts.make_venv import PYTHONS
from tests.notebooks import CHAPTERS, ROOT, run_in_kernel, solutions

NAME = CHAPTERS["06"].stem


@pytest.fixture
def build(tmp_path):
    """Build one chapter with the site's settings. It is run only if it is replaced by `code`."""

    def build(url="", code=None):
        config = yaml.safe_load((ROOT / "book/_config.yml").read_text(encoding="utf-8"))
        config["repository"]["url"] = url
        names = ["launching", "outputs"] if code else ["launching"]
        extensions = dict.fromkeys(names, str(ROOT / "book/_extensions"))
        config["sphinx"]["local_extensions"] = extensions
        config["sphinx"]["config"]["templates_path"] = [str(ROOT / "book/_templates")]
        (tmp_path / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
        (tmp_path / "_toc.yml").write_text(f"format: jb-book\nroot: chapters/{NAME}")
        (tmp_path / "chapters").mkdir(exist_ok=True)
        notebook = nbformat.read(CHAPTERS["06"], as_version=4)
        if code:
            notebook.cells[1:] = [nbformat.v4.new_code_cell(code, id="same")]
        nbformat.write(notebook, tmp_path / f"chapters/{NAME}.ipynb")
        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
        return subprocess.run([*command, tmp_path], capture_output=True), tmp_path / "_build/html"

    return build


@pytest.mark.slow
def test_the_address_gives_a_chapter_its_buttons_and_a_copy_that_works_on_colab(build):
    _, site = build("https://github.com/owner/name.git")
    page = (site / f"chapters/{NAME}.html").read_text(encoding="utf-8")
    colab = "https://colab.research.google.com/github/owner/name/blob/gh-pages/colab"
    assert f'"{colab}/{NAME}.ipynb">Colab' in page
    assert f'/v2/gh/owner/name/main?urlpath=lab/tree/chapters/{NAME}.ipynb">Binder' in page
    first, *rest = nbformat.read(site / f"colab/{NAME}.ipynb", as_version=4).cells
    assert first.source.endswith('"minitx[deploy] @ git+https://github.com/owner/name@main"')
    text = "\n".join(cell.source for cell in rest)
    assert f"]({colab}/07-the-encoder.ipynb)" in text
    assert "](https://github.com/owner/name/raw/main/chapters/images/" in text


@pytest.mark.slow
def test_an_address_that_is_not_on_github_is_reported(build):
    done, _ = build("https://gitlab.com/owner/name")
    assert b"repository.url must be" in done.stdout + done.stderr


@pytest.mark.slow
def test_printed_text_keeps_its_lines_wherever_the_kernel_cuts_it(build):
    pieces = ["one ", "line\n\n", "after a gap"]
    _, site = build(code=f"for piece in {pieces}: print(piece, end='', flush=True)")
    assert "".join(pieces) in (site / f"chapters/{NAME}.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_chapter_is_executed_once_until_it_changes_and_must_then_pass(build, tmp_path):
    runs = tmp_path / "runs"
    code = f"with open({str(runs)!r}, 'a') as file: file.write('ran')\nprint(6 * 7_000_007)"
    for _ in range(2):
        done, site = build(code=code)
        assert done.returncode == 0
        assert "42000042" in (site / f"chapters/{NAME}.html").read_text(encoding="utf-8")
    assert runs.read_text() == "ran"
    done, _ = build(code="1 / 0")
    assert done.returncode != 0
    assert b"ZeroDivisionError" in done.stdout


def test_no_limit_rules_out_a_version_that_colab_has():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    listed = (ROOT / "tests/release/colab-versions.txt").read_text(encoding="utf-8")
    colab = dict(re.findall(r"^(\S+)==(\S+)", listed.lower(), re.MULTILINE))
    needed = map(Requirement, project["dependencies"] + project["optional-dependencies"]["deploy"])
    fits = {r.name: colab[r.name] in r.specifier for r in needed if r.name in colab}
    assert fits["ipython"] and all(fits.values()), fits


@pytest.mark.slow
def test_on_colab_a_part_reaches_the_next_notebook_by_drive_or_by_a_file(tmp_path):
    cells = [cell.source for cell in colab_copy(CHAPTERS["03"], "owner/name", "main").cells]
    find, download = cells[2].replace("/content", tmp_path.as_posix()), cells[-1]
    stand_in = f"""
import os, pathlib, shutil, sys, types, torch
Fake, laptop = types.SimpleNamespace, pathlib.Path({str(tmp_path / "downloaded")!r})
sys.modules["google.colab"] = Fake(
    drive=Fake(mount=os.mkdir),
    files=Fake(
        download=lambda name: shutil.copy(name, laptop),
        upload=lambda: {{"my_parts.zip": laptop.read_bytes()}},
    ),
)"""
    first = [find.replace("drive = False", "drive = True"), solutions("03")["softmax"]]
    first += ["exercises.check('softmax', softmax)", download.replace("False", "True")]
    second = [f"os.chdir({str(tmp_path)!r})", find.replace("parts = False", "parts = True")]
    run_in_kernel([stand_in, *first, *second], tmp_path, CI="")
    on_drive = tmp_path / "drive/MyDrive/minitx-course/my_parts/softmax.py"
    assert (tmp_path / "my_parts/softmax.py").read_bytes() == on_drive.read_bytes()


def test_binder_can_read_which_python_to_start_from():
    conda = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))["dependencies"]
    assert conda[0].removeprefix("python=") in PYTHONS


def test_conda_gets_the_same_limits_as_pip():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    conda = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))["dependencies"]
    named = {str(line).replace("pytorch", "torch").replace("-base", "") for line in conda}
    assert set(project["dependencies"]) - named == {
        "jupyterlab-deck>=0.2",
        "jupyterlab-language-pack-zh-CN>=4.4",
    }
