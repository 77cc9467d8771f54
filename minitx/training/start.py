"""A start that suits a short run."""

from torch import nn

from minitx.errors import InputError

_SHRUNK = "embedding.weight", "query.weight", "key.weight", "output.weight", "narrow.weight"


def shrink_weights(model: nn.Module, factor: float = 0.3) -> None:
    """Scale down a new model's table, queries, keys, and each sublayer's last matrix.

    Attention then starts almost even, and there is less random noise to train away. The
    weights are found by the names that the course's modules give them.
    """
    weights = [weight for name, weight in model.named_parameters() if name.endswith(_SHRUNK)]
    if not weights:
        raise InputError(f"no weight's name ends in {', '.join(_SHRUNK)}; scale yours by hand")
    for weight in weights:
        weight.data *= factor
