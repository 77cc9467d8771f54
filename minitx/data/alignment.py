"""Which tokens translate which, by IBM Model 1 (Brown et al., 1993)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from minitx.data.batching import Example
from minitx.nn.config import PAD

_ROUNDS = 4
_MOST_LINKS = 20_000_000  # between a source token and a target token; bounds the memory


class Lexicon(NamedTuple):
    """p(target | source) for the tokens that meet in a pair. PAD stands for no source token."""

    source: Int[np.ndarray, "entry"]
    target: Int[np.ndarray, "entry"]
    probability: Float[np.ndarray, "entry"]


def learn_lexicon(examples: Sequence[Example]) -> Lexicon:
    """No sentence may be empty. Of a large corpus it reads an evenly spaced sample."""
    every = -(-sum(len(s) * len(t) for s, t in examples) // _MOST_LINKS)
    # A link joins a target token with one token of its source.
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
    return Lexicon(source_of, target_of, probability)
