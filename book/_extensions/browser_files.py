"""Build what runs the exercises in a page: Pyodide, NumPy, the package, and `book/browser`."""

import io
import json
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from importlib.metadata import distribution, version
from pathlib import Path

from downloads import listing, write_all
from sphinx.errors import ExtensionError
from torch_names import torch_names

from minitx import messages

_ROOT = Path(__file__).parents[2]
_OWN, _PYODIDE = _ROOT / "book/browser", _ROOT / "node_modules/pyodide"
_WHEELS = _ROOT / "book/_build/wheels"
# This wheel must be built for the Python and the platform of package.json's Pyodide.
_NUMPY, _PYTHON, _PLATFORM = "2.6.0", "3.14", "pyemscripten_2026_0_wasm32"
_PURE_PYTHON = "jaxtyping", "wadler_lindig"
_NOTICES = """\
pyodide.asm.wasm and worker.js hold Pyodide, under the Mozilla Public License 2.0. Its source is at
https://github.com/pyodide/pyodide. It holds CPython, as does python_stdlib.zip, under the Python
Software Foundation License. numpy.zip and course.zip have their libraries' licences inside.
"""


def build(folder: Path) -> None:
    """Write all the files."""
    if not _PYODIDE.is_dir():
        raise ExtensionError("the scripts for the exercises are missing; run `npm ci` first")
    runtime = "pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json"
    files = {name: (_PYODIDE / name).read_bytes() for name in runtime}
    shipped = sorted(_ROOT.glob("minitx/translator/shipped/multi30k/*"))
    files["numpy.zip"] = _zipped(_numpy())
    files["course.zip"] = _zipped(_course())
    files["translator.zip"] = _zipped(_under(_ROOT, shipped), zipfile.ZIP_STORED)
    write_all(folder, files | {"files.json": listing(files), "NOTICES.txt": _notices().encode()})
    _bundle(folder, "page.js", "page.css")
    _bundle(folder, "worker.js", "--format=esm", "--external:node:*", "--external:ws")


def download_size(folder: Path) -> int:
    """How many bytes a reader downloads at the first check."""
    listed = json.loads((folder / "files.json").read_bytes())
    return sum((folder / name).stat().st_size for name in [*listed, "worker.js"])


def _bundle(folder: Path, *arguments: str) -> None:
    options = "--bundle", "--minify", "--log-level=error", f"--outdir={folder.resolve()}"
    program = (
        _ROOT / "node_modules/.bin" / ("esbuild.cmd" if sys.platform == "win32" else "esbuild")
    )
    subprocess.run([program, *arguments, *options], cwd=_OWN, check=True)


def _notices() -> str:
    patterns = "@codemirror/*/LICENSE", "@lezer/*/LICENSE", "@huggingface/tokenizers/LICENSE"
    paths = sorted(path for pattern in patterns for path in _PYODIDE.parent.glob(pattern))
    texts = (f"{p.parent.parent.name}/{p.parent.name}\n{p.read_text('utf-8')}" for p in paths)
    return "\n\n".join([_NOTICES, *texts])


def _numpy() -> Iterator[tuple[str, bytes]]:
    pattern = f"numpy-{_NUMPY}-*{_PLATFORM}.whl"
    if not any(_WHEELS.glob(pattern)):
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", f"--dest={_WHEELS}"]
        target = ["--only-binary=:all:", f"--python-version={_PYTHON}", f"--platform={_PLATFORM}"]
        subprocess.run([*pip, *target, f"numpy=={_NUMPY}"], check=True)
    with zipfile.ZipFile(next(_WHEELS.glob(pattern))) as wheel:
        for name in wheel.namelist():
            if "/tests/" not in name and not name.endswith((".pyi", ".h", ".a", "/")):
                yield name, wheel.read(name)


def _course() -> Iterator[tuple[str, bytes]]:
    yield from _under(_OWN, sorted(_OWN.rglob("*.py")))
    yield "numtorch/names.json", json.dumps(torch_names()).encode()
    yield from _under(_ROOT, sorted(_ROOT.glob("minitx/**/*.py")))
    for language in messages.languages()[1:]:
        yield f"minitx/locale/{language}/LC_MESSAGES/minitx.mo", messages.compiled(language)
    for name, content in _under(_ROOT, sorted(_ROOT.glob("chapters/*.ipynb"))):
        yield f"minitx/_bundled/{name}", content
    about = f"Metadata-Version: 2.1\nName: minitx\nVersion: {version('minitx')}\n"
    yield "minitx.dist-info/METADATA", about.encode()
    for library in map(distribution, _PURE_PYTHON):
        for file in library.files or ():
            if file.suffix == ".py" or file.name in ("METADATA", "LICENSE"):
                yield file.as_posix(), file.read_binary()


def _under(root: Path, paths: list[Path]) -> Iterator[tuple[str, bytes]]:
    return ((path.relative_to(root).as_posix(), path.read_bytes()) for path in paths)


def _zipped(files: Iterator[tuple[str, bytes]], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    """With no dates, so that a reader downloads it again only if its contents change."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, file in files:
            archive.writestr(zipfile.ZipInfo(name), file, method)
    return content.getvalue()
