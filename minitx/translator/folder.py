"""The model folder: config.json, tokenizer.json and model.safetensors."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors.torch import load, save
from torch import Tensor

from minitx.data.tokenizer import Tokenizer
from minitx.errors import InputError
from minitx.files import write_atomically
from minitx.nn.config import Config
from minitx.nn.parts import Parts
from minitx.nn.transformer import Transformer

FORMAT_VERSION = 1
CONFIG, TOKENIZER, WEIGHTS = FILES = "config.json", "tokenizer.json", "model.safetensors"


def refuse_to_overwrite(folder: Path) -> None:
    """Stop before a model that someone may have trained for hours is lost."""
    for name in FILES:
        if (folder / name).exists():
            raise InputError(f"{folder} already holds a {name}; choose another folder or remove it")


def write_folder(folder: Path, model: Transformer, tokenizer: Tokenizer) -> None:
    """Write the three files. If that is cut off, a second call with the same model finishes it."""
    if model.parts != Parts():
        raise InputError(
            "a model folder cannot describe custom parts; "
            "store this model's state_dict() with safetensors instead"
        )
    config = {"format_version": FORMAT_VERSION, "model": asdict(model.config)}
    contents = {
        folder / WEIGHTS: save(model.state_dict()),
        folder / TOKENIZER: tokenizer.to_json().encode(),
        folder / CONFIG: f"{json.dumps(config, indent=2)}\n".encode(),
    }
    present = [path for path in contents if path.exists()]
    if len(present) == len(FILES) or any(path.read_bytes() != contents[path] for path in present):
        refuse_to_overwrite(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        write_atomically(path, content)


def read_folder(folder: Path) -> tuple[Transformer, Tokenizer]:
    """Read a model folder, and check that its files belong together."""
    if not folder.is_dir():
        raise InputError(f"there is no model folder at {folder}; `minitx train --out` makes one")
    with reading(folder / CONFIG) as path:
        stored = json.loads(path.read_text(encoding="utf-8-sig"))
        check_version(path, stored["format_version"])
        config = Config(**stored["model"])
    with reading(folder / TOKENIZER) as path:
        tokenizer = Tokenizer(path.read_text(encoding="utf-8-sig"))
        if len(tokenizer) != config.vocab_size:
            raise ValueError(f"it has {len(tokenizer)} pieces, {CONFIG} says {config.vocab_size}")
    with reading(folder / WEIGHTS) as path:
        return _assemble(config, load(path.read_bytes())), tokenizer


def check_version(path: Path, version: int) -> None:
    """Refuse a file that a later minitx wrote."""
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, but this minitx reads only up to "
            f"{FORMAT_VERSION}; update minitx"
        )


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Turn any failure to make sense of a stored file into one message that names it."""
    if not path.is_file():
        raise InputError(f"{path} is missing; copy the whole folder again, or train anew")
    try:
        yield path
    except InputError:
        raise
    except Exception as error:  # `tokenizers` raises nothing more specific
        cause = f"no entry {error}" if isinstance(error, KeyError) else str(error).split("\n")[0]
        raise InputError(f"{path} is damaged ({cause}); copy it again, or train anew") from None


def _assemble(config: Config, weights: dict[str, Tensor]) -> Transformer:
    if config.n_encoder_layers + config.n_decoder_layers > len(weights):
        raise ValueError(f"it has fewer layers than {CONFIG} says")
    with torch.device("meta"):  # takes no memory, and leaves the random state alone
        model = Transformer(config)
    expected = model.state_dict()
    for name in sorted(expected.keys() | weights.keys()):
        if (
            name not in weights
            or name not in expected
            or weights[name].shape != expected[name].shape
        ):
            raise ValueError(f"{name} does not match the sizes in {CONFIG}")
        if not weights[name].isfinite().all():
            raise ValueError(f"{name} holds NaN or infinity")
    model.load_state_dict({name: value.float() for name, value in weights.items()}, assign=True)
    return model.eval()
