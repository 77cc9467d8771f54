"""The option `--lang`, and JupyterLab's own language."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from minitx import messages
from minitx.editions import locale_name
from minitx.errors import InputError
from minitx.files import write_atomically
from minitx.messages import tr

Language = Annotated[
    str | None,
    typer.Option(
        "--lang",
        metavar="|".join(messages.languages()),
        help=tr("The language of the chapters and the messages."),
    ),
]


def switch_to(named: str) -> str:
    """Use the language that was named, perhaps with a region, and return its code."""
    if (code := messages.code_of(named)) not in messages.languages():
        choices = ", ".join(messages.languages())
        raise InputError(
            tr(
                "there is no edition in {named!r}; choose from {choices}",
                named=named,
                choices=choices,
            )
        )
    messages.use(code)
    return code


def set_jupyterlab_language(folder: Path) -> None:
    """As a default for this course alone, so that the learner's own choice still holds."""
    if messages.language() == messages.ENGLISH:
        return
    locale = locale_name(messages.language())
    settings = {"@jupyterlab/translation-extension:plugin": {"locale": locale}}
    (configured := folder / ".jupyter-language/labconfig").mkdir(parents=True, exist_ok=True)
    write_atomically(configured / "default_setting_overrides.json", json.dumps(settings).encode())
    paths = filter(None, [os.environ.get("JUPYTER_CONFIG_PATH"), str(configured.parent)])
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(paths)
