"""A start that suits a short run."""

from torch import nn

_SHRUNK = "embedding.weight", "query.weight", "key.weight", "output.weight", "narrow.weight"


def shrink_weights(model: nn.Module, factor: float = 0.3) -> None:
    """Scale down a new model's table, queries, keys, and each sublayer's last matrix.

    Attention then starts almost even, and there is less random noise to train away.
    """
    for name, weight in model.named_parameters():
        if name.endswith(_SHRUNK):
            weight.data *= factor
