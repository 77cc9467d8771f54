"""Buttons above each chapter: its slides and, once the repository is known, Colab and Binder."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import edition
import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger

from minitx.editions import translated_notebook
from minitx.messages import N_, tr

_FOLDER = "" if edition.IS_ORIGINAL else f"{edition.LANGUAGE}/"
_COLAB = f"https://colab.research.google.com/github/{{repository}}/blob/gh-pages/{_FOLDER}colab"
_INSTALL = """\
# Colab needs the versions that it came with, so pip may only add to them.
%pip list --format=freeze --exclude minitx > .preinstalled.txt
%pip install --quiet -c .preinstalled.txt "minitx[deploy] @ {source}"\
"""
_WHY = N_("""\
**Keep your work.** Later chapters use the parts that you write in earlier ones, but Colab gives \
each notebook a disk of its own, and erases it when the session ends. So, in every chapter, do one \
of these before you run the next cell:

- Tick `keep_on_drive`. Your parts then live in the folder `minitx-course` on your Google Drive.
- Or tick `upload_parts`, and choose the `my_parts.zip` that the last cell of your previous \
chapter downloaded.\
""")
# Colab draws a tick box for each line that ends in @param.
_FIND_PARTS = """\
keep_on_drive = False  # @param {type:"boolean"}
upload_parts = False  # @param {type:"boolean"}

import os
from pathlib import Path

from minitx import exercises

if keep_on_drive:
    from google.colab import drive

    drive.mount("/content/drive")
    os.makedirs("/content/drive/MyDrive/minitx-course", exist_ok=True)
    os.chdir("/content/drive/MyDrive/minitx-course")
if upload_parts:
    from google.colab import files

    for uploaded in files.upload().values():
        Path("uploaded_parts.zip").write_bytes(uploaded)
        exercises.import_kept("uploaded_parts.zip")\
"""
_DOWNLOAD_PARTS = """\
# Unless your parts are on Drive, tick this and run the cell before you leave.
download_parts = False  # @param {type:"boolean"}

if download_parts:
    from google.colab import files

    files.download(str(exercises.export_kept()))\
"""


def _repository(app: Sphinx) -> str:
    """As "owner/name", or empty while the address is not set."""
    url = app.config.html_theme_options.get("repository_url") or ""
    found = re.fullmatch(r"https://github\.com/([\w.-]+/[\w.-]+?)(\.git)?/?", url)
    if url and not found:
        problem = f"repository.url must be https://github.com/OWNER/NAME, not {url}"
        getLogger(__name__).warning(problem, once=True)  # which fails `make book`
    return found[1] if found else ""


def _add_buttons(app: Sphinx, page: str, _: str, context: dict[str, Any], __: Any) -> None:
    folder, _, name = page.partition("/")
    if folder != "chapters":
        return
    links = {tr("Slides"): f"../slides/{name}.html"}
    if repository := _repository(app):
        branch = app.config.html_theme_options["repository_branch"]
        opened = quote(f"lab/tree/{page}.ipynb")
        links["Colab"] = f"{_COLAB.format(repository=repository)}/{name}.ipynb"
        links["Binder"] = f"https://mybinder.org/v2/gh/{repository}/{branch}?urlpath={opened}"
    buttons = "".join(f'<a href="{address}">{label}</a>' for label, address in links.items())
    if '<details class="answer">' in context["body"]:
        label = tr("Show all answers")
        buttons += f'<label><input type="checkbox" id="all-answers"> {label}</label>'
    name = tr("Open this chapter as")
    row = f'<nav class="launch" aria-label="{name}">{buttons}</nav>'
    context["body"] = context["body"].replace("</h1>", f"</h1>{row}", 1)


def colab_copy(path: Path, repository: str, branch: str) -> nbformat.NotebookNode:
    """Colab fetches one notebook and nothing beside it, so its copy begins by installing us."""
    home = f"https://github.com/{repository}"
    text = path.read_text(encoding="utf-8")
    text = translated_notebook(text, edition.LANGUAGE, f"chapters/{path.stem}")
    notebook = nbformat.reads(text, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            images = f"]({home}/raw/{branch}/chapters/images/{_FOLDER}"
            text = cell.source.replace("](images/", images)
            text = re.sub(r"\]\((\w+\.md)\b", rf"]({home}/blob/{branch}/chapters/\1", text)
            others = rf"]({_COLAB.format(repository=repository)}/\1)"
            cell.source = re.sub(r"\]\(([\w-]+\.ipynb)\)", others, text)
    install = new_code_cell(_INSTALL.format(source=f"git+{home}@{branch}"))
    install.source += "" if edition.IS_ORIGINAL else f"\n%env MINITX_LANG={edition.LANGUAGE}"
    notebook.cells[:0] = [install, new_markdown_cell(tr(_WHY)), new_code_cell(_FIND_PARTS)]
    notebook.cells.append(new_code_cell(_DOWNLOAD_PARTS))
    return notebook


def _write_for_colab(app: Sphinx) -> None:
    if not (repository := _repository(app)):
        return
    branch = app.config.html_theme_options["repository_branch"]
    folder = Path(app.outdir) / "colab"
    folder.mkdir(parents=True, exist_ok=True)
    for path in Path(app.srcdir).glob("chapters/*.ipynb"):
        nbformat.write(colab_copy(path, repository, branch), folder / path.name)


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _write_for_colab)
    app.connect("html-page-context", _add_buttons)
