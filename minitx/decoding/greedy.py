"""Write a translation by always taking the likeliest next token."""

from jaxtyping import Int
from torch import Tensor

from minitx.decoding.drafts import Drafts, evaluating, token_limits
from minitx.nn.config import EOS
from minitx.nn.transformer import Transformer


def greedy_decode(
    model: Transformer,
    source: Int[Tensor, "batch source"],
    max_new_tokens: int | None = None,
    cache: bool = True,
) -> list[list[int]]:
    """Translate a padded batch. The results hold no SOS, EOS or PAD."""
    limits = token_limits(source, max_new_tokens)
    results: list[list[int]] = [[] for _ in limits]
    active = [sentence for sentence, limit in enumerate(limits) if limit]
    with evaluating(model):
        drafts = Drafts(model, source[active], cache)
        while active:
            best = drafts.next_log_probs().argmax(dim=-1).tolist()
            rows = []  # the drafts that go on; finished ones leave the batch
            for row, (sentence, token) in enumerate(zip(active, best, strict=True)):
                if token != EOS:
                    results[sentence].append(token)
                    if len(results[sentence]) < limits[sentence]:
                        rows.append(row)
            drafts.extend(rows, [best[row] for row in rows])
            active = [active[row] for row in rows]
    return results
