"""Beam search, step by step."""

from collections.abc import Sequence

from minitx.aliases import tokens_of
from minitx.decoding.beam import Hypothesis, beam_search, penalised
from minitx.nn.config import EOS
from minitx.translator.translator import Translator
from minitx.viz.widgets.base import Json, Widget
from minitx.viz.widgets.sentences import check_sentences, sentence_data

_MAX_BEAM_SIZE = 5


class BeamTree(Widget):
    """Real searches with beam sizes of 1 to 5, on up to 8 sentences of up to 80 tokens."""

    _module = "beam_tree"

    def __init__(
        self, translator: Translator, sentences: Sequence[str], length_penalty: float = 0.6
    ) -> None:
        check_sentences(translator.tokenizer, sentences)
        self._translator, self._length_penalty = translator, length_penalty
        examples = [self._answer({"texts": [text]}) for text in sentences]
        super().__init__(sentence_data(translator, examples) | {"lengthPenalty": length_penalty})

    def _answer(self, request: Json) -> Json:
        check_sentences(self._translator.tokenizer, request["texts"])
        text = request["texts"][0]
        return {
            "text": text,
            "searches": [self._search(text, n + 1) for n in range(_MAX_BEAM_SIZE)],
        }

    def _search(self, text: str, beam_size: int) -> Json:
        tokenizer, penalty = self._translator.tokenizer, self._length_penalty
        steps: list[list[Hypothesis]] = [[Hypothesis((), 0.0)]]
        source = self._translator.batch([text], [""]).source
        (best,) = beam_search(
            self._translator.model, source, beam_size, penalty, watch=lambda _, h: steps.append(h)
        )

        def node(hypothesis: Hypothesis, above: list[Hypothesis]) -> Json:
            tokens, log_prob = hypothesis
            finished = tokens[-1] == EOS
            return {
                "token": tokens_of(tokenizer, tokens[-1:])[0],
                "text": tokenizer.decode(tokens),
                "parent": [parent.tokens for parent in above].index(tokens[:-1]),
                "logProb": round(log_prob, 4),
                "score": round(penalised(log_prob, len(tokens), penalty), 4) if finished else None,
                "wins": tokens == (*best, EOS)[: len(tokens)],
            }

        rows = [[node(h, above) for h in row] for above, row in zip(steps, steps[1:], strict=False)]
        return {"steps": rows, "translation": tokenizer.decode(best)}
