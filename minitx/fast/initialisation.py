"""Embeddings from a corpus's statistics, which save a translator its first hundred steps."""

import itertools
from collections.abc import Sequence

import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from minitx.data.batching import Example
from minitx.nn.config import EOS
from minitx.nn.transformer import Transformer

_MOST_PAIRS = 50_000
_CONTEXTS = 256  # the most frequent tokens, which count as neighbours
_ROUNDS, _RIDGE = 4, 1.0
Rows = Float[Tensor, "vocab d_model"]


@torch.no_grad()
def initialise_from_corpus(model: Transformer, examples: Sequence[Example]) -> None:
    """Start similar target tokens near each other, and each source token near its translation.

    The last cross-attention starts as a copy of what it attends to. With tied embeddings, the
    untrained model thus predicts the translations of its source's words.
    """
    sources, targets = (
        torch.tensor(list(itertools.chain.from_iterable((*row, EOS) for row in side)))
        for side in zip(*examples[:: -(-len(examples) // _MOST_PAIRS)], strict=True)
    )
    weight = model.embedding.weight
    noise, language = normalize(weight), normalize(torch.randn_like(weight[:1]))
    rows = normalize(noise + 1.5 * _by_neighbours(targets, *weight.shape))
    sums = embedding_bag(targets, rows, _starts(targets), mode="sum")
    translations = normalize(_least_squares(sources, sums - sums.mean(dim=0), len(rows)))
    # One direction marks the source's tokens, so that the output projection can rule them out.
    translations = normalize(translations + 0.3 * noise + 0.5 * language)
    in_source = sources.bincount(minlength=len(rows)) > targets.bincount(minlength=len(rows))
    weight.copy_(torch.where(in_source[:, None], translations, rows))
    for name in ("value", "output"):
        torch.nn.init.eye_(model.decoder.layers[-1].get_parameter(f"cross_attention.{name}.weight"))


def _starts(ids: Int[Tensor, "token"]) -> Int[Tensor, "sentence"]:
    return (ids == EOS).roll(1).nonzero()[:, 0]


def _by_neighbours(ids: Int[Tensor, "token"], vocab_size: int, d_model: int) -> Rows:
    """A truncated SVD of each token's mutual information with its neighbours on either side."""
    frequent = ids.bincount(minlength=vocab_size).argsort(descending=True, stable=True)
    column = frequent.argsort().clamp(max=_CONTEXTS)  # all rarer tokens share one
    width = _CONTEXTS + 1
    keys = [2 * width * ids + column[ids.roll(by)] + width * (by > 0) for by in (1, -1)]
    counts = torch.cat(keys).bincount(minlength=2 * width * vocab_size).view(vocab_size, -1).float()
    expected = counts.sum(dim=1, keepdim=True) * counts.sum(dim=0) / counts.sum()
    information = normalize((counts / expected.clamp(min=1e-9)).log1p())
    # A regular corpus gives many equal eigenvalues, on which the solver may not converge.
    distinct = torch.linspace(1e-3, 2e-3, 2 * width).diag()
    squares, directions = torch.linalg.eigh(information.T @ information + distinct)
    rows = information @ directions[:, -d_model:] / squares[-d_model:].clamp(min=1e-6) ** 0.25
    # A rotation spreads the few strong directions over all dimensions.
    return normalize(rows) @ torch.linalg.qr(torch.randn(d_model, d_model)).Q


def _least_squares(
    ids: Int[Tensor, "token"], wanted: Float[Tensor, "sentence d_model"], vocab_size: int
) -> Rows:
    """Rows whose sum over each sentence is near `wanted`, by preconditioned conjugate gradients."""
    counts, starts = ids.bincount(minlength=vocab_size), _starts(ids)
    sentences = ((ids == EOS).roll(1).cumsum(0) - 1)[ids.argsort(stable=True)]

    def by_token(x: Float[Tensor, "sentence d_model"]) -> Rows:
        return embedding_bag(sentences, x, counts.cumsum(0) - counts, mode="sum")

    residual = by_token(wanted)
    rows, direction, before = torch.zeros_like(residual), torch.zeros_like(residual), 1.0
    for _ in range(_ROUNDS):
        scaled = residual / (counts[:, None] + _RIDGE)
        size = float((residual * scaled).sum()) + 1e-20
        direction, before = scaled + size / before * direction, size
        product = by_token(embedding_bag(ids, direction, starts, mode="sum")) + _RIDGE * direction
        step = size / (float((direction * product).sum()) + 1e-20)
        rows, residual = rows + step * direction, residual - step * product
    return rows
