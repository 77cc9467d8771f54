"""How the model's matrices start out."""

from torch import nn


def linear(d_in: int, d_out: int) -> nn.Linear:
    """A linear layer whose outputs start about as large as its inputs (Glorot and Bengio, 2010)."""
    layer = nn.Linear(d_in, d_out)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
