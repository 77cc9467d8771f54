"""A vocabulary shortlist: the few target tokens that a source sentence is likely to need."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from minitx.data.batching import Example
from minitx.errors import InputError
from minitx.messages import tr
from minitx.nn.config import EOS, PAD

_ROUNDS = 4
_MOST_LINKS = 20_000_000  # between a source token and a target token; bounds the memory


class Shortlist(NamedTuple):
    """Which target tokens the output projection scores. Make one with `learn_shortlist`."""

    always: list[int]  #: The most frequent target tokens, and EOS.
    by_source: dict[int, list[int]]  #: For each source token, its likeliest translations.

    def allowed(self, source: Iterable[int]) -> list[int]:
        """The tokens for a sentence. Its own are among them, so that names can be copied."""
        found = (token for own in source for token in [own, *self.by_source.get(own, [])])
        return sorted({*self.always, *found})


def learn_shortlist(examples: Sequence[Example], frequent: int = 100, each: int = 20) -> Shortlist:
    """The `frequent` commonest target tokens, and `each` translations of every source token.

    The translation probabilities are those of IBM Model 1 (Brown et al., 1993).
    """
    examples = [(source, target) for source, target in examples if source and target]
    if not examples:
        raise InputError(tr("a shortlist needs pairs of sentences to learn from"))
    every = -(-sum(len(s) * len(t) for s, t in examples) // _MOST_LINKS)
    # A link joins a target token with one token of its source. PAD stands for no token at all.
    sources = [np.array([PAD, *source]) for source, _ in examples[::every]]
    targets = [np.array(target) for _, target in examples[::every]]
    size = 1 + max(int(ids.max()) for ids in [*sources, *targets])
    keys = [(s * size + t[:, None]).ravel() for s, t in zip(sources, targets, strict=True)]
    pairs, pair_of = np.unique(np.concatenate(keys), return_inverse=True)
    source_of, target_of = np.divmod(pairs, size)
    rivals = np.repeat(list(map(len, sources)), list(map(len, targets)))
    token_of = np.repeat(np.arange(len(rivals)), rivals)

    probability = np.ones(len(pairs))
    for _ in range(_ROUNDS):
        # Share each target token among its source's tokens, and then count the shares.
        shares = probability[pair_of]
        counts = np.bincount(pair_of, shares / np.bincount(token_of, shares)[token_of])
        probability = counts / np.bincount(source_of, counts)[source_of]

    by_source: dict[int, list[int]] = {}
    order = np.lexsort((-probability, source_of))
    for source, target in zip(source_of[order].tolist(), target_of[order].tolist(), strict=True):
        if source != PAD and len(listed := by_source.setdefault(source, [])) < each:
            listed.append(target)
    common = np.argsort(-np.bincount(np.concatenate(targets)), kind="stable")[:frequent]
    return Shortlist(sorted({EOS, *common.tolist()}), by_source)
