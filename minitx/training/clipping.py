"""Keep one bad batch from undoing the training."""

from collections.abc import Iterable

import torch
from jaxtyping import Float
from torch import Tensor


def clip_gradients(parameters: Iterable[Tensor], max_norm: float) -> Float[Tensor, ""]:
    """Shorten the gradient, seen as one long vector, to `max_norm`. Returns its former length."""
    gradients = [p.grad for p in parameters if p.grad is not None]
    if not gradients:
        raise ValueError("there are no gradients to clip; call loss.backward() first")
    norm = torch.stack([gradient.norm() for gradient in gradients]).norm()
    shrink = (max_norm / norm).clamp(max=1.0)  # one factor for all, so the direction stays
    for gradient in gradients:
        gradient.mul_(shrink)
    return norm
