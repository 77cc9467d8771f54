"""`torch.nn.functional`, and the two helpers of `torch.nn.utils`."""

import math
import warnings
from typing import Any

import numpy as np

from numtorch.dispatch import (
    FUNCTIONAL,
    Dims,
    Function,
    functional,
    operation,
    require_float,
    watched,
    wholes,
)
from numtorch.dtypes import BOOL, BYTE, HALF, INT, LONG, dtype
from numtorch.elementwise import entrywise
from numtorch.errors import lack, refuse
from numtorch.graph import no_grad
from numtorch.rng import default_generator
from numtorch.shapes import stack
from numtorch.tensor import (
    RESULT,
    Tensor,
    moved,
    needing,
    overwrite,
    perhaps_needing,
    stored_like,
    wrap,
)


@functional
def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    product = x @ weight.t()
    if bias is not None and bias.dtype is not x.dtype:
        lack("linear(bias=…)")
    return product if bias is None else product + bias.expand_as(product)


@functional
def embedding(x: Tensor, weight: Tensor) -> Tensor:
    if x.dtype not in (LONG, INT) or weight.ndim != 2:
        refuse("embedding(): the indices must be Long or Int, and 'weight' must be 2-D")
    if ((x._array < 0) | (x._array >= len(weight))).any():
        refuse("index out of range in self", IndexError)
    return moved(weight, lambda rows: rows[x._array.astype(np.intp)], x)


def _softmax(name: str, apply: Function) -> None:
    def along(x: Tensor, dim: int | None = None, *, dtype: dtype | None = None) -> Tensor:
        if dim is None:
            warnings.warn(f"Implicit dimension choice for {name} is deprecated.", stacklevel=2)
            dim = 0 if x.ndim in (0, 1, 3) else 1
        return apply(x, dim, dtype)

    operation(along, name, table=FUNCTIONAL)


_softmax("softmax", lambda x, *rest: x.softmax(*rest))
_softmax("softmin", lambda x, *rest: (-x).softmax(*rest))
_softmax("log_softmax", lambda x, *rest: x.log_softmax(*rest))


def _activated(x: Tensor, inplace: Any, apply: Function) -> Tensor:
    require_float("activation", x)
    return overwrite(x, apply) if inplace else apply(x)


@functional
def relu(x: Tensor, inplace: Any = False) -> Tensor:
    return x.relu_() if inplace else x.relu()


@functional
def leaky_relu(x: Tensor, negative_slope: float = 0.01, inplace: Any = False) -> Tensor:
    return _activated(x, inplace, lambda x: needing(x.where(x > 0, negative_slope * x), x))


@functional
def elu(x: Tensor, alpha: float = 1.0, inplace: Any = False) -> Tensor:
    return _activated(x, inplace, lambda x: x.where(x > 0, alpha * x.clamp(max=0).expm1()))


@functional
def silu(x: Tensor, inplace: Any = False) -> Tensor:
    return _activated(x, inplace, lambda x: x * x.sigmoid())


@functional
def gelu(x: Tensor, *, approximate: str = "none") -> Tensor:
    require_float("gelu", x)
    if {"tanh": True, "none": False}[approximate]:
        return 0.5 * x * (1 + (math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)).tanh())
    return x * (0.5 + 0.5 * x.div(math.sqrt(2)).erf())


@functional
def softplus(x: Tensor) -> Tensor:
    require_float("softplus", x)
    return entrywise(lambda x: np.logaddexp(x, 0), [x], lambda g, x: g / (1 + np.exp(-x)))


@functional
def logsigmoid(x: Tensor) -> Tensor:
    return needing(-softplus(-x).contiguous(), x)


@functional
def dropout(x: Tensor, p: float = 0.5, training: Any = True, inplace: Any = False) -> Tensor:
    """The mask is not torch's, which differs from one processor to the next."""
    if not 0 <= p <= 1:
        refuse(f"dropout probability has to be between 0 and 1, but got {p}", ValueError)
    if not (training and p):
        return x
    kept = default_generator._uniform(x._array.size, x.dtype).reshape(x.shape) >= p
    return _activated(
        x, inplace, lambda x: x * wrap((kept / max(1 - p, 1e-9)).astype(x._array.dtype))
    )


def _normalised(x: Tensor, shape: Any, eps: float, centred: bool, *affine: Tensor | None) -> Tensor:
    require_float("layer_norm", x)
    if not isinstance(shape, list | tuple):
        refuse("argument 'normalized_shape' must be tuple of ints, not int", TypeError)
    shapes = [x.shape[-len(shape) :], *(given.shape for given in affine if given is not None)]
    if not shape or any(other != tuple(shape) for other in shapes):
        refuse(
            f"Given normalized_shape={list(shape)}, but got the shapes {list(map(list, shapes))}"
        )
    if any(given is not None and given.dtype is not x.dtype for given in affine):
        lack("layer_norm(…)")
    along, (weight, bias) = tuple(range(-len(shape), 0)), affine
    y = x.float() if x.dtype is HALF else x
    y = y - y.mean(along, True) if centred else y
    y = y * (y.square().mean(along, True) + eps).rsqrt()
    y = y if weight is None else y * weight
    return needing((y if bias is None else y + bias).to(x).contiguous(), x)


@functional
@operation
def layer_norm(
    x: Tensor,
    normalized_shape: Any,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    return _normalised(x, normalized_shape, eps, True, weight, bias)


@functional
@operation
def rms_norm(
    x: Tensor, normalized_shape: Any, weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    eps = float(np.finfo(x._array.dtype).eps) if eps is None else eps
    return _normalised(x, normalized_shape, eps, False, weight, None)


@functional
def normalize(x: Tensor, p: float = 2.0, dim: Dims = 1, eps: float = 1e-12) -> Tensor:
    return x / x.norm(p, dim, True).clamp(eps)


@functional
@operation
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    shape = (x1 + x2).shape
    return (
        normalize(x1.expand(shape), 2, dim, eps) * normalize(x2.expand(shape), 2, dim, eps)
    ).sum(dim)


@functional
def one_hot(x: Tensor, num_classes: int = -1) -> Tensor:
    if x.dtype is not LONG:
        refuse("one_hot is only applicable to index tensor of type LongTensor.")
    count = int(x.max()) + 1 if num_classes == -1 else num_classes
    if ((x._array < 0) | (x._array >= count)).any():
        refuse("Class values must be non-negative, and smaller than num_classes.")
    return wrap((x._array[..., None] == np.arange(count)).astype("int64", order="C"))


@functional
def pad(x: Tensor, pad: Any, mode: str = "constant", value: float | None = None) -> Tensor:
    if mode != "constant":
        lack("pad(mode=…)")
    if len(amounts := wholes(pad)) % 2 or len(amounts) > 2 * x.ndim:
        refuse("Padding length must be even, and at most twice the number of dimensions")
    for dim, before, after in zip(
        range(-1, -x.ndim - 1, -1), amounts[::2], amounts[1::2], strict=False
    ):
        shape = list(x.shape)
        shape[dim] += before + after
        kept = x.narrow(dim, max(-before, 0), x.shape[dim] + min(before, 0) + min(after, 0))
        x = x.new_full(shape, value or 0)
        x.narrow(dim, max(before, 0), kept.shape[dim]).copy_(kept)
    return x


def _reduced(losses: Tensor, reduction: str, count: Any) -> Tensor:
    if reduction not in ("none", "sum", "mean"):
        refuse(f"{reduction} is not a valid value for reduction", ValueError)
    return losses if reduction == "none" else losses.sum() / (count if reduction == "mean" else 1)


@functional
def nll_loss(
    x: Tensor, target: Tensor, *, ignore_index: int = -100, reduction: str = "mean"
) -> Tensor:
    require_float("nll_loss", x)
    if x.ndim < 2 or target.dtype is BYTE:
        lack("nll_loss(…)")
    if target.shape != (len(x), *x.shape[2:]):
        kind = ValueError if x.shape[:1] != target.shape[:1] else RuntimeError
        refuse(f"Expected target size {[len(x), *x.shape[2:]]}, got {list(target.shape)}", kind)
    if target.dtype is not LONG:
        refuse(f"expected scalar type Long but found {target.dtype.title}")
    real = target.ne(ignore_index)
    if (real & ((target < 0) | (target >= x.shape[1]))).any():
        refuse("Target is out of bounds.", IndexError)
    losses = -x.gather(1, (target * real)[:, None]).squeeze(1).where(real, 0).contiguous()
    return perhaps_needing(_reduced(losses, reduction, real.sum()), x)


@functional
def cross_entropy(
    x: Tensor,
    target: Tensor,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    if x.ndim == 1:
        settings: Any = {"ignore_index": ignore_index, "label_smoothing": label_smoothing}
        return cross_entropy(
            x[None],
            target[None] if target.shape != (1,) else lack("cross_entropy(…)"),
            reduction=reduction,
            **settings,
        ).sum()
    log_probs = x.log_softmax(1)
    if target.shape == x.shape and target.dtype.is_floating_point and ignore_index < 0:
        wanted = (1 - label_smoothing) * target + label_smoothing / x.shape[1]
        return _reduced(-(wanted * log_probs).sum(1), reduction, x.numel() // x.shape[1])
    loss = nll_loss(log_probs, target, ignore_index=ignore_index, reduction=reduction)
    if not label_smoothing:
        return loss
    real = target.ne(ignore_index)
    uniform = _reduced(-log_probs.mean(1).where(real, 0), reduction, real.sum())
    return (1 - label_smoothing) * loss + label_smoothing * uniform


@functional
def kl_div(
    x: Tensor, target: Tensor, *, reduction: str = "mean", log_target: Any = False
) -> Tensor:
    require_float("kl_div", x)
    require_float("kl_div", target)
    losses = target.exp() * (target - x) if log_target else target.xlogy(target) - target * x
    if reduction == "batchmean":
        return losses.sum() / (len(x) if x.ndim else 1)
    return _reduced(losses, reduction, losses.numel())


@functional
def binary_cross_entropy_with_logits(
    x: Tensor, target: Tensor, *, reduction: str = "mean"
) -> Tensor:
    require_float("binary_cross_entropy_with_logits", target)
    if x.shape != target.shape:
        refuse(
            f"Target size ({target.shape}) must be the same as input size ({x.shape})", ValueError
        )
    return _reduced(softplus(x) - x * target, reduction, x.numel())


@functional
def mse_loss(x: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    require_float("mse_loss", errors := x - target)
    return needing(_reduced(errors.square(), reduction, errors.numel()), x, target)


@functional
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> Tensor:
    scores = query @ key.mT * (query.shape[-1] ** -0.5 if scale is None else scale)
    if is_causal:
        attn_mask = (
            wrap(np.tri(*scores.shape[-2:], dtype=bool)) if attn_mask is None else lack("is_causal")
        )
    if attn_mask is not None and attn_mask.ndim < 2:
        lack("attn_mask")
    if attn_mask is not None and attn_mask.dtype is BOOL:
        scores = scores.masked_fill(~attn_mask.expand_as(scores), -math.inf)
    elif attn_mask is not None:
        scores = scores + attn_mask if attn_mask.dtype is scores.dtype else lack("attn_mask")
    blind = scores.isneginf().all(-1, True)  # such a query gets zeros
    weights = scores.masked_fill(blind, 0).softmax(-1).masked_fill(blind, 0)
    output, given = dropout(weights, dropout_p) @ value, (query, key, value)
    if all(x.ndim == 4 and x._array.strides[-1] == x.dtype.itemsize for x in given):
        output = (
            stored_like(query, output) if output.shape == query.shape else output
        )  # a fused kernel
    return perhaps_needing(output, *given, RESULT)


@operation
def pad_sequence(sequences: Any, batch_first: Any = False, padding_value: float = 0.0) -> Tensor:
    if not all(isinstance(row, Tensor) for row in sequences) or not isinstance(
        sequences, list | tuple
    ):
        refuse("pad_sequence(): expected a list of Tensors", TypeError)
    longest = max(map(len, sequences))
    rows = [sequences[0].new_full((longest, *row.shape[1:]), padding_value) for row in sequences]
    for row, given in zip(rows, sequences, strict=True):
        row[: len(given)] = given
    return stack(rows, 0 if batch_first else 1)


@watched
def clip_grad_norm_(parameters: Any, max_norm: float, norm_type: float = 2.0) -> Tensor:
    parameters = [parameters] if isinstance(parameters, Tensor) else parameters
    gradients = [p.grad for p in parameters if p.grad is not None]
    with no_grad():
        norm = stack([gradient.norm(norm_type) for gradient in gradients]).norm(norm_type)
        for gradient in gradients:
            gradient *= (max_norm / (norm + 1e-6)).clamp(max=1.0)
    return norm
