"""Build the site again for each other language, in a folder of its own, and link the editions.

Such a build is a process with MINITX_EDITION set. It shows the same recordings, and loads the
models and Python from the English site around it.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml
from babel import Locale
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ExtensionError

from minitx import editions, messages
from minitx.messages import ENGLISH, tr

_ROOT = Path(__file__).parents[2]
LANGUAGE = os.environ.get("MINITX_EDITION", ENGLISH)
IS_ORIGINAL = LANGUAGE == ENGLISH
TO_SHARED = "" if IS_ORIGINAL else "../../_static/"  # from this edition's _static


def english_site(app: Sphinx) -> Path:
    return Path(os.environ.get("MINITX_ENGLISH_SITE", app.outdir))


def others(page: str) -> list[dict[str, str]]:
    """For each other edition, its language's code and name, and this page's address there."""
    up = "../" * (page.count("/") + (not IS_ORIGINAL))
    return [
        {
            "code": code,
            "name": Locale.parse(code).language_name or code,
            "address": up + ("" if code == ENGLISH else f"{code}/") + f"{page}.html",
        }
        for code in messages.languages()
        if code != LANGUAGE
    ]


def _configure(_: Sphinx, config: Config) -> None:
    if not IS_ORIGINAL:
        config.nb_code_prompt_show, config.nb_code_prompt_hide = tr("Show code"), tr("Hide code")
        config.html_theme_options["search_bar_text"] = tr("Search the course")
        config.html_theme_options["extra_footer"] = f"<p>{tr(editions.NOTICE)}</p>"


def _write_script(app: Sphinx) -> None:
    """What the widgets and the style sheet need to know of the edition."""
    if not IS_ORIGINAL:
        found = editions.script_messages(LANGUAGE, lambda path: path.endswith(".js"))
        hint = json.dumps(json.dumps(tr("Scroll sideways for the rest →"), ensure_ascii=False))
        script = (
            f"globalThis.minitxMessages = {json.dumps(found, ensure_ascii=False)};\n"
            "document.documentElement.dataset.site_root = "
            'new URL("../..", document.currentScript.src);\n'
            f'document.documentElement.style.setProperty("--scroll-hint", {hint});\n'
        )
        (folder := Path(app.outdir) / "_static").mkdir(parents=True, exist_ok=True)
        (folder / "edition.js").write_text(script, encoding="utf-8")
        app.add_js_file("edition.js")


def _translate(app: Sphinx, page: str, source: list[str]) -> None:
    if not IS_ORIGINAL and str(app.env.doc2path(page)).endswith(".md"):
        source[0] = editions.translated(source[0], LANGUAGE, page)
        if page == app.config.root_doc:
            source[0] = editions.with_notice(source[0], LANGUAGE)


def _translate_captions(_: Sphinx, doctree: nodes.document) -> None:
    for toctree in doctree.findall(addnodes.toctree):
        toctree["caption"] = toctree["caption"] and tr(toctree["caption"])


def _link_editions(_: Sphinx, page: str, __: str, context: dict[str, Any], ___: Any) -> None:
    context["editions"] = others(page)


def _settings(language: str, folder: Path) -> Path:
    """A file of its own, since Sphinx loads its theme's translations before any extension runs."""
    settings = yaml.safe_load((_ROOT / "book/_config.yml").read_bytes())
    sphinx = settings["sphinx"]
    sphinx["config"]["language"] = editions.locale_name(language)
    sphinx["local_extensions"] = dict.fromkeys(
        sphinx["local_extensions"], str(Path(__file__).parent)
    )
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / "_config.yml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    return path


def _build_others(app: Sphinx, error: Exception | None) -> None:
    for language in messages.languages()[1:] if IS_ORIGINAL and not error else ():
        site, scratch = Path(app.outdir), Path(app.outdir).parent / language
        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
        command += [".", f"--config={_settings(language, scratch)}", "--toc=book/_toc.yml", "--all"]
        command += ["-W", "--keep-going", "-q", f"--path-output={scratch}"]
        told = {"MINITX_EDITION": language, "MINITX_ENGLISH_SITE": str(site)}
        if subprocess.run(command, cwd=_ROOT, env=os.environ | told, check=False).returncode:
            raise ExtensionError(f"the edition in {language} was not built, as shown above")
        shutil.rmtree(site / language, ignore_errors=True)
        shutil.copytree(scratch / "_build/html", site / language)


def setup(app: Sphinx) -> None:
    messages.use(LANGUAGE)
    app.connect("config-inited", _configure, priority=100)
    app.connect("builder-inited", _write_script)
    app.connect("source-read", _translate, priority=400)
    app.connect("doctree-read", _translate_captions, priority=400)  # before they are collected
    app.connect("html-page-context", _link_editions)
    app.connect("build-finished", _build_others, priority=900)
