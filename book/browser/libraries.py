"""Make the package importable in Pyodide, which has no build of its compiled libraries."""

import json
import struct
import sysconfig
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import numtorch
from numtorch.tensor import Tensor, wrap

# The course installs these. Here they can be imported, and using them is a gap.
_ABSENT = """IPython anywidget cycler filelock huggingface_hub jinja2 matplotlib pooch psutil
    sacrebleu safetensors seaborn tokenizers tqdm traitlets"""


def install(tokenizer: Callable[[str], Any]) -> None:
    """`tokenizer` makes the playground's tokenizer, in JavaScript, from a tokenizer.json."""
    # Pyodide's own begin with two slashes, so libraries would be taken for the learner's code.
    sysconfig.get_config_vars().update(base="", platbase="")
    names = Path(numtorch.__file__).with_name("names.json")  # the build writes it
    numtorch.install(json.loads(names.read_bytes()), _ABSENT.split())
    numtorch.offer("safetensors.torch", {"load": _tensors})
    from_str = lambda text: _Tokenizer(tokenizer(text), text)  # noqa: E731
    numtorch.offer("tokenizers", {"Tokenizer": SimpleNamespace(from_str=from_str)})
    no_bar = nullcontext(SimpleNamespace(update=lambda _: None))
    numtorch.offer("tqdm", {"tqdm": lambda **_: no_bar})


def _tensors(content: bytes) -> dict[str, Tensor]:
    """A safetensors file has the length of its header, the header in JSON, and the numbers."""
    start = 8 + struct.unpack_from("<Q", content)[0]
    found = {}
    for name, entry in json.loads(content[8:start]).items():
        first, end = (start + offset for offset in entry["data_offsets"])
        numbers = np.frombuffer(content[first:end], {"F32": "<f4"}[entry["dtype"]])
        found[name] = wrap(numbers.reshape(entry["shape"]).copy())
    return found


class _Tokenizer:
    """What `minitx.data.Tokenizer` asks of the library `tokenizers`."""

    def __init__(self, ids_of: Callable[[str], Any], text: str) -> None:
        settings = json.loads(text)
        self._ids_of = ids_of
        self._tokens = {number: token for token, number in settings["model"]["vocab"].items()}
        self._special = {token["id"] for token in settings["added_tokens"]}
        self.id_to_token, self.get_vocab_size = self._tokens.get, self._tokens.__len__

    def encode(self, text: str) -> Any:
        return SimpleNamespace(ids=list(self._ids_of(text)))

    def decode(self, ids: list[int]) -> str:
        tokens = [self._tokens.get(i, "") for i in ids if i not in self._special]
        return "".join(tokens).replace("▁", " ")
