"""`torch.nn.Transformer` as an expert would train it on a CPU, with torch's own parts alone.

Of the choices that change only its speed, these were the fastest: bf16, attention as plain
products, and `torch.compile` on the loss. Compiling the layers too was slower.
"""

import itertools
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from benchmarks.baseline import Baseline
from minitx import PAD, Config
from minitx.data.batching import Example, collate, length_buckets
from minitx.training import triangle_rate


class Trial(NamedTuple):
    """The defaults are where both sides' tuning began."""

    rate: float = 0.01
    batch_tokens: int = 1400
    weight_decay: float = 0.1
    warmup: float = 0.1
    init_scale: float = 0.3
    smoothing: float = 0.1
    momentum: float = 0.9


class Expert(Baseline):
    """With the shape and the small initialisation of `minitx train`."""

    def __init__(self, vocab_size: int, trial: Trial) -> None:
        super().__init__(config := Config(vocab_size, 128, 4, 2, 2, 256, 0.0))
        self.trial = trial
        with torch.no_grad():
            self.table.mul_(trial.init_scale)
            for name, weight in self.core.named_parameters():
                if name.endswith(("out_proj.weight", "linear2.weight")):
                    weight.mul_(trial.init_scale)
                if name.endswith("in_proj_weight"):
                    weight[: 2 * config.d_model] *= trial.init_scale

    def hidden(
        self, source: Int[Tensor, "batch source"], target: Int[Tensor, "batch target"]
    ) -> Float[Tensor, "batch target d_model"]:
        return self.core(
            self._embed(source),
            self._embed(target),
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(target.shape[1]),
            tgt_is_causal=True,
            src_key_padding_mask=source == PAD,
            memory_key_padding_mask=source == PAD,
        )


def _loss(
    x: Float[Tensor, "token d_model"],
    table: Float[Tensor, "vocab d_model"],
    labels: Int[Tensor, "token"],  # noqa: F821
    smoothing: float,
) -> Float[Tensor, ""]:
    return nn.functional.cross_entropy(x @ table.T, labels, label_smoothing=smoothing)


def train(
    model: Expert, examples: Sequence[Example], seed: int, *, seconds: float = 0, tokens: int = 0
) -> Iterator[tuple[float, int]]:
    """For so many `seconds` or `tokens`. Yields the share that is done, and the labels so far.

    The clock leaves out the first step, which compiles the loss.
    """
    trial, core = model.trial, list(model.core.parameters())
    muon: Any = {"momentum": trial.momentum, "ns_steps": 3, "adjust_lr_fn": "match_rms_adamw"}
    adam: Any = {"betas": (0.9, 0.98), "eps": 1e-9, "fused": True}
    vectors = [model.table, *(weight for weight in core if weight.dim() != 2)]
    optimizers = [
        torch.optim.Muon(
            [w for w in core if w.dim() == 2], weight_decay=trial.weight_decay, **muon
        ),
        torch.optim.AdamW(vectors, weight_decay=trial.weight_decay, **adam),
    ]
    loss_of = torch.compile(_loss, dynamic=True)
    epochs = (length_buckets(examples, trial.batch_tokens, n) for n in itertools.count(1000 * seed))
    progress, used, seen = 0.0, 0.0, 0
    for step, indices in enumerate(itertools.chain.from_iterable(epochs)):
        started = time.perf_counter()
        source, target, labels = collate([examples[i] for i in indices])
        # Padding stays in, since in bf16 a CPU compiles code for each new shape.
        wanted = labels.masked_fill(labels == PAD, -100).flatten()
        with torch.autocast("cpu"), sdpa_kernel(SDPBackend.MATH):
            x = model.hidden(source, target).flatten(0, 1)
            loss = loss_of(x, model.table, wanted, trial.smoothing)
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = triangle_rate(
                progress + 1e-4, trial.rate, trial.warmup
            )
            optimizer.step()
        used += time.perf_counter() - started if step else 0
        seen += int((labels != PAD).sum())
        progress = used / seconds if seconds else seen / tokens
        yield progress, seen
        if progress >= 1:
            return
