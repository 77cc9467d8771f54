"""What makes one widget work both in JupyterLab and on a page with no kernel."""

import base64
import html
import json
import re
import sys
import uuid
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import anywidget
import traitlets
from IPython.core.getipython import get_ipython
from jaxtyping import Shaped
from torch import Tensor

from minitx.editions import script_messages
from minitx.errors import InputError
from minitx.messages import ENGLISH, N_, language, tr

_HERE = Path(__file__).parent
_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[^"]+)";\n', re.MULTILINE)
# JupyterLab drops the script of a notebook that it does not trust, and then shows this too.
_NO_SCRIPT = N_(
    "This widget needs JavaScript. In a notebook, run this cell again, "
    "or choose Trust Notebook in View > Activate Command Palette."
)

Json = dict[str, Any]


class Widget(anywidget.AnyWidget):
    """Shows `data` with the ES module named by `_module`."""

    _module: ClassVar[str]
    data = traitlets.Dict().tag(sync=True)
    _key = traitlets.Unicode().tag(sync=True)  # the model's id, by which its HTML finds it

    def __init__(self, data: Json) -> None:
        self._esm, self._css = _script(language(), self._module), _styles(self._module)
        key = uuid.uuid4().hex
        super().__init__(data=data, _key=key, model_id=key)
        self.on_msg(self._reply)

    def _answer(self, request: Json) -> Json:
        """Compute what a reader asked for in the browser."""
        raise InputError(tr("{widget} takes no requests", widget=type(self).__name__))

    def _reply(self, _: object, request: Json, __: object) -> None:
        if "id" not in request:  # the browser only tests the connection
            return
        try:
            self.send({"id": request["id"], "result": self._answer(request)})
        except Exception as error:  # raised in a callback, it would show nowhere
            self.send({"id": request["id"], "error": str(error) or type(error).__name__})

    def to_html(self) -> str:
        """A fragment of HTML that holds the live widget, and needs no kernel and no network."""
        name = f"mtx-{uuid.uuid4().hex}"
        state = html.escape(json.dumps(self.data, separators=(",", ":")))
        return (
            f'<div id="{name}" data-model="{self._key}" data-state="{state}">'
            f"<noscript>{html.escape(tr(_NO_SCRIPT))}</noscript></div>"
            f'<style>{_styles(self._module)}</style><script type="module">'
            + _script(language(), self._module, "standalone.js").replace("WIDGET_ID", name)
            + "</script>"
        )

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[Json, Json]:
        # JupyterLab would prefer a widget view to the HTML, and show an error in its place once
        # the kernel is gone. The HTML needs no view, since it finds a live model by itself.
        view = super()._repr_mimebundle_(**kwargs) if _needs_view() else None
        bundle, metadata = view or ({}, {})
        return bundle | {"text/plain": repr(self), "text/html": self.to_html()}, metadata

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


def pack(tensor: Shaped[Tensor, "..."]) -> Json:
    """A tensor as 16-bit integers in base64, which is an eighth of its size as JSON."""
    values = tensor.detach().cpu().float()
    if not values.isfinite().all():
        raise InputError(tr("the tensor holds NaN or infinity, which cannot be drawn"))
    scale = (values.abs().max().item() or 1.0) / 32767
    raw = (values / scale).round().numpy().astype("<i2").tobytes()
    return {"shape": list(values.shape), "scale": scale, "int16": base64.b64encode(raw).decode()}


def check_size(name: str, size: float, most: float, least: float = 1) -> None:
    """Refuse what a widget cannot draw legibly. `name` is code, such as ``len(tokens)``."""
    if not least <= size <= most:
        message = N_("{name} must be from {least:,} to {most:,} for this widget, not {size:,}")
        raise InputError(tr(message, name=name, least=least, most=most, size=size))


def _needs_view() -> bool:
    """Whether this is Colab or VS Code, where only a view is sure to reach the kernel."""
    shell = get_ipython()
    return "google.colab" in sys.modules or bool(shell and "__vsc_ipynb_file__" in shell.user_ns)


@cache
def _script(language: str, module: str, *more: str) -> str:
    """Join a module with all that it imports, since a page opened from a file cannot import."""
    paths = _modules(f"{module}.js", *more)
    texts = [path.read_text(encoding="utf-8") for path in paths]
    joined = [_IMPORT.sub("", text).replace("export default ", "const main = ") for text in texts]
    script = "\n".join([*joined, "export default main;\n"])
    if language == ENGLISH:
        return script
    names = tuple(f"/{path.name}" for path in paths)
    found = json.dumps(script_messages(language, lambda source: source.endswith(names)))
    return script.replace("OWN_MESSAGES = {}", "OWN_MESSAGES = " + found.replace("<", "\\u003c"))


@cache
def _styles(module: str) -> str:
    """The shared style sheets, and that of each module which has one."""
    own = [path.with_suffix(".css") for path in _modules(f"{module}.js")]
    paths = [_HERE / "parts/theme.css", _HERE / "parts/drawing.css", *filter(Path.exists, own)]
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _modules(*names: str, folder: Path = _HERE) -> list[Path]:
    """These modules and all that they import, each once and after what it needs."""
    found: list[Path] = []
    for path in ((folder / name).resolve() for name in names):
        imported = _IMPORT.findall(path.read_text(encoding="utf-8"))
        found += [*_modules(*imported, folder=path.parent), path]
    return list(dict.fromkeys(found))
