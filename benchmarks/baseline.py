"""The usual tutorial model and loop, in torch's own parts, with every ordinary advantage."""

import itertools
import time
from collections.abc import Iterator, Sequence

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn

from minitx import PAD, Config, sinusoidal_positions
from minitx.data.batching import Example, collate, length_buckets
from minitx.training import triangle_rate

BATCH_TOKENS, PEAK_RATE = 1000, 1.5e-3


def tutorial_shape(vocab_size: int) -> Config:
    """torch's one `dropout` acts in all three of the places that a `Config` names."""
    return Config(
        vocab_size, 256, 8, 3, 3, 512, 0.1, attention_dropout=0.1, feed_forward_dropout=0.1
    )


class Baseline(nn.Module):
    """`torch.nn.Transformer`, Pre-LN, with a tied table. minitx's searches can drive it."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.scale = config.d_model**0.5
        self.table = nn.Parameter(torch.randn(config.vocab_size, config.d_model) / self.scale)
        self.positions = sinusoidal_positions(1024, config.d_model)
        self.dropout = nn.Dropout(config.dropout)
        self.core = nn.Transformer(
            config.d_model,
            config.n_heads,
            config.n_encoder_layers,
            config.n_decoder_layers,
            config.d_ff,
            config.dropout,
            batch_first=True,
            norm_first=True,
        )

    def _embed(self, ids: Int[Tensor, "batch seq"]) -> Float[Tensor, "batch seq d_model"]:
        rows = nn.functional.embedding(ids, self.table)
        return self.dropout(rows * self.scale + self.positions[: ids.shape[1]])

    def encode(self, source: Int[Tensor, "batch source"]) -> Float[Tensor, "batch source d_model"]:
        return self.core.encoder(self._embed(source), src_key_padding_mask=source == PAD)

    def decode(
        self,
        target: Int[Tensor, "batch target"],
        memory: Float[Tensor, "batch source d_model"],
        source_mask: Bool[Tensor, "batch 1 1 source"],
        cache: object = None,
    ) -> Float[Tensor, "batch new vocab"]:
        x = self.core.decoder(
            self._embed(target),
            memory,
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(target.shape[1]),
            tgt_is_causal=True,
            memory_key_padding_mask=~source_mask[:, 0, 0],
        )
        return (x if cache is None else x[:, -1:]) @ self.table.T


def train(model: Baseline, examples: Sequence[Example], minutes: float) -> Iterator[int]:
    """Warm up for a tenth of the time, and decay to zero. Yields each step's count of labels."""
    optimizer = torch.optim.Adam(model.parameters(), betas=(0.9, 0.98), eps=1e-9, fused=True)
    epochs = (length_buckets(examples, BATCH_TOKENS, seed) for seed in itertools.count())
    started = time.perf_counter()
    for indices in itertools.chain.from_iterable(epochs):
        progress = (time.perf_counter() - started) / (60 * minutes)
        if progress >= 1:
            return
        optimizer.param_groups[0]["lr"] = triangle_rate(progress, PEAK_RATE, warmup=0.1)
        source, target, labels = collate([examples[i] for i in indices])
        logits = model.decode(target, model.encode(source), (source != PAD)[:, None, None])
        loss = nn.functional.cross_entropy(
            logits.flatten(0, 1), labels.flatten(), ignore_index=PAD, label_smoothing=0.1
        )
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        yield int((labels != PAD).sum())
