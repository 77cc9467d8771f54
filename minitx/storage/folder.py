"""The files of a model folder: their format version, their checksums, and who may write them."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from minitx.errors import InputError
from minitx.files import write_atomically
from minitx.messages import tr

FORMAT_VERSION = 2
CONFIG, TOKENIZER, WEIGHTS = FILES = "config.json", "tokenizer.json", "model.safetensors"
_LOCK = ".lock"
_MAKERS = {
    "translator": "`minitx train --out`",
    "classifier": "Classifier.save",
    "tagger": "Tagger.save",
}


class Folder:
    """A model folder, with its config.json as `settings`, in today's format.

    If a `kind` is given, a folder that holds another is refused.
    """

    def __init__(self, path: str | Path, kind: str | None = None) -> None:
        self.path = path = Path(path).expanduser()
        if not path.is_dir():
            maker = _MAKERS.get(kind or "", "families.save")
            raise InputError(
                tr("there is no model folder at {path}; {maker} makes one", path=path, maker=maker)
            )
        with reading(path / CONFIG):
            stored = json.loads((path / CONFIG).read_bytes())
            if "model_type" in stored:
                raise InputError(
                    tr("{path} holds a published model; open it with families.load", path=path)
                )
            check_version(path / CONFIG, stored["format_version"])
            self._checksums = dict(stored.pop("checksums", {}))
            self._check(CONFIG, _canonical(stored))
            self.settings = _from_format_1(stored) if stored["format_version"] == 1 else stored
            self.kind: str = self.settings["kind"]
        if kind not in (None, self.kind):
            raise InputError(
                tr(
                    "{path} holds a {found}, and not a {wanted}; families.load opens any model",
                    path=path,
                    found=self.kind,
                    wanted=kind,
                )
            )

    def is_export(self, provider: str | None = None) -> bool:
        """Whether it is for another engine. Only ONNX graphs can take a provider."""
        if provider is not None and "onnx" not in self.settings:
            raise InputError(
                tr(
                    "a provider runs only an ONNX folder from `minitx export`; for a torch model, "
                    "MINITX_DEVICE chooses the device"
                )
            )
        return "onnx" in self.settings or "ctranslate2" in self.settings

    @contextmanager
    def reading(self, name: str) -> Iterator[bytes]:
        """The content of a file, if its checksum is right. Any failure inside names the file."""
        with reading(self.path / name) as path:
            self._check(name, content := path.read_bytes())
            yield content

    def _check(self, name: str, content: bytes) -> None:
        if name in self._checksums and self._checksums[name] != _checksum(content):
            raise InputError(
                tr(
                    "{path} is damaged, edited, or from another model: its checksum is not the one "
                    "that was saved; copy it again or, if you changed it on purpose, delete its "
                    'line under "checksums" in {config}',
                    path=self.path / name,
                    config=CONFIG,
                )
            )


def _from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no checksums, and knew one architecture for each kind."""
    kind = old.get("kind", "translator")
    config: dict[str, Any] = {"config": {}}  # the sizes under "model", with none changed
    if kind == "translator":
        tokenizer = {"class": "Tokenizer", "rows": old["model"]["vocab_size"]}
        architecture = {"class": "Transformer", "arguments": {"config": config}}
        return old | {"kind": kind, "tokenizer": tokenizer, "architecture": architecture}
    new = old | {"tokenizer": {"class": "PublishedTokenizer", "pad_id": 0}}
    if "onnx" not in old:
        parts = {"bert_parts": [old["max_length"], old["eps"]]}
        bert = {"config": config, "parts": parts, "n_segments": old["n_segments"]}
        arguments = {"bert": {"class": "BERT", "arguments": bert}, "n_labels": len(old["labels"])}
        labeller = "TokenLabeller" if kind == "tagger" else "TextLabeller"
        new["architecture"] = {"class": labeller, "arguments": arguments}
        new["changes"] = {f"bert.{head}": None for head in ("word_head", "pooler", "pair_head")}
    return new


def write_folder(folder: Path, settings: dict[str, Any], files: dict[str, bytes]) -> None:
    """Write config.json last. If this is cut off, a second call with the same model finishes it."""
    settings = {"format_version": FORMAT_VERSION} | settings
    checked = {CONFIG: _canonical(settings)} | files
    settings["checksums"] = {name: _checksum(content) for name, content in checked.items()}
    write_files(folder, files | {CONFIG: f"{_json(settings)}\n".encode()})


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    """Write them in this order, unless the folder holds a model, or other files of these names."""
    refuse_to_overwrite(folder, [CONFIG])
    with owning(folder):
        present = [name for name in files if (folder / name).exists()]
        others = [name for name in present if (folder / name).read_bytes() != files[name]]
        refuse_to_overwrite(folder, [CONFIG, *others])
        for name, content in files.items():
            write_atomically(folder / name, content)


@contextmanager
def owning(folder: Path) -> Iterator[None]:
    """Keep other processes from writing to a folder. Even a crash of this one ends the lock."""
    if folder.is_file():
        raise InputError(tr("{folder} is a file; name a new folder for the model", folder=folder))
    new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.resolve() / _LOCK, blocking=False, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            tr(
                "another run is writing to {folder}; wait for it to end, or use another folder",
                folder=folder,
            )
        ) from None
    try:
        yield
    finally:
        lock.release()
        # While a run can be resumed, the file must stay: the next one may have opened it already.
        unused = new and {path.name for path in folder.iterdir()} <= {_LOCK}
        if not lock.is_locked and (unused or (folder / CONFIG).exists()):
            with suppress(OSError):
                (folder / _LOCK).unlink(missing_ok=True)
                folder.rmdir()  # only if it is empty


def refuse_to_overwrite(folder: Path, names: Iterable[str] = FILES) -> None:
    """Stop before a model that someone may have trained for hours is lost."""
    for name in names:
        if (folder / name).exists():
            raise InputError(
                tr(
                    "{folder} already holds a {name}; choose another folder or remove it",
                    folder=folder,
                    name=name,
                )
            )


def no_torch_model() -> InputError:
    """For whoever wants to look into an export, or to save or train it."""
    return InputError(tr("an export can only be run; for this, load the model that it came from"))


def check_version(path: Path, version: int) -> None:
    """Refuse a file that a later minitx wrote."""
    if version > FORMAT_VERSION:
        raise InputError(
            tr(
                "{path} has format version {version}, but this minitx reads only up to {newest}; "
                "update minitx",
                path=path,
                version=version,
                newest=FORMAT_VERSION,
            )
        )


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Turn any failure to make sense of a stored file into one message that names it."""
    if not path.is_file():
        raise InputError(
            tr("{path} is missing; copy the whole folder again, or retrain", path=path)
        )
    try:
        yield path
    except InputError:
        raise
    except Exception as error:  # `tokenizers` raises nothing more specific
        cause = str(error).split("\n")[0]
        if isinstance(error, KeyError):
            cause = tr("it has no entry {key}", key=cause)
        raise InputError(
            tr("{path} is damaged ({cause}); copy it again, or retrain", path=path, cause=cause)
        ) from None


def _checksum(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _canonical(settings: dict[str, Any]) -> bytes:
    """config.json is checked by what it says, so that another layout does no harm."""
    return json.dumps(settings, sort_keys=True).encode()


def _json(value: Any, depth: int = 0) -> str:
    """Indented for two levels only, so that each change to a model takes one line."""
    if depth == 2 or not (isinstance(value, dict) and value):
        return json.dumps(value, ensure_ascii=False)
    indent = "  " * depth
    lines = [f"{indent}  {json.dumps(key)}: {_json(v, depth + 1)}" for key, v in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
