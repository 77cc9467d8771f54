"""From sentences to the three padded tensors of a batch."""

from collections.abc import Sequence

from minitx.aliases import tokens_of
from minitx.data.tokenizer import Tokenizer
from minitx.nn.config import EOS, PAD, SOS
from minitx.viz.widgets.base import Json, Widget, check_size
from minitx.viz.widgets.sentences import MAX_SENTENCES, check_sentences, limits_on_site


class TokenBatch(Widget):
    """Up to 8 pairs of up to 80 tokens a side, which can be put into a batch or taken out."""

    _module = "token_batch"

    def __init__(self, tokenizer: Tokenizer, pairs: Sequence[tuple[str, str]]) -> None:
        check_size("len(pairs)", len(pairs), MAX_SENTENCES)
        self._tokenizer = tokenizer
        special = dict(zip(("pad", "sos", "eos"), self._tokens([PAD, SOS, EOS]), strict=True))
        data = {"pairs": [self._answer({"texts": pair}) for pair in pairs]}
        super().__init__(data | special | limits_on_site(tokenizer))

    def _answer(self, request: Json) -> Json:
        check_sentences(self._tokenizer, texts := request["texts"])
        source, target = (self._tokens(self._tokenizer.encode(text)) for text in texts)
        return {"text": " → ".join(texts), "source": source, "target": target}

    def _tokens(self, ids: list[int]) -> list[Json]:
        return [
            {"id": i, "text": t} for i, t in zip(ids, tokens_of(self._tokenizer, ids), strict=True)
        ]
