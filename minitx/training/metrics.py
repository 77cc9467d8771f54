"""How close translations come to their references."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics import BLEU, CHRF

from minitx.errors import InputError


@dataclass(frozen=True)
class Scores:
    """BLEU and chrF from 0 to 100, with the signatures that say how sacreBLEU computed them."""

    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str

    def __str__(self) -> str:
        return (
            f"BLEU {self.bleu:.2f}  {self.bleu_signature}\n"
            f"chrF {self.chrf:.2f}  {self.chrf_signature}"
        )


def score(translations: Sequence[str], references: Sequence[str]) -> Scores:
    """Score plain, cased text against one reference for each sentence."""
    if len(translations) != len(references) or not references:
        raise InputError(
            f"got {len(translations)} translations and {len(references)} references; "
            "there must be equally many, and at least one"
        )
    text = "".join(references)
    # Chinese has no spaces, so BLEU's usual words would be whole sentences.
    chinese = 3 * len(re.findall("[\u4e00-\u9fff]", text)) > len(text)
    bleu, chrf = BLEU(tokenize="zh" if chinese else "13a"), CHRF()
    return Scores(
        bleu.corpus_score(translations, [references]).score,
        chrf.corpus_score(translations, [references]).score,
        str(bleu.get_signature()),
        str(chrf.get_signature()),
    )
