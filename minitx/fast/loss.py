"""The Transformer's training loss again, on the same weights, written for speed.

Projections of one input are joined. Norms, attention and the loss are fused, and little
work is spent on padding.
"""

from collections.abc import Callable
from typing import Any

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from torch.nn import functional

from minitx.data.batching import Batch
from minitx.fast.fused_loss import fused_loss
from minitx.nn.config import PAD
from minitx.nn.masks import causal_mask

Ids = Int[Tensor, "batch seq"]
Vectors = Float[Tensor, "token d_model"]
Heads = Float[Tensor, "batch heads seq d_head"]
Mask = Bool[Tensor, "batch 1 1 key"]


class Layout:
    """Moves vectors between padded rows, which attention needs, and one list of tokens."""

    def __init__(self, real: Bool[Tensor, "batch seq"]) -> None:
        self.real, self._places = real, real.flatten().nonzero()[:, 0]
        # In 16 bits the products are so quick that moving the tokens costs more than it saves.
        self._padded = torch.is_autocast_enabled(real.device.type)

    def pack(self, x: Float[Tensor, "batch seq width"]) -> Float[Tensor, "token width"]:
        x = x.flatten(0, 1)
        return x if self._padded else x.index_select(0, self._places)

    def unpack(self, x: Float[Tensor, "token width"]) -> Float[Tensor, "batch seq width"]:
        if not self._padded:
            x = x.new_zeros(self.real.numel(), x.shape[1]).index_add_(0, self._places, x)
        return x.unflatten(0, self.real.shape)

    def only_real(self, x: Float[Tensor, "token width"]) -> Float[Tensor, "real width"]:
        return x.index_select(0, self._places) if self._padded else x


def fast_loss(model: Any, batch: Batch, smoothing: float) -> Float[Tensor, ""]:
    """Equals ``sequence_loss(model(source, target), labels, smoothing)``."""
    source, target, labels = batch
    weight, targets = model.embedding.weight, Layout(labels != PAD)
    x = targets.only_real(_hidden_states(model, source, target, targets))
    return fused_loss(x.to(weight.dtype), weight, labels[targets.real], smoothing)


def logits(model: Any, source: Ids, target: Ids) -> Float[Tensor, "batch target vocab"]:
    """What the fast loss is computed from, to compare with ``model(source, target)``."""
    targets = Layout(target != PAD)
    return targets.unpack(_hidden_states(model, source, target, targets)) @ model.embedding.weight.T


def keep_freed_memory() -> None:
    """Stop glibc from handing each step's memory back to the system, only to fetch it again.

    It keeps twice the largest block that it has seen freed, for blocks of up to 32 MB.
    """
    torch.empty(31 * 2**20, dtype=torch.uint8)


def _hidden_states(model: Any, source: Ids, target: Ids, targets: Layout) -> Vectors:
    sources = Layout(source != PAD)

    def embed(ids: Ids, layout: Layout) -> Vectors:
        return _dropout(layout.pack(model.positions(model.embedding(ids), 0)), _p(model.dropout))

    x, mask = embed(source, sources), sources.real[:, None, None, :]
    for layer in model.encoder.layers:
        x = _residual(layer.self_residual, x, _self_attention, layer.self_attention, sources, mask)
        x = _residual(layer.feed_residual, x, _feed_forward, layer.feed_forward)
    memory = _norm(model.encoder.norm, x)

    x = embed(target, targets)
    for layer in model.decoder.layers:
        cross = layer.cross_attention
        x = _residual(layer.self_residual, x, _self_attention, layer.self_attention, targets, None)
        x = _residual(layer.cross_residual, x, _cross_attention, cross, targets, memory, sources)
        x = _residual(layer.feed_residual, x, _feed_forward, layer.feed_forward)
    return _norm(model.decoder.norm, x)


def _residual(step: Any, x: Vectors, sublayer: Callable[..., Vectors], *rest: Any) -> Vectors:
    if step.config.norm == "pre":
        return x + _dropout(sublayer(_norm(step.norm, x), *rest), _p(step.dropout))
    return _norm(step.norm, x + _dropout(sublayer(x, *rest), _p(step.dropout)))


def _self_attention(x: Vectors, module: Any, layout: Layout, mask: Mask | None) -> Vectors:
    heads = _project(x, layout, module.n_heads, module.query, module.key, module.value)
    return _output(module, heads, layout, mask)


def _cross_attention(
    x: Vectors, module: Any, queries: Layout, memory: Vectors, keys: Layout
) -> Vectors:
    heads = _project(x, queries, module.n_heads, module.query)
    heads += _project(memory, keys, module.n_heads, module.key, module.value)
    return _output(module, heads, queries, keys.real[:, None, None, :])


def _output(module: Any, heads: list[Heads], queries: Layout, mask: Mask | None) -> Vectors:
    query, key, value = heads
    with torch.autocast("cpu", enabled=False):
        output = _attend(query, key, value, mask, _p(module.attend.dropout))
    return module.output(queries.pack(output.transpose(1, 2).flatten(2)))


def _attend(query: Heads, key: Heads, value: Heads, mask: Mask | None, p: float) -> Heads:
    """With no mask it is causal. Padding comes last, so that hides it from every real token."""
    if not (query.is_cpu and (p or query.dtype == torch.bfloat16)):
        return functional.scaled_dot_product_attention(
            query, key, value, mask, p, is_causal=mask is None
        )
    # The CPU's fused attention has no dropout, and for sentences is slower than products in bf16.
    allowed = causal_mask(query.shape[2]) if mask is None else mask
    bias = torch.where(allowed, 0.0, torch.finfo(query.dtype).min).to(query.dtype)
    weights = torch.add(bias, query @ key.mT, alpha=query.shape[-1] ** -0.5).softmax(dim=-1)
    return _dropout(weights, p).to(value.dtype) @ value


def _project(x: Vectors, layout: Layout, n_heads: int, *projections: nn.Linear) -> list[Heads]:
    weight = torch.cat([projection.weight for projection in projections])
    joined = functional.linear(x, weight, torch.cat([p.bias for p in projections]))
    if joined.is_cpu and joined.dtype == torch.float16:  # which a CPU multiplies slowly
        joined = joined.to(weight.dtype)
    parts = layout.unpack(joined).unflatten(-1, (len(projections), n_heads, -1))
    parts = parts.permute(2, 0, 3, 1, 4)
    # One copy here saves one for each product.
    return list((parts.contiguous() if parts.is_cpu and parts.itemsize == 2 else parts).unbind())


def _feed_forward(x: Vectors, module: Any) -> Vectors:
    activation = torch.relu_ if module.activation is torch.relu else module.activation
    return module.narrow(_dropout(activation(module.widen(x)), _p(module.dropout)))


def _norm(module: Any, x: Vectors) -> Vectors:
    if isinstance(module, nn.Identity):
        return x
    return functional.layer_norm(x, x.shape[-1:], module.weight, module.bias, module.eps)


def _p(dropout: nn.Dropout) -> float:
    return dropout.p if dropout.training else 0.0


def _dropout(x: Float[Tensor, "..."], p: float) -> Float[Tensor, "..."]:
    if not p:
        return x
    if not x.is_cpu:
        return functional.dropout(x, p)
    # A CPU draws random numbers one by one, so each draw of 64 bits here serves four elements.
    draws = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
    kept = draws.view(torch.int16)[: x.numel()].view(x.shape).ge_(int(p * 2**16) - 2**15)
    return x * kept.float().mul_(1 / (1 - p))  # in fp32, since bf16 would round the factor
