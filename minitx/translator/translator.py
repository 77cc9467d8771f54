"""Text in, text out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NoReturn, get_args

import torch
from jaxtyping import Int
from torch import Tensor
from tqdm import tqdm

from minitx import storage
from minitx.data.batching import Batch, collate, fill_batches, pad
from minitx.data.text import normalize
from minitx.data.tokenizer import Tokenizer
from minitx.decoding import beam, greedy
from minitx.decoding.state import check_context, token_limits
from minitx.device import device_of
from minitx.errors import InputError, needing_extra
from minitx.fast import support
from minitx.fast.search import torch_search
from minitx.messages import N_, tr
from minitx.nn.config import EOS
from minitx.nn.parts import Parts
from minitx.nn.transformer import Transformer

Engine = Literal["reference", "fast"]

MAX_CHARACTERS = 1000
MAX_BEAM = 64
BATCH_TOKENS = 4000  # source tokens times beam size: bounds the memory that a search takes
_SHIPPED = Path(__file__).parent / "shipped"
# Shown wherever a reader can type a sentence for a shipped model.
_CAVEATS = {
    _SHIPPED / "multi30k": N_(
        "This model was trained only on German image captions. Describe a scene, "
        'with capitals and a full stop; it hardly knows "ich", or questions.'
    ),
    _SHIPPED / "phrasebook": N_(
        "This model knows only the phrasebook: short sentences for "
        "travellers, in lower case and with no full stop."
    ),
}
_CAVEATS[_SHIPPED / "student"] = _CAVEATS[_SHIPPED / "multi30k"]
# The least, usual and greatest size of each axis that TensorRT serves. It plans for all the
# greatest at once, so they must fit together and in memory: the rows are batch times beam.
_SIZES = {
    "batch": (1, 16, 256),
    "beam": (1, 4, 4),
    "row": (1, 16 * 4, 256 * 4),
    "earlier_row": (1, 16 * 4, 256 * 4),
    "source": (2, 16, 48),
    "past": (0, 8, 64),
}


def locate(folder: str | Path | None) -> Path:
    """A folder's path, or that of the shipped translator of this name."""
    if folder is None:
        return _SHIPPED / "multi30k"
    path = Path(folder)
    is_name = len(path.parts) == 1 and _SHIPPED / path in _CAVEATS
    return _SHIPPED / path if is_name and not path.is_dir() else path


class Translator:
    """A trained model with its tokenizer.

    The "reference" `engine` runs the modules and searches that the course teaches. The "fast" one
    computes the same in fewer operations. If it cannot serve the model, a warning says why, and
    the reference runs.
    """

    _caveat = ""
    _asked: Engine | None = "reference"  # None: fast, as long as that changes nothing

    def __init__(
        self, model: Transformer, tokenizer: Tokenizer, engine: Engine = "reference"
    ) -> None:
        self.model, self.tokenizer = model, tokenizer
        self._ask_for(engine)

    @classmethod
    def load(
        cls,
        folder: str | Path | None = None,
        *,
        provider: str | None = None,
        engine: Engine | None = None,
        parts: Parts | None = None,
    ) -> "Translator":
        """Load a model folder onto the best device; by default, the shipped Multi30k model.

        "student" is that model's faster student, unless a folder has that name.
        With no `engine` named, the fast one runs as long as it computes what the reference would.
        `parts` makes those of the model's parts that are your own. An exported folder brings its
        own engine. ONNX Runtime takes an execution `provider`: "cpu", "cuda" or "tensorrt".
        """
        stored = storage.Folder(locate(folder), "translator")
        if stored.is_export(provider):
            if engine not in (None, "fast") or parts is not None:
                raise storage.no_torch_model()
            return (
                _OnOnnx(stored, provider) if "onnx" in stored.settings else _OnCTranslate2(stored)
            )
        if (tokenizer := storage.load_tokenizer(stored)) is None:
            raise InputError(
                tr("{path} was saved with no tokenizer; families.load opens it", path=stored.path)
            )
        translator = cls(storage.load_model(stored, parts), tokenizer)
        if caveat := _CAVEATS.get(stored.path):
            translator._caveat = tr(caveat)
        translator._ask_for(engine)
        return translator

    @classmethod
    def load_phrasebook(cls, *, engine: Engine = "reference") -> "Translator":
        """Load the tiny shipped model that was trained on the phrasebook."""
        translator = cls.load(_SHIPPED / "phrasebook")
        translator._ask_for(engine)
        return translator

    @property
    def engine_in_use(self) -> str:
        """What `translate` would run now: "reference", "fast", "onnx" or "ctranslate2"."""
        if self._asked is None:
            return "reference" if support.obstacle(self.model, "search") else "fast"
        served = self._asked == "fast" and support.serves(self.model, "search")
        return "fast" if served else "reference"

    def save(self, folder: str | Path, *, parts: Parts | None = None) -> None:
        """Write a model folder, as `families.save` does."""
        storage.save_model(folder, self.model, self.tokenizer, parts)

    def batch(self, sentences: Sequence[str], translations: Sequence[str] | None = None) -> Batch:
        """The tensors for these sentences, on the model's device, for calling it directly.

        Without `translations`, the target is the model's own translation.
        """
        sources = self._encode(sentences)
        targets = self._encode(self.translate(sentences) if translations is None else translations)
        examples = list(zip(sources, targets, strict=True))
        return collate(examples).to(device_of(self.model))

    def translate(
        self,
        sentences: Sequence[str],
        beam_size: int = 4,
        *,
        length_penalty: float = 0.6,
        progress: bool = False,
    ) -> list[str]:
        """One translation for each sentence, in order. Blank stays blank; beam 1 is greedy."""
        if not 1 <= beam_size <= MAX_BEAM:
            raise InputError(
                tr(
                    "the beam size must be from 1 to {limit}, not {beam_size}",
                    limit=MAX_BEAM,
                    beam_size=beam_size,
                )
            )
        sources = self._encode(sentences)
        lengths = [len(ids) + 1 for ids in sources]
        order = sorted((i for i, ids in enumerate(sources) if ids), key=lambda i: lengths[i])
        translations = [""] * len(sources)
        title, unit = tr("translating"), " " + tr("lines")
        with tqdm(total=len(order), desc=title, unit=unit, disable=not progress) as bar:
            for indices in fill_batches(order, lengths, BATCH_TOKENS // beam_size):
                source = pad([*sources[i], EOS] for i in indices)
                results = self._search(source, beam_size, length_penalty)
                for index, ids in zip(indices, results, strict=True):
                    translations[index] = self.tokenizer.decode(ids)
                bar.update(len(indices))
        return translations

    def _ask_for(self, engine: Engine | None) -> None:
        if engine not in (None, *get_args(Engine)):
            raise InputError(tr('engine={engine!r} must be "reference" or "fast"', engine=engine))
        self._asked = engine
        _ = self.engine_in_use  # the engines are compared now, and not at the first sentence

    def _search(
        self, source: Int[Tensor, "batch source"], beam_size: int, length_penalty: float
    ) -> list[list[int]]:
        if self.engine_in_use == "fast":
            return torch_search(self.model, source, beam_size, length_penalty)
        if beam_size == 1:
            return greedy.greedy_decode(self.model, source)
        return beam.beam_search(self.model, source, beam_size, length_penalty)

    def _encode(self, sentences: Sequence[str]) -> list[list[int]]:
        if isinstance(sentences, str):
            raise TypeError(tr('pass a list of sentences, even for one: ["Ein Hund rennt."]'))
        sentences = list(sentences)
        for number, sentence in enumerate(sentences, start=1):
            if not isinstance(sentence, str):
                raise TypeError(
                    tr(
                        "sentence {number} is {sentence!r:.40}, which is not text",
                        number=number,
                        sentence=sentence,
                    )
                )
            normalize(sentence, MAX_CHARACTERS, tr("line {number}", number=number))
        return [self.tokenizer.encode(sentence) for sentence in sentences]


class _Exported(Translator):
    """What `Translator.load` returns for an exported folder. It has no torch model."""

    def __init__(self, folder: storage.Folder) -> None:
        self.tokenizer = storage.load_tokenizer(folder)
        self._caveat = str(folder.settings.get("note", ""))

    @property
    def model(self) -> NoReturn:  # type: ignore[override]
        raise storage.no_torch_model()


class _OnCTranslate2(_Exported):
    engine_in_use = "ctranslate2"

    def __init__(self, folder: storage.Folder) -> None:
        with needing_extra("ctranslate2"):
            from minitx.fast import ctranslate

        super().__init__(folder)
        self._engine = ctranslate.Engine(folder, torch.get_num_threads())

    def _search(
        self, source: Int[Tensor, "batch source"], beam_size: int, length_penalty: float
    ) -> list[list[int]]:
        limits = token_limits(source, None)
        return self._engine.search(source.tolist(), limits, beam_size, length_penalty)


class _OnOnnx(_Exported):
    engine_in_use = "onnx"

    def __init__(self, folder: storage.Folder, provider: str | None) -> None:
        with needing_extra("deploy"):
            from minitx.fast.onnx_runtime import Graphs

        super().__init__(folder)
        self._context = folder.settings.get("max_length")
        self._graphs = Graphs(folder, provider, _SIZES)

    def _search(
        self, source: Int[Tensor, "batch source"], beam_size: int, length_penalty: float
    ) -> list[list[int]]:
        limits = token_limits(source, None)
        if self._context is not None:
            check_context(source.shape[1], self._context)
            limits = [min(limit, self._context - 1) for limit in limits]
        return self._graphs.search(source.numpy(), limits, beam_size, length_penalty)
