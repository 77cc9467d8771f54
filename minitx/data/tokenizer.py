"""Text to token ids and back, with byte-pair encoding from the `tokenizers` library."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from minitx.aliases import formerly
from minitx.data.text import UNSPACED
from minitx.nn.config import EOS, PAD, SOS, UNK

SPECIAL_TOKENS = {PAD: "<pad>", SOS: "<sos>", EOS: "<eos>", UNK: "<unk>"}


@formerly(pieces="tokens")
class Tokenizer:
    """One vocabulary of subwords for both languages. "▁" marks a token that starts a word."""

    def __init__(self, json: str) -> None:
        """Restore a tokenizer from the text of a tokenizer.json."""
        import tokenizers  # only here, since a browser has torch alone

        self._bpe = tokenizers.Tokenizer.from_str(json)
        self._bpe.encode_special_tokens = True  # a typed "<pad>" is text, not padding

    def __reduce__(self) -> tuple[type["Tokenizer"], tuple[str]]:
        return Tokenizer, (self.to_json(),)  # the library's own copies lose the setting above

    @classmethod
    def train(cls, texts: Iterable[str], vocab_size: int) -> "Tokenizer":
        """Learn merges until there are `vocab_size` tokens, or every word is whole.

        A script without spaces, such as Chinese, stays in single characters if the corpus is small.
        """
        texts = list(texts)
        if not any(map(re.compile(f"[{UNSPACED}]").search, texts)):
            return cls(_train_bpe(texts, vocab_size))
        # With no spaces to stop it, BPE goes on to merge pairs that it hardly saw, until each
        # clause is one token. A corpus is large enough if frequent pairs fill the vocabulary.
        merged = cls(_train_bpe(texts, vocab_size, min_frequency=3))
        if len(merged) >= vocab_size:
            return merged
        return cls(_train_bpe(texts, vocab_size, split_unspaced=True))

    def __len__(self) -> int:
        return self._bpe.get_vocab_size()

    def encode(self, text: str) -> list[int]:
        """The ids of the text's tokens, with no SOS or EOS."""
        return self._bpe.encode(text).ids

    def _encode_all(self, texts: list[str]) -> list[list[int]]:
        """The same ids. No token crosses a space, so each distinct word is encoded once."""
        ids_of = cache(self.encode)
        split = ([text] if "▁" in text else text.split(" ") for text in texts)
        return [[token for word in words for token in ids_of(word)] for words in split]

    def decode(self, ids: Sequence[int]) -> str:
        """Join tokens into text, leaving out the special ones."""
        return self._bpe.decode(list(ids)).strip()

    def tokens(self, ids: Iterable[int]) -> list[str]:
        """The token that each id stands for, special tokens included."""
        return [self._bpe.id_to_token(int(i)) or SPECIAL_TOKENS[UNK] for i in ids]

    def to_json(self) -> str:
        """The text of a tokenizer.json."""
        return self._bpe.to_str()


def _train_bpe(
    texts: list[str], vocab_size: int, min_frequency: int = 0, split_unspaced: bool = False
) -> str:
    import tokenizers
    from tokenizers import Regex, decoders, models, normalizers, pre_tokenizers, trainers

    bpe = tokenizers.Tokenizer(models.BPE(unk_token=SPECIAL_TOKENS[UNK]))
    bpe.normalizer = normalizers.Sequence(
        [
            # Byte-order marks, soft hyphens and zero-width spaces cannot be seen.
            normalizers.Replace(Regex("[\ufeff\u00ad\u200b]"), ""),
            normalizers.NFC(),
            normalizers.Replace(Regex(r"\s+"), " "),
            normalizers.Strip(),
        ]
    )
    splits = [pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation()]
    if split_unspaced:  # a letter keeps its marks, such as Thai's vowels and tones
        splits.append(pre_tokenizers.Split(Regex(rf"[{UNSPACED}]\p{{M}}*"), "isolated"))
    bpe.pre_tokenizer = pre_tokenizers.Sequence(splits)
    bpe.decoder = decoders.Metaspace()
    trainer = trainers.BpeTrainer(
        vocab_size=vocab_size,
        min_frequency=min_frequency,
        special_tokens=list(SPECIAL_TOKENS.values()),
        show_progress=False,
    )
    bpe.train_from_iterator(texts, trainer)
    return bpe.to_str()
