"""Leave out a batch's padding wherever tokens are treated one by one."""

import torch
from jaxtyping import Bool, Float
from torch import Tensor

Rows = Float[Tensor, "batch seq width"]
Tokens = Float[Tensor, "token width"]


class Layout:
    """Moves vectors between padded rows, which attention needs, and one list of tokens."""

    def __init__(self, real: Bool[Tensor, "batch seq"]) -> None:
        self.real, self._places = real, real.flatten().nonzero()[:, 0]
        # In 16 bits the products are so quick that moving the tokens costs more than it saves.
        self._padded = torch.is_autocast_enabled(real.device.type)

    def pack(self, x: Rows) -> Tokens:
        x = x.flatten(0, 1)
        return x if self._padded else x.index_select(0, self._places)

    def unpack(self, x: Tokens) -> Rows:
        if not self._padded:
            x = x.new_zeros(self.real.numel(), x.shape[1]).index_add_(0, self._places, x)
        return x.unflatten(0, self.real.shape)

    def only_real(self, x: Tokens) -> Float[Tensor, "real width"]:
        return x.index_select(0, self._places) if self._padded else x
