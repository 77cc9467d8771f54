"""Put what the playground loads into the site: shipped models, and the scripts that run them."""

from pathlib import Path

import edition
from downloads import listing, write_all
from playground_stages import stages_files
from playground_translator import translator_files
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError

_NODE_MODULES = Path(__file__).parents[2] / "node_modules"
# As .js, since some static hosts do not know that .mjs is JavaScript.
_SCRIPTS = {
    "onnxruntime.js": "onnxruntime-web/dist/ort.wasm.bundle.min.mjs",
    "tokenizers.js": "@huggingface/tokenizers/dist/tokenizers.min.mjs",
    "tokenizers.LICENSE.txt": "@huggingface/tokenizers/LICENSE",
}
_WASM = "onnxruntime-web/dist/ort-wasm-simd-threaded.wasm"


def _write(app: Sphinx) -> None:
    if not (_NODE_MODULES / _WASM).is_file():
        raise ExtensionError("the playground's scripts are missing; run `npm ci` first")
    files = {name: (_NODE_MODULES / path).read_bytes() for name, path in _SCRIPTS.items()}
    runtime = {"onnxruntime.wasm": (_NODE_MODULES / _WASM).read_bytes()}
    translator = translator_files()
    # Each widget downloads only the files in its own list.
    lists = {
        "files.json": translator | runtime,
        "stages.json": stages_files() | runtime,
        "tokens.json": {"tokenizer.json": translator["tokenizer.json"]},
    }
    for name, own in lists.items():
        files |= own | {name: listing(own)}
    write_all(Path(app.outdir) / "_static/playground", files)


def setup(app: Sphinx) -> None:
    if edition.IS_ORIGINAL:
        app.connect("builder-inited", _write)
