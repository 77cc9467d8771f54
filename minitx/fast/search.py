"""Greedy and beam search for a whole batch at once, on any engine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from jaxtyping import Int
from torch import Tensor

from minitx.decoding.beam import check_length_penalty, penalised
from minitx.decoding.state import token_limits
from minitx.fast.passes import Passes
from minitx.nn.config import EOS, SOS
from minitx.nn.transformer import Transformer

# `Passes.step`, given [tokens, scores, parents], `read` and `past`. The last two stay the engine's.
Step = Callable[[list[np.ndarray], list[Any], list[Any]], list[Any]]
_FEW_ROWS = 8  # for one sentence, one thread was measured to be faster than two


@torch.inference_mode()
def torch_search(
    model: Transformer, source: Int[Tensor, "batch source"], beam_size: int, length_penalty: float
) -> list[list[int]]:
    """Only tokens and scores travel between the search and the model's device."""
    passes, vocab_size = Passes(model), len(model.embedding.weight)
    device = passes.embedding.device

    def step(given: list[np.ndarray], read: list[Tensor], past: list[Tensor]) -> list[Any]:
        tokens, scores, parents = (torch.from_numpy(array).to(device) for array in given)
        scores, choices, *past = passes.step(tokens, scores, parents, read, past)
        return [scores.cpu().numpy(), choices.cpu().numpy(), *past]

    with _threads_for(len(source) * beam_size):
        read, limits = passes.encode(source.to(device)), np.array(token_limits(source, None))
        return search(step, read, passes.no_past(), limits, vocab_size, beam_size, length_penalty)


@contextmanager
def _threads_for(rows: int) -> Iterator[None]:
    most = torch.get_num_threads()
    torch.set_num_threads(1 if rows < _FEW_ROWS else most)
    try:
        yield
    finally:
        torch.set_num_threads(most)


def search(
    step: Step,
    read: list[Any],
    past: list[Any],
    limits: Int[np.ndarray, "batch"],
    vocab_size: int,
    beam_size: int,
    length_penalty: float,
) -> list[list[int]]:
    """The same results as `beam_search`, whose `Beam` here is one row of each array."""
    check_length_penalty(length_penalty)
    batch = len(limits)
    sentences = np.arange(batch)  # those that are still in the batch
    generated = np.full((batch * beam_size, 1), SOS, dtype=np.int64)
    parents = np.zeros(len(generated), dtype=np.int64)
    # Minus infinity marks a place in the beam that holds no hypothesis.
    scores = np.full((batch, beam_size), -np.inf, dtype=np.float32)
    scores[:, 0] = 0
    best: list[list[int]] = [[] for _ in range(batch)]
    best_scores = np.full(batch, -np.inf)
    at_limit = np.array([penalised(1.0, limit, length_penalty) for limit in limits])
    tokens = generated.reshape(scores.shape)
    first_rows = sentences[:, None] * beam_size

    while len(sentences):
        scores, choices, *past = step([tokens, scores, parents], read, past)
        places, tokens = np.divmod(choices, vocab_size)
        parents, length = (places + first_rows[: len(places)]).ravel(), generated.shape[1]
        generated = np.concatenate([generated[parents], tokens.reshape(-1, 1)], axis=1)

        ended = (tokens == EOS) | (limits <= length)[:, None]
        for row, place in zip(*ended.nonzero(), strict=True):
            score = penalised(float(scores[row, place]), length, length_penalty)
            if score > best_scores[row]:
                best_scores[row] = score
                best[sentences[row]] = generated[row * beam_size + place, 1:].tolist()
            scores[row, place] = -np.inf
        going = scores.max(axis=1) * at_limit > best_scores
        if not going.all():
            rows = going.repeat(beam_size)
            generated, parents, read = generated[rows], parents[rows], [x[going] for x in read]
            sentences, tokens, scores = sentences[going], tokens[going], scores[going]
            limits, at_limit, best_scores = limits[going], at_limit[going], best_scores[going]
    return [[token for token in tokens if token != EOS] for tokens in best]
